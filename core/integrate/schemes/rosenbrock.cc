#include "core/integrate/schemes/rosenbrock.h"

#include "core/expr/passes/derivative.h"
#include "core/integrate/schemes/stiff.h"

namespace hooke {
namespace {

// Hairer and Wanner, Solving Ordinary Differential Equations II, section VI.4.
constexpr size_t kStages = 6;
using Row = std::array<double, kStages - 1>;
constexpr double kRodasGamma = 0.25;
constexpr std::array<double, kStages> kRodasNodes = {0, 0.386, 0.21, 0.63, 1, 1};
constexpr std::array<double, kStages> kTimeWeights = {0.25, -0.1043, 0.1035, -0.0362, 0, 0};
constexpr std::array<Row, kStages> kA = {{
    {},
    {1.544},
    {0.9466785280815826, 0.2557011698983284},
    {3.314825187068521, 2.896124015972201, 0.9986419139977817},
    {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895},
    {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895, 1},
}};
constexpr std::array<Row, kStages> kC = {{
    {},
    {-5.6688},
    {-2.430093356833875, -0.2063599157091915},
    {-0.1073529058151375, -9.594562251023355, -20.47028614809616},
    {7.496443313967647, -10.24680431464352, -33.99990352819905, 11.7089089320616},
    {8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136,
     -6.058818238834054},
}};
constexpr std::array<Row, 2> kInterpolant = {{
    {10.12623508344586, -7.487995877610167, -34.80091861555747, -7.992771707568823,
     1.025137723295662},
    {-0.6762803392801253, 6.087714651680015, 16.43084320892478, 24.76722511418386,
     -6.594389125716872},
}};

// The partial derivative of the rates by time, or 0 where that is not finite.
View RatesByTime(StepTracer& trace) {
  const View slope = trace.out.Temporary(trace.n);
  trace.out.Call(Tangent(trace.system->rates, std::array<int, 2>{kClock, kResult}),
                 {trace.Clock(trace.t), trace.y, trace.parameters, trace.modes, View(),
                  trace.Clock(1), slope});
  return trace.out.Map(trace.n, [&](Expr i) { return FiniteOrZero(slope[i]); });
}

// The stages hold the interpolant's three nested terms.
Interpolation RodasInterpolation(StepTracer& trace, const StepResults& after) {
  return [&trace, after](Expr i) {
    return Nested(trace.y[i], std::array{after.stages[i], after.stages[i + trace.n],
                                         after.stages[i + 2 * trace.n]});
  };
}

Expr TraceRodas(StepTracer& trace, const StepResults& after) {
  const int64_t n = trace.n;
  const Expr per_step = 1 / trace.h;
  // A pivot on the diagonal grows as the step shrinks, and a poor one gets the step rejected.
  const Matrix matrix =
      trace.Shifted(trace.JacobianAt(trace.t, trace.y), per_step / kRodasGamma, 1, false);
  const View by_time = RatesByTime(trace);
  std::vector<View> k;
  const auto mix = [&](const Row& row, Expr i) {
    return StepTracer::Mix(std::span(row).first(std::min(k.size(), row.size())), k, i);
  };
  for (size_t s = 0; s < kStages; ++s) {
    const View f =
        s == 0 ? trace.memory
               : trace.Rates(trace.TimeAt(kRodasNodes[s]),
                             trace.out.Map(n, [&](Expr i) { return trace.y[i] + mix(kA[s], i); }));
    k.emplace_back(trace.out.Solved(matrix, trace.out.Map(n, [&](Expr i) {
      return f[i] + (per_step * mix(kC[s], i) + (kTimeWeights[s] * trace.h) * by_time[i]);
    })));
  }
  const View change = after.stages.Part(0, n);
  trace.out.Assign(change, [&](Expr i) { return mix(kA.back(), i) + k.back()[i]; });
  for (const int term : {0, 1}) {
    trace.out.Assign(after.stages.Part((term + 1) * n, n),
                     [&](Expr i) { return mix(kInterpolant[term], i); });
  }
  const View y = trace.out.Map(n, [&](Expr i) { return trace.y[i] + change[i]; });
  trace.Rates(trace.end, y, after.memory);
  trace.out.Copy(after.y, y);
  const Expr at_end = trace.SquaredNorm(y, [&](Expr i) { return k.back()[i]; });
  return at_end + InterpolationError(trace, RodasInterpolation(trace, after), 0.4, matrix, y);
}

}  // namespace

Scheme LinearizedBackwardEulerScheme(const System& /*system*/) {
  return {.key = "linearized_backward_euler",
          .step_work = {.evaluations = 1, .jacobians = 1},
          .step =
              [](StepTracer& trace, const StepResults& after) {
                const Matrix matrix =
                    trace.Shifted(trace.JacobianAt(trace.t, trace.y), 1, trace.h, true);
                const View rate = trace.out.Solved(matrix, trace.Rates(trace.t, trace.y).array);
                trace.out.Assign(after.y, [&](Expr i) { return trace.y[i] + trace.h * rate[i]; });
                return Expr();
              },
          .interpolate = DampedInterpolation};
}

Scheme RodasScheme(const System& system) {
  system.RatesJacobian();  // One that passes its limit is refused before any rate is computed.
  return {.key = "rodas",
          .memory_size = system->states,
          .stages_size = 3 * system->states,
          .start_work = {.evaluations = 1},
          .step_work = {.evaluations = kStages + 1, .jacobians = 1},
          .error_order = 4,
          .implicit = true,
          .start = [](StepTracer& trace) { trace.Rates(trace.t, trace.y, trace.memory); },
          .step = TraceRodas,
          .interpolate = RodasInterpolation};
}

}  // namespace hooke
