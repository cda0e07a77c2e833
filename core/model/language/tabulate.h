// Tables of an expression over the passes of some loops.
#pragma once

#include <span>
#include <vector>

#include "core/model/language/tracer.h"

namespace hooke {

// The values of an expression at the start, for each pass of those loops that it reads.
struct Tabulation {
  Tabulation(Tracer& tracer, Expr e, std::span<const Loop> all_loops);

  std::vector<Loop> loops;
  Expr position;  // Of a pass's value.
  std::vector<double> values;
};

// `e`, which must not read the motion, as it is worked out once at the start of a run.
Expr KeptFromStart(Tracer& tracer, Expr e, std::span<const Loop> loops, const Place& place);

// `e` with the counter of a loop replaced.
Expr WithCounter(Expr e, int level, Expr counter);

}  // namespace hooke
