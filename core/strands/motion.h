// Kernels that take a chain from the state, move it, and give its new state.
#pragma once

#include <optional>

#include "core/strands/tables.h"

namespace hooke::strands {

// Some chains of a set, laid end to end from a node on.
struct ChainRun {
  size_t set = 0;
  std::vector<int32_t> chains;
  int64_t first_node = 0;
};

// Fills Slot::kGiven from the chain of this set that Slot::kWhich names.
Statements TraceLoad(const Tables& tables, size_t set);
// The same for a network, and its links.
Statements TraceLoad(const Tables& tables, std::span<const ChainRun> runs);

// Reports on what is given. Makes the trial shift 0, and the direction that of the velocities.
Statements TraceBegin(const Tables& tables);

// The pose of the trial shift.
Statements TraceTrialPose(const Tables& tables);

// A straight move that turns a segment also stretches it, which a stiff strand refuses. This works
// out the correction that keeps each length to first order, from the last held node outward.
Statements TraceCurve(const Tables& tables);
// The trial shift: along the direction from the shift, as the controls say.
Statements TraceMove(const Tables& tables);
// The trial shift that moves only the held nodes.
Statements TraceHeldMove(const Tables& tables);

// Reports the direction's size and slope.
Statements TraceMeasure(const Tables& tables);

// The outcome of the shift.
Statements TraceOutcome(const Tables& tables);

}  // namespace hooke::strands
