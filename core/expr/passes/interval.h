// Bounds on expressions and functions over ranges of their inputs.
//
// Bounds are not rounded outward, so they hold to rounding. A bound may be infinite, or NaN where
// nothing is known.
#pragma once

#include <span>
#include <vector>

#include "core/expr/ir/program.h"

namespace hooke {

struct Interval {
  Interval() = default;
  explicit Interval(Expr point) : low(point), high(point) {}
  Interval(Expr from, Expr to) : low(from), high(to) {}

  bool is_point() const { return low.Same(high); }

  Expr low;
  Expr high;
};

// A numeric range, both ends included.
struct Range {
  double low = 0;
  double high = 0;

  int64_t count() const { return high < low ? 0 : static_cast<int64_t>(high - low) + 1; }
};

// The range of `e` over the passes of `loops`. Loads from anything but a constant are unbounded.
Range RangeOver(std::span<const Loop> loops, Expr e);

// The range of each loop's counter.
std::vector<Range> CounterRanges(std::span<const Loop> loops);

// At most how many passes `loops` make; infinite if a bound is only known at run time.
double PassesOf(std::span<const Loop> loops);

// Those of `loops` that something which reads the counters `levels` needs, directly or through
// bounds.
std::vector<Loop> LoopsFor(uint16_t levels, std::span<const Loop> loops);

// A different position below `count` for each pass of some loops, in the order of the passes.
struct Flattening {
  Expr position = 0;
  int64_t count = 1;
};
Flattening Flatten(Graph& graph, std::span<const Loop> loops);

// `function` with one more argument for each position in `varying`. The original then holds that
// argument's lower bounds and the new one its upper bounds.
Function Bounds(const Function& function, std::span<const int> varying);

}  // namespace hooke
