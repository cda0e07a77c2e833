// The loops that take many fixed steps of a small system, and then reverse them.
//
// Reversing a step multiplies the adjoint by the step's partial derivatives, which depend on its
// state. The forward loop is limited by latency, so it can compute them at little cost. If they are
// few, it records them in place of the state, and the reverse loop only multiplies and adds.
#pragma once

#include <optional>

#include "core/expr/passes/derivative.h"

namespace hooke {

struct StepLoops {
  int64_t record_size = 0;
  // With the arguments of the loop of steps, and then the path. Without it, a record is `z`.
  std::optional<Function> forward;
  // It takes a StepRange, the parameters, the modes, the last record, and the adjoints of `z` and
  // of the parameters. There is none for a large system.
  std::optional<Function> backward;
};

// `repeat` is a stepper's loop of steps, if it has one. `pullback` reverses one step in place, and
// has the arguments of `backward`, but for a Step and `z`.
StepLoops TraceStepLoops(const std::optional<Function>& repeat, const Function& pullback,
                         Guards guards);

}  // namespace hooke
