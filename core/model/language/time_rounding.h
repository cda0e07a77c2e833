// Jumps in time that happen on the tick of a clock, although 0.3/0.1 is just below 3 in doubles.
#pragma once

#include "core/model/language/tracer.h"

namespace hooke {

// How far the rounding of the time, and of numbers as large as `size`, may have taken `value` from
// what it is on paper. It is 0 unless `value` reads the time and no state.
Expr TimeRounding(const Tracer& tracer, Expr value, Expr size);

// `value`, but 0 where it is within that rounding of 0.
Expr SnappedToZero(const Tracer& tracer, Expr value, Expr size);

}  // namespace hooke
