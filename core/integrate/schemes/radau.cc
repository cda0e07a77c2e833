#include "core/integrate/schemes/radau.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/integrate/schemes/stiff.h"

namespace hooke {
namespace {

using Triple = std::array<double, 3>;

constexpr double kRoot6 = 2.449489742783178098;
constexpr Triple kNodes = {(4 - kRoot6) / 10, (4 + kRoot6) / 10, 1};
constexpr Triple kErrorWeights = {-(13 + 7 * kRoot6) / 3, (-13 + 7 * kRoot6) / 3, -1.0 / 3};
// The inverse of the tableau is T [[gamma, 0, 0], [0, alpha, -beta], [0, beta, alpha]] T^-1.
constexpr double kGamma = 3.637834252744495732;
constexpr double kAlpha = 2.681082873627752134;
constexpr double kBeta = 3.050430199247410569;
constexpr std::array<Triple, 3> kT = {
    {{0.091232394870892942792, -0.14125529502095420843, -0.030029194105147424492},
     {0.24171793270710701896, 0.20412935229379993199, 0.38294211275726193779},
     {0.96604818261509293619, 1, 0}}};
constexpr std::array<Triple, 3> kTInverse = {
    {{4.3255798900631553510, 0.33919925181580986954, 0.54177053993587487119},
     {-4.1787185915519047273, -0.32768282076106238708, 0.47662355450055045196},
     {-0.50287263494578687595, 2.5719269498556054292, -0.59603920482822492497}}};

constexpr int kMostNewtonSteps = 8;
// What Newton's method may leave, in units of the tolerance. The error estimate is of a lower order
// than the method, so a step's true error is itself far below 1.
constexpr double kNewtonTolerance = 1e-3;

// The memory is the derivative of the state, the three terms of the last step's interpolant, and
// that step's length, which is 0 if there was none.
int64_t MemorySize(const System& system) { return 4 * system->states + 1; }

std::array<View, 3> Thirds(const View& view) {
  const int64_t n = view.size / 3;
  return {view.Part(0, n), view.Part(n, n), view.Part(2 * n, n)};
}

// The cubic through 0 and the stages' changes of state.
Interpolation Collocation(StepTracer& trace, const StepResults& after) {
  return [&trace, z = Thirds(after.stages)](Expr i) {
    const auto [a, b, unused] = kNodes;
    const Expr first = z[0][i] * (1 / a);
    const Expr second = (z[1][i] * (1 / b) - first) * (1 / (b - a));
    const Expr third = ((z[2][i] - first) * (1 / (1 - a)) - second) * (1 / (1 - b));
    return Polynomial{trace.y[i], first - a * second + (a * b) * third, second - (a + b) * third,
                      third};
  };
}

// The Jacobian, and stages extrapolated from the last step.
Function TracePrepare(const System& system) {
  StepTracer trace(system, MemorySize(system));
  const int64_t n = trace.n;
  const std::array<View, 3> z = Thirds(trace.out.Argument(3 * n));
  const std::array<View, 3> c = Thirds(trace.memory.Part(n, 3 * n));
  const Expr last_h = trace.memory[4 * n];
  for (int s = 0; s < 3; ++s) {
    const Expr x = 1 + Select(Equal(last_h, 0), 0, kNodes[s] * trace.h / last_h);
    trace.out.Assign(z[s], [&](Expr i) {
      return c[0][i] * (x - 1) + c[1][i] * (x * x - 1) + c[2][i] * (x * x * x - 1);
    });
  }
  const Array jacobian = trace.JacobianAt(trace.t, trace.y);
  trace.out.Copy(trace.out.Argument(jacobian->size), jacobian);
  return trace.Finish();
}

// (alpha + i beta)/h - J as a real matrix, with each real part beside its imaginary part.
Matrix ComplexMatrix(StepTracer& trace, Array jacobian) {
  const Matrix real = trace.Shifted(jacobian, kAlpha / trace.h, 1, false);
  auto pattern = std::make_shared<Pattern>(Pattern{.width = 2 * real.pattern->width});
  std::vector<int32_t> source;
  std::vector<int32_t> rotation;
  for (int32_t row = 0; row < pattern->width; ++row) {
    const int32_t part = row % 2;
    for (int32_t e = real.pattern->row_start[row / 2]; e < real.pattern->row_start[row / 2 + 1];
         ++e) {
      const int32_t column = real.pattern->column[e];
      for (const int32_t other : {0, 1}) {
        if (other != part && column != row / 2) continue;
        pattern->column.push_back(2 * column + other);
        source.push_back(e);
        rotation.push_back(part - other);
      }
    }
    pattern->EndRow();
  }
  const View from = IndexTable(trace.out.graph(), source);
  const View turn = IndexTable(trace.out.graph(), rotation);
  const Array values = trace.out.Map(from.size, [&](Expr e) {
    return Select(turn[e], turn[e] * (kBeta / trace.h), Load(real.values, from[e]));
  });
  return {std::move(pattern), values, false};
}

// One simplified Newton iteration, and the squared norm of its correction.
Function TraceIterate(const System& system, bool own_tolerances) {
  StepTracer trace(system, MemorySize(system));
  const Array atols = own_tolerances ? trace.UseOwnTolerances() : trace.out.Temporary(0);
  const int64_t n = trace.n;
  const std::array<View, 3> z = Thirds(trace.out.Argument(3 * n));
  const Array jacobian = trace.out.Argument(system.RatesJacobian().pattern->entries());
  const std::array<View, 3> better = Thirds(trace.out.Argument(3 * n));
  std::array<View, 3> f;
  for (int s = 0; s < 3; ++s) {
    f[s] = trace.Rates(trace.TimeAt(kNodes[s]),
                       trace.out.Map(n, [&](Expr i) { return trace.y[i] + z[s][i]; }));
  }
  const auto w = [&](int s, Expr i) { return StepTracer::Mix(kTInverse[s], z, i) * (1 / trace.h); };
  const auto g = [&](int s, Expr i) { return StepTracer::Mix(kTInverse[s], f, i); };
  const Array real = trace.out.Map(n, [&](Expr i) { return g(0, i) - kGamma * w(0, i); });
  const View complex = trace.out.Temporary(2 * n);
  trace.out.Assign(complex.Part(0, n, 2),
                   [&](Expr i) { return g(1, i) - kAlpha * w(1, i) + kBeta * w(2, i); });
  trace.out.Assign(complex.Part(1, n, 2),
                   [&](Expr i) { return g(2, i) - kBeta * w(1, i) - kAlpha * w(2, i); });
  const View pair = trace.out.Solved(ComplexMatrix(trace, jacobian), complex.array);
  const std::array<View, 3> change = {
      trace.out.Solved(trace.Shifted(jacobian, kGamma / trace.h, 1, false), real),
      pair.Part(0, n, 2), pair.Part(1, n, 2)};
  for (int s = 0; s < 3; ++s)
    trace.out.Assign(better[s],
                     [&](Expr i) { return z[s][i] + StepTracer::Mix(kT[s], change, i); });
  const View y = trace.out.Map(n, [&](Expr i) { return trace.y[i] + better[2][i]; });
  const Expr norm = trace.SquaredNorm(
      y, [&](Expr i) { return Abs(change[0][i]) + Abs(change[1][i]) + 0.4 * Abs(change[2][i]); });
  trace.out.Fill(trace.out.Argument(1), norm);
  trace.out.Argument(atols);
  return trace.Finish();
}

// From converged stages to the state, the memory and the error.
Function TraceConclude(const System& system, bool own_tolerances) {
  StepTracer trace(system, MemorySize(system));
  const Array atols = own_tolerances ? trace.UseOwnTolerances() : trace.out.Temporary(0);
  const int64_t n = trace.n;
  const View stages = trace.out.Argument(3 * n);
  const Array jacobian = trace.out.Argument(system.RatesJacobian().pattern->entries());
  const View next = trace.out.Argument(n + MemorySize(system));
  const std::array<View, 3> z = Thirds(stages);
  const Interpolation interpolation = Collocation(trace, {.stages = stages});
  const View y = trace.out.Map(n, [&](Expr i) { return trace.y[i] + z[2][i]; });
  trace.out.Copy(next.Part(0, n), y);
  trace.Rates(trace.end, y, next.Part(n, n));
  for (int power = 1; power <= 3; ++power) {
    trace.out.Assign(next.Part((1 + power) * n, n),
                     [&](Expr i) { return interpolation(i)[power]; });
  }
  trace.out.Fill(next.Part(5 * n, 1), trace.h);
  const Matrix matrix = trace.Shifted(jacobian, kGamma / trace.h, 1, false);
  const View error = trace.out.Solved(matrix, trace.out.Map(n, [&](Expr i) {
    return trace.memory[i] + StepTracer::Mix(kErrorWeights, z, i) * (1 / trace.h);
  }));
  // The estimate is several times the error of the interpolant, which in turn is far above that of
  // the step's end.
  const Expr at_end = trace.SquaredNorm(y, [&](Expr i) { return 0.25 * error[i]; });
  const Expr norm = at_end + InterpolationError(trace, interpolation, 0.4, matrix, y);
  trace.out.Fill(trace.out.Argument(1), norm);
  trace.out.Argument(atols);
  return trace.Finish();
}

Scheme RadauScheme(const System& system) {
  return {.key = "radau",
          .memory_size = MemorySize(system),
          .stages_size = 3 * system->states,
          .start_work = {.evaluations = 1},
          .start =
              [](StepTracer& trace) {
                trace.Rates(trace.t, trace.y, trace.memory.Part(0, trace.n));
                trace.out.Fill(trace.memory.Part(trace.n, trace.memory.size - trace.n), 0);
              },
          .interpolate = Collocation};
}

class RadauStepper final : public SchemeStepper {
 public:
  explicit RadauStepper(const System& system)
      : SchemeStepper(system, RadauScheme(system)),
        prepare_(system, "radau prepare", [&system] { return TracePrepare(system); }),
        iterate_(Variants(system, "radau iterate", TraceIterate)),
        conclude_(Variants(system, "radau conclude", TraceConclude)),
        epsilon_(system->single_precision ? std::numeric_limits<float>::epsilon() : kEpsilon),
        jacobian_(system.RatesJacobian().pattern->entries()),
        better_(3 * system->states) {}

