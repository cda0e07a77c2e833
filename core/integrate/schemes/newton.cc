#include "core/integrate/schemes/newton.h"

#include <algorithm>
#include <cmath>

#include "core/integrate/schemes/stiff.h"

namespace hooke {
namespace {

constexpr int kMostIterations = 60;
constexpr int kMostBacktracks = 30;
// If Newton's method fails from the step's start, it follows the solution through this many
// growing steps.
constexpr int kContinuationStages = 16;

// The step to x with the rates taken at `weight` of the way there.
Residual OneLeg(double weight) {
  return [weight](StepTracer& trace, const View& x, const View& residual) {
    const View between =
        trace.out.Map(trace.n, [&](Expr i) { return weight * x[i] + (1 - weight) * trace.y[i]; });
    const View f = trace.Rates(trace.TimeAt(weight), between);
    trace.out.Assign(residual, [&](Expr i) { return (x[i] - trace.y[i]) - trace.h * f[i]; });
  };
}

// With u = (q1 - q0)/h, and P and F the derivatives of L by v and by q at the midpoint:
// p0 = P - h F/2 and p1 = P + h F/2. The unknowns are u, in the place of q1, and v1.
void DiscreteEulerLagrange(StepTracer& trace, const View& x, const View& residual) {
  const int64_t m = trace.system->positions;
  const auto state_at = [&](double fraction, const View& v) {
    const View state = trace.out.Temporary(trace.n);
    trace.out.Assign(state.Part(0, m),
                     [&](Expr i) { return trace.y[i] + (fraction * trace.h) * x[i]; });
    trace.out.Copy(state.Part(m, m), v);
    trace.out.Fill(state.Part(2 * m, trace.n - 2 * m), 0);
    return state;
  };
  const auto momenta = [&](double fraction, const View& v) {
    return trace.Evaluate(*trace.system->momenta, trace.Clock(trace.TimeAt(fraction)),
                          state_at(fraction, v));
  };
  const View before = momenta(0, trace.y.Part(m, m));
  const View middle = momenta(0.5, x.Part(0, m));
  const View after = momenta(1, x.Part(m, m));
  const Expr half = 0.5 * trace.h;
  trace.out.Assign(residual.Part(0, m),
                   [&](Expr i) { return (middle[i] - before[i]) - half * middle[i + m]; });
  trace.out.Assign(residual.Part(m, m),
                   [&](Expr i) { return (after[i] - middle[i]) - half * middle[i + m]; });
  // A cost's integrals follow the midpoint rule.
  const View rates = trace.Rates(trace.TimeAt(0.5), state_at(0.5, x.Part(0, m)));
  trace.out.Assign(residual.Part(2 * m, trace.n - 2 * m), [&](Expr i) {
    return (x[i + 2 * m] - trace.y[i + 2 * m]) - trace.h * rates[i + 2 * m];
  });
}

// The same equations, of the state after the step.
void EulerLagrangeOfState(StepTracer& trace, const View& after, const View& residual) {
  const int64_t m = trace.system->positions;
  const View x = trace.out.Temporary(trace.n);
  trace.out.Assign(x.Part(0, m), [&](Expr i) { return (after[i] - trace.y[i]) / trace.h; });
  trace.out.Copy(x.Part(m, trace.n - m), after.Part(m, trace.n - m));
  DiscreteEulerLagrange(trace, x, residual);
}

// A kernel from the unknowns to Newton's correction of them.
Function TraceCorrection(const System& system, const Residual& residual) {
  constexpr int kUnknowns = 4;
  StepTracer equations(system, 0);
  const View x = equations.out.Argument(equations.n);
  residual(equations, x, equations.out.Argument(equations.n));
  const Jacobian jacobian =
      JacobianOf(System::Tuned(equations.out.Finish()), kUnknowns, kUnknowns + 1, true);

  Builder out(*system->graph);
  std::vector<View> arguments =
      out.Arguments(std::span(jacobian.function.arguments).first(kUnknowns + 1));
  const Array values = out.Temporary(equations.n);
  const Array slopes = out.Temporary(jacobian.pattern->entries());
  arguments.insert(arguments.end(), {values, slopes});
  out.Call(jacobian.function, arguments);
  // An infinite slope, as at the tip of a square root, would stall the iteration there.
  const Array rows = IndexTable(out.graph(), jacobian.pattern->Rows());
  const Array columns = IndexTable(out.graph(), jacobian.pattern->column);
  const Array matrix = out.Map(slopes->size, [&](Expr e) {
    return Select(IsFinite(Load(slopes, e)), Load(slopes, e),
                  Equal(Load(rows, e), Load(columns, e)));
  });
  const View correction = out.Solved({jacobian.pattern, matrix}, values);
  out.Copy(out.Argument(equations.n), correction);
  return out.Finish();
}

class NewtonStepper : public SchemeStepper {
 public:
  NewtonStepper(const System& system, const std::string& key, Residual residual, int evaluations,
                const Residual& of_state = {})
      : SchemeStepper(system, {.key = key,
                               .interpolate = DampedInterpolation,
                               .residual = of_state ? of_state : residual}),
        n_(system->states),
        evaluations_(evaluations),
        single_precision_(system->single_precision),
        correct_(system, key,
                 [&system, residual = std::move(residual)] {
                   return TraceCorrection(system, residual);
                 }),
        correction_(n_),
        last_correction_(n_) {}

