#include "core/integrate/schemes/adams.h"

#include <algorithm>
#include <cmath>

#include "core/integrate/schemes/runge_kutta.h"

namespace hooke {
namespace {

// The memory is the last four derivatives, newest first, and the three steps between them.
constexpr int kDerivatives = 4;
constexpr int kGaps = 3;
// Extrapolating further than this many earlier steps would magnify their errors.
constexpr double kLongestStretch = 3;

enum class Variant : uint8_t { kStarting, kEven, kUneven };

// The integral over [0, 1] of each Lagrange polynomial of `nodes`, by two-point Gauss quadrature.
std::array<Expr, kDerivatives> Weights(const std::array<Expr, kDerivatives>& nodes) {
  std::array<Expr, kDerivatives> weights;
  const double offset = std::sqrt(3.0) / 6;
  for (int j = 0; j < kDerivatives; ++j) {
    Expr left = 1;
    Expr right = 1;
    Expr denominator = 2;
    for (int m = 0; m < kDerivatives; ++m) {
      if (m == j) continue;
      left = left * (0.5 - offset - nodes[m]);
      right = right * (0.5 + offset - nodes[m]);
      denominator = denominator * (nodes[j] - nodes[m]);
    }
    weights[j] = (left + right) / denominator;
  }
  return weights;
}

// y + h times the mean over the step of the cubic through `f` at `nodes`.
Entry Integral(StepTracer& trace, const std::array<Expr, kDerivatives>& nodes,
               const std::array<View, kDerivatives>& f) {
  const std::array<Expr, kDerivatives> weights = Weights(nodes);
  return [&trace, weights, f](Expr i) {
    // In differences, so that the weights sum to 1 whatever their rounding.
    Expr mean = f[1][i];
    for (const int j : {3, 2, 0}) mean += weights[j] * (f[j][i] - f[1][i]);
    return trace.y[i] + trace.h * mean;
  };
}

void TraceStep(StepTracer& trace, const StepResults& after, Variant variant) {
  const int64_t n = trace.n;
  const auto f = [&](int age) { return trace.memory.Part(age * n, n); };
  const View gaps = trace.memory.Part(kDerivatives * n, kGaps);
  if (variant == Variant::kStarting) {
    TraceRungeKutta(trace, Rk4Tableau(), {f(0)}, after.y);
  } else {
    std::array<Expr, kDerivatives> nodes;
    for (int j = 1; j < kDerivatives; ++j)
      nodes[j] = nodes[j - 1] - (variant == Variant::kEven ? 1 : gaps[j - 1] / trace.h);
    const View predicted =
        trace.Rates(trace.end, trace.out.Map(n, Integral(trace, nodes, {f(0), f(1), f(2), f(3)})));
    trace.out.Assign(
        after.y, Integral(trace, {1, nodes[0], nodes[1], nodes[2]}, {predicted, f(0), f(1), f(2)}));
  }
  trace.Rates(trace.end, after.y, after.memory.Part(0, n));
  trace.out.Copy(after.memory.Part(n, kGaps * n), trace.memory.Part(0, kGaps * n));
  trace.out.Copy(after.memory.Part(kDerivatives * n, kGaps),
                 trace.out.Vector(std::array{trace.h, gaps[0], gaps[1]}));
}

Scheme AdamsScheme(const System& system, Variant variant) {
  return {.key = "abm4 " + std::to_string(static_cast<int>(variant)),
          .memory_size = kDerivatives * system->states + kGaps,
          .start_work = {.evaluations = 1},
          .step_work = {.evaluations = variant == Variant::kStarting ? 4 : 2},
          .start =
              [](StepTracer& trace) {
                trace.Rates(trace.t, trace.y, trace.memory.Part(0, trace.n));
                trace.out.Fill(trace.memory.Part(trace.n, trace.memory.size - trace.n), 0);
              },
          .step =
              [variant](StepTracer& trace, const StepResults& after) {
                TraceStep(trace, after, variant);
                return Expr();
              },
          .interpolate = [](StepTracer& trace, const StepResults& after) -> Interpolation {
            return [&trace, after](Expr i) {
              return Hermite(trace.y[i], after.y[i], trace.h * trace.memory[i],
                             trace.h * after.memory[i]);
            };
          }};
}

class AdamsStepper final : public SchemeStepper {
 public:
  explicit AdamsStepper(const System& system)
      : SchemeStepper(system, AdamsScheme(system, Variant::kEven)),
        starting_(system, AdamsScheme(system, Variant::kStarting)),
        uneven_(system, AdamsScheme(system, Variant::kUneven)),
        gaps_((1 + kDerivatives) * system->states) {}

  Trial Try(const Step& step, double* z, double* next) override {
    const Variant variant = VariantFor(step.h, z);
    if (variant == Variant::kEven) return SchemeStepper::Try(step, z, next);
    SchemeStepper& other = variant == Variant::kStarting ? starting_ : uneven_;
    const Trial trial = other.Try(step, z, next);
    work_ += other.TakeWork();
    return trial;
  }

  const Scheme* SchemeFor(double h, const double* z) const override {
    const Variant variant = VariantFor(h, z);
    if (variant == Variant::kEven) return SchemeStepper::SchemeFor(h, z);
    return (variant == Variant::kStarting ? starting_ : uneven_).SchemeFor(h, z);
  }

  bool CanRepeat(double h, const double* z) override {
    return VariantFor(h, z) == Variant::kEven && SchemeStepper::CanRepeat(h, z);
  }

 private:
  Variant VariantFor(double h, const double* z) const {
    const std::span gaps(z + gaps_, kGaps);
    if (std::all_of(gaps.begin(), gaps.end(), [&](double gap) { return gap == h; }))
      return Variant::kEven;
    const bool near = std::all_of(gaps.begin(), gaps.end(),
                                  [&](double gap) { return gap / h > 1 / kLongestStretch; });
    return near ? Variant::kUneven : Variant::kStarting;
  }

  SchemeStepper starting_;
  SchemeStepper uneven_;
  int64_t gaps_;
};

}  // namespace

std::unique_ptr<Stepper> NewAdamsStepper(const System& system) {
  return std::make_unique<AdamsStepper>(system);
}

}  // namespace hooke
