#include "core/integrate/schemes/runge_kutta.h"

#include <numeric>

namespace hooke {
namespace {

// y + h * sum(weights[j] * k[j]).
void Advance(StepTracer& trace, std::span<const double> weights, std::span<const View> k,
             const View& result) {
  trace.out.Assign(result, [&](Expr i) {
    // The newest stage is ready last, so it alone is added to the sum of all the rest.
    const size_t older = weights.size() - 1;
    return trace.y[i] + trace.h * StepTracer::Mix(weights.first(older), k, i) +
           (trace.h * weights[older]) * k[older][i];
  });
}

View Stage(StepTracer& trace, double node, std::span<const double> row, std::span<const View> k,
           const View& result) {
  if (row.empty()) return trace.Rates(trace.t, trace.y, result);
  const View state = trace.out.Temporary(trace.n);
  Advance(trace, row, k, state);
  return trace.Rates(trace.TimeAt(node), state, result);
}

// The quintic that matches the second derivatives at the ends too, for methods above order four.
Interpolation QuinticInterpolation(StepTracer& trace, const StepResults& after) {
  std::array<View, 2> first;
  std::array<View, 2> second;
  for (const int side : {0, 1}) {
    const View clock = trace.Clock(side == 0 ? trace.t : trace.end);
    const View state = side == 0 ? trace.y : after.y;
    first[side] = trace.Evaluate(trace.system->rates, clock, state);
    second[side] = trace.out.Temporary(trace.n);
    TraceRateOf(trace.out, trace.system->rates,
                {clock, state, trace.parameters, trace.modes, second[side]}, first[side]);
  }
  return [&trace, after, first, second](Expr i) {
    Polynomial p = Hermite(trace.y[i], after.y[i], trace.h * first[0][i], trace.h * first[1][i]);
    // Add s^2 (1-s)^2 (a + (b - a) s), where a and b are what the cubic's curvature lacks.
    const auto lacking = [&](int side, Expr cubic) {
      return FiniteOrZero(0.5 * trace.h * trace.h * second[side][i] - cubic);
    };
    const Expr a = lacking(0, p[2]);
    const Expr slope = lacking(1, p[2] + 3 * p[3]) - a;
    return Polynomial{p[0], p[1], p[2] + a, p[3] + (slope - 2 * a), a - 2 * slope, slope};
  };
}

// The stages of an embedded method, of which the first and the last are its memory.
std::vector<View> StagesOf(const StepTracer& trace, const StepResults& after, size_t count) {
  std::vector<View> k = {trace.memory};
  for (int64_t j = 0; k.size() < count; ++j) k.push_back(after.stages.Part(j * trace.n, trace.n));
  k.push_back(after.memory);
  return k;
}

Expr TraceEmbeddedStep(StepTracer& trace, const EmbeddedTableau& tableau,
                       const StepResults& after) {
  const Tableau& method = tableau.method;
  const std::vector<View> k = StagesOf(trace, after, method.b.size());
  for (size_t j = 1; j < method.b.size(); ++j) Stage(trace, method.Node(j), method.a[j], k, k[j]);
  const View y = trace.out.Temporary(trace.n);
  Advance(trace, method.b, k, y);
  trace.Rates(trace.end, y, after.memory);
  trace.out.Copy(after.y, y);
  const auto norm = [&](std::span<const double> weights) {
    return trace.SquaredNorm(y, [&](Expr i) { return trace.h * StepTracer::Mix(weights, k, i); });
  };
  const Expr error = norm(tableau.errors[0]);
  if (tableau.errors.size() == 1) return error;
  // DOP853 has estimates of orders 5 and 3, and takes e5^2 / sqrt(e5^2 + 0.01 e3^2).
  return GuardedMul(error, error / (error + 0.01 * norm(tableau.errors[1])));
}

Interpolation TraceEmbeddedInterpolant(StepTracer& trace, const EmbeddedTableau& tableau,
                                       const StepResults& after) {
  std::vector<View> k = StagesOf(trace, after, tableau.method.b.size());
  for (const std::vector<double>& row : tableau.extra_stages) {
    k.push_back(Stage(trace, std::accumulate(row.begin(), row.end(), 0.0), row, k, {}));
  }
  return [&trace, &tableau, after, k](Expr i) {
    Polynomial p =
        Hermite(trace.y[i], after.y[i], trace.h * trace.memory[i], trace.h * after.memory[i]);
    std::vector<Expr> terms(3);
    for (const std::vector<double>& weights : tableau.interpolant) {
      // A stage of the interpolant alone may have left the model's domain.
      terms.push_back(FiniteOrZero(trace.h * StepTracer::Mix(weights, k, i)));
    }
    Polynomial sum = Nested(0, terms);
    for (size_t power = 0; power < p.size(); ++power) sum[power] += p[power];
    return sum;
  };
}

}  // namespace

void TraceRungeKutta(StepTracer& trace, const Tableau& tableau, std::vector<View> k,
                     const View& result) {
  while (k.size() < tableau.b.size())
    k.push_back(Stage(trace, tableau.Node(k.size()), tableau.a[k.size()], k, {}));
  Advance(trace, tableau.b, k, result);
}

Scheme RungeKuttaScheme(std::string key, const Tableau& tableau) {
  return {.key = std::move(key),
          .step_work = {.evaluations = std::ssize(tableau.b)},
          .step =
              [tableau](StepTracer& trace, const StepResults& after) {
                TraceRungeKutta(trace, tableau, {}, after.y);
                return Expr();
              },
          .interpolate =
              [tableau](StepTracer& trace, const StepResults& after) {
                return OrderOf(tableau) > 4 ? QuinticInterpolation(trace, after)
                                            : HermiteInterpolation(trace, after);
              }};
}

Scheme EmbeddedScheme(std::string key, const EmbeddedTableau& tableau, const System& system) {
  const int64_t stages = std::ssize(tableau.method.b);
  return {.key = std::move(key),
          .memory_size = system->states,
          .stages_size = (stages - 1) * system->states,
          .start_work = {.evaluations = 1},
          .step_work = {.evaluations = stages},
          .error_order = tableau.error_order,
          .start = [](StepTracer& trace) { trace.Rates(trace.t, trace.y, trace.memory); },
          .step =
              [&tableau](StepTracer& trace, const StepResults& after) {
                return TraceEmbeddedStep(trace, tableau, after);
              },
          .interpolate =
              [&tableau](StepTracer& trace, const StepResults& after) {
                return TraceEmbeddedInterpolant(trace, tableau, after);
              }};
}

}  // namespace hooke