  Trial Try(const Step& step, double* z, double* next) override {
    Guess(z, next);
    bool converged = Converge(step, z, next);
    if (!converged) {
      Guess(z, next);
      converged = true;
      for (int stage = 1; stage <= kContinuationStages && converged; ++stage) {
        Step part = step;
        if (stage < kContinuationStages) {
          part.h = std::ldexp(step.h, stage - kContinuationStages);
          part.end = step.t + part.h;
        }
        converged = Converge(part, z, next);
      }
    }
    Conclude(step, z, next);
    if (single_precision_)
      std::transform(next, next + n_, next, [](double x) { return static_cast<float>(x); });
    return {.converged = converged};
  }

 protected:
  // From the state before the step to a first guess at the unknowns, and from them to the state.
  virtual void Guess(const double* z, double* x) const { std::copy_n(z, n_, x); }
  virtual void Conclude(const Step& /*step*/, const double* /*z*/, double* /*x*/) const {}

 private:
  // Convergence is quadratic, so a correction this small leaves an error below rounding.
  static constexpr double kSmall = 1e-10;

  bool Converge(const Step& step, const double* z, double* x) {
    double last_size = kInfinity;
    int backtracks = 0;
    for (int iteration = 0; iteration < kMostIterations; ++iteration) {
      correct_->Run({&step.t, step.parameters, step.modes, z, x, correction_.data()});
      work_.evaluations += evaluations_;
      ++work_.jacobians;
      if (!std::all_of(correction_.begin(), correction_.end(),
                       [](double c) { return std::isfinite(c); })) {
        // The last correction left the model's domain, so take back half of it.
        if (iteration == 0 || ++backtracks > kMostBacktracks) return false;
        for (int64_t i = 0; i < n_; ++i) x[i] += last_correction_[i] /= 2;
        continue;
      }
      bool each_small = true;
      double size = 0;
      double scale = 0;
      for (int64_t i = 0; i < n_; ++i) {
        x[i] -= correction_[i];
        const double own_scale = std::max(std::abs(x[i]), std::abs(z[i]));
        each_small &= std::abs(correction_[i]) <= kSmall * own_scale;
        size = std::max(size, std::abs(correction_[i]));
        scale = std::max(scale, own_scale);
      }
      // A state near zero may never settle below the rounding of the large ones beside it.
      if (each_small || (size <= 100 * kSmall * scale && size >= 0.9 * last_size && iteration > 2))
        return true;
      last_size = size;
      last_correction_.swap(correction_);
    }
    return false;
  }

  int64_t n_;
  int evaluations_;
  bool single_precision_;
  LazyMachine correct_;
  std::vector<double> correction_;
  std::vector<double> last_correction_;
};

class VariationalStepper final : public NewtonStepper {
 public:
  explicit VariationalStepper(const System& system)
      : NewtonStepper(system, "variational", DiscreteEulerLagrange, 3, EulerLagrangeOfState),
        m_(system->positions) {}

 private:
  void Guess(const double* z, double* x) const override {
    NewtonStepper::Guess(z, x);
    std::copy_n(z + m_, m_, x);
  }

  void Conclude(const Step& step, const double* z, double* x) const override {
    for (int64_t i = 0; i < m_; ++i) x[i] = z[i] + step.h * x[i];
  }

  int64_t m_;
};

}  // namespace

std::unique_ptr<Stepper> NewBackwardEulerStepper(const System& system) {
  return std::make_unique<NewtonStepper>(system, "backward_euler", OneLeg(1), 1);
}

std::unique_ptr<Stepper> NewImplicitMidpointStepper(const System& system) {
  return std::make_unique<NewtonStepper>(system, "implicit_midpoint", OneLeg(0.5), 1);
}

std::unique_ptr<Stepper> NewVariationalStepper(const System& system) {
  if (!system->momenta) return NewImplicitMidpointStepper(system);
  return std::make_unique<VariationalStepper>(system);
}

}  // namespace hooke