  Trial Try(const Step& step, double* z, double* next) override {
    prepare_->Run({&step.t, step.parameters, step.modes, z, stages(), jacobian_.data()});
    ++work_.jacobians;
    Trial trial{.converged = Converge(step, z), .error_order = 4, .implicit = true};
    if (!trial.converged) return trial;
    conclude_[VariantFor(step)]->Run({&step.t, step.parameters, step.modes, z, stages(),
                                      jacobian_.data(), next, &trial.squared_error, step.atols});
    work_.evaluations += 2;
    return trial;
  }

 private:
  // A kernel for one `atol`, and one for a tolerance for each state.
  static std::array<LazyMachine, 2> Variants(const System& system, const std::string& key,
                                             Function (*trace)(const System&, bool)) {
    return {LazyMachine(system, key, [&system, trace] { return trace(system, false); }),
            LazyMachine(system, key + " scaled", [&system, trace] { return trace(system, true); })};
  }
  static size_t VariantFor(const Step& step) { return step.atols == nullptr ? 0 : 1; }

  bool Converge(const Step& step, const double* z) {
    const double tolerance = std::max(kNewtonTolerance, 10 * epsilon_ / step.rtol);
    LazyMachine& iterate = iterate_[VariantFor(step)];
    double last_norm = 0;
    for (int iteration = 0; iteration < kMostNewtonSteps; ++iteration) {
      double squared = 0;
      iterate->KeepFactors(iteration > 0);
      iterate->Run({&step.t, step.parameters, step.modes, z, stages(), jacobian_.data(),
                    better_.data(), &squared, step.atols});
      work_.evaluations += 3;
      std::copy(better_.begin(), better_.end(), stages());
      const double norm = std::sqrt(squared);
      if (norm <= tolerance) return true;
      if (!std::isfinite(norm) || (iteration > 0 && norm >= last_norm)) return false;
      // What is left is the sum of a geometric series.
      if (iteration > 0 && norm * norm / (last_norm - norm) <= tolerance) return true;
      last_norm = norm;
    }
    return false;
  }

  LazyMachine prepare_;
  std::array<LazyMachine, 2> iterate_, conclude_;
  double epsilon_;
  std::vector<double> jacobian_;
  std::vector<double> better_;
};

}  // namespace

std::unique_ptr<Stepper> NewRadauStepper(const System& system) {
  return std::make_unique<RadauStepper>(system);
}

}  // namespace hooke
