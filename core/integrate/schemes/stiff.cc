#include "core/integrate/schemes/stiff.h"

namespace hooke {

Expr InterpolationError(StepTracer& trace, const Interpolation& interpolation, double fraction,
                        const Matrix& matrix, const View& after) {
  const auto horner = [&](Expr i, bool derivative) {
    const Polynomial p = interpolation(i);
    Expr value = 0;
    for (int k = static_cast<int>(p.size()) - 1; k >= (derivative ? 1 : 0); --k) {
      value = value * fraction + (derivative ? k * p[k] : p[k]);
    }
    return value;
  };
  const View rates = trace.Rates(trace.TimeAt(fraction),
                                 trace.out.Map(trace.n, [&](Expr i) { return horner(i, false); }));
  const Array defect =
      trace.out.Map(trace.n, [&](Expr i) { return rates[i] - horner(i, true) * (1 / trace.h); });
  const View error = trace.out.Solved(matrix, defect);
  // Halved, since the step starts up to one tolerance away from the slow solution.
  return trace.SquaredNorm(after, [&](Expr i) { return 0.5 * error[i]; });
}

Interpolation DampedInterpolation(StepTracer& trace, const StepResults& after) {
  const Matrix matrix = trace.Shifted(trace.JacobianAt(trace.end, after.y), 1, trace.h, true);
  const auto bend = [&](Expr time, const View& state) -> View {
    const View f = trace.Rates(time, state);
    return trace.out.Solved(matrix, trace.out.Map(trace.n, [&](Expr i) {
      return trace.h * f[i] - (after.y[i] - trace.y[i]);
    }));
  };
  const View first = bend(trace.t, trace.y);
  const View last = bend(trace.end, after.y);
  return [&trace, after, first, last](Expr i) {
    const Expr chord = after.y[i] - trace.y[i];
    return Hermite(trace.y[i], after.y[i], chord + first[i], chord + last[i]);
  };
}

}  // namespace hooke
