#include "core/model/language/time_rounding.h"

#include "core/expr/passes/derivative.h"

namespace hooke {

// 4 eps (|size| + |t dvalue/dt|), as Timeline::Rounding allows 4 eps |t| between two instants.
Expr TimeRounding(const Tracer& tracer, Expr value, Expr size) {
  if ((value.sources() & kFromMotion) != kFromTime) return 0;
  const Expr t = Load(tracer.clock, 0);
  return FiniteOrZero(4 * kEpsilon * (Abs(size) + Abs(t * Derivative(value, t))));
}

Expr SnappedToZero(const Tracer& tracer, Expr value, Expr size) {
  const Expr rounding = TimeRounding(tracer, value, size);
  if (rounding.Is(0.0)) return value;
  return DerivativeFrom(Select(LessEqual(Abs(value), rounding), 0, value), value);
}

}  // namespace hooke
