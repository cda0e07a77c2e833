#include "core/integrate/checks/stability.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/strings/str_format.h"
#include "core/integrate/schemes/rosenbrock.h"
#include "core/integrate/schemes/spectrum.h"

namespace hooke {
namespace {

constexpr size_t kEigenvaluesTried = 4;
constexpr int kTestSteps = 2000;
constexpr double kTestGrowth = 1000;
constexpr int64_t kMostStatesScouted = 200;
constexpr int kMostScoutingSteps = 500;
constexpr int kBisections = 14;
constexpr double kLongestTestStep = 16;
// Estimates of eigenvalues are this close, so a real part within it may be of either sign.
constexpr double kUncertainty = 0.02;
// A method that is stable only below this step per radian is unstable, if slowly, at any.
constexpr double kWeakLimit = kAlwaysStableReach;

// x'' = -p[0] x' - p[1] x.
Definition TestEquation() {
  Definition test{.graph = std::make_shared<Graph>(), .states = 2, .positions = 1};
  Builder out(*test.graph);
  out.Argument(2);
  const View y = out.Argument(2);
  const View p = out.Argument(2);
  out.Argument(int64_t{0});
  out.Copy(out.Argument(2), out.Vector(std::array{y[1], -(p[0] * y[1] + p[1] * y[0])}));
  test.rates = out.Finish();
  return test;
}

// The longest stable step for an eigenvalue of size 1.
double StepLimit(Stepper& stepper, std::complex<double> unit) {
  const bool real = unit.imag() < kUncertainty;
  const std::array<double, 2> parameters = {real ? 1 : -2 * std::min(unit.real(), 0.0),
                                            real ? 0.0 : 1.0};
  const auto stable = [&](double h) {
    std::vector<double> z(2 + stepper.memory_size());
    std::vector<double> next(z.size());
    z[0] = z[1] = 1;
    const Step step{.h = h, .end = h, .parameters = parameters.data()};
    stepper.Start(step, z.data());
    for (int k = 0; k < kTestSteps; ++k) {
      stepper.Try(step, z.data(), next.data());
      z.swap(next);
      if (!(std::abs(z[1]) < kTestGrowth)) return false;
    }
    return true;
  };
  double low = 0;
  double high = kLongestTestStep;
  if (stable(high)) return kInfinity;
  for (int k = 0; k < kBisections; ++k) (stable((low + high) / 2) ? low : high) = (low + high) / 2;
  return low;
}

}  // namespace

double StableReach(const Method& method) {
  constexpr int kDirections = 6;
  constexpr double kBetweenDirections = 0.9;
  const System test(TestEquation());
  const std::unique_ptr<Stepper> stepper = method.make(test, 0);
  double reach = kLongestTestStep;
  for (int k = 0; k <= kDirections; ++k) {
    const double angle = std::numbers::pi / 2 * (1 + static_cast<double>(k) / kDirections);
    reach = std::min(reach, StepLimit(*stepper, std::polar(1.0, angle)));
  }
  return std::max(kAlwaysStableReach, kBetweenDirections * reach);
}

std::vector<double> StiffestStateFrom(const Run& run, double time, std::span<const double> sound) {
  const System& system = run.Moving();
  if (sound.empty() || system->states > kMostStatesScouted) return {};
  SchemeStepper stepper(system, RodasScheme(system));
  Spectrum spectrum(system);
  std::vector<double> z(sound.begin(), sound.end());
  z.resize(z.size() + stepper.memory_size());
  std::vector<double> next(z.size());
  const Timeline& timeline = run.settings.timeline;
  const double end = run.settings.until.value_or(run.state().t + run.state().h);
  Step step{.t = time,
            .h = run.state().h,
            .end = time,
            .rtol = 1e-3,
            .atol = 1e-8 * LargestSize(sound),
            .parameters = run.state().parameters.data(),
            .modes = run.literal_modes.data()};
  stepper.Start(step, z.data());
  std::vector<double> stiffest;
  double fastest = 0;
  for (int tries = 0; tries < kMostScoutingSteps && timeline.Before(step.t, end); ++tries) {
    step.end = timeline.Earlier(step.t + step.h, end);
    step.h = step.end - step.t;
    const double error = stepper.Try(step, z.data(), next.data()).squared_error;
    if (error <= 1) {
      z.swap(next);
      step.t = step.end;
      if (const double rate = spectrum.Radius({step.t, z.data(), step.parameters, step.modes});
          rate > fastest) {
        fastest = rate;
        stiffest = z;
      }
    }
    step.h *= std::isnan(error) ? 0.1 : std::clamp(0.8 * std::pow(error, -0.125), 0.1, 4.0);
  }
  // A path that itself blows up is ever stiffer, and gives no advice.
  return timeline.Before(step.t, end) && std::abs(step.h) < 1e-6 * std::abs(run.state().h)
             ? std::vector<double>()
             : stiffest;
}

std::optional<std::string> Instability(const Run& run, const double* state) {
  if (run.method.adaptive || run.method.implicit) return std::nullopt;
  const Point at{run.state().t, state, run.state().parameters.data(), run.literal_modes.data()};
  std::vector<std::complex<double>> eigenvalues = Spectrum(run.Moving()).Outermost(at);
  for (std::complex<double>& value : eigenvalues)
    value.real(run.settings.timeline.direction * value.real());
  // A mode that grows by itself is no fault of the step.
  std::erase_if(eigenvalues,
                [](auto value) { return value.real() >= kUncertainty * std::abs(value); });
  eigenvalues.resize(std::min(eigenvalues.size(), kEigenvaluesTried));

  const double dt = std::abs(run.state().h);
  const System test(TestEquation());
  const std::unique_ptr<Stepper> stepper = run.method.make(test, 0);
  double limit = kInfinity;
  double rate = 0;
  for (const std::complex<double> value : eigenvalues) {
    const double size = std::abs(value);
    if (dt * size < kWeakLimit) continue;
    if (const double own = StepLimit(*stepper, value / size) / size; own < limit) {
      limit = own;
      rate = size;
    }
  }
  if (dt <= (1 + kUncertainty / 2) * limit) return std::nullopt;
  const std::string opening =
      absl::StrFormat("dt = %g is unstable for `%s` here: ", dt, run.method.name);
  if (limit * rate < kWeakLimit) {
    return opening +
           absl::StrFormat(
               "it feeds an oscillation of %.3g radians per unit of time at any dt. Use `rk4`, "
               "whose largest stable dt is about %.3g, or `auto`",
               rate, 2.8 / rate);
  }
  return opening +
         absl::StrFormat(
             "the largest stable dt is about %.3g, from the model's fastest rate of %.3g per unit "
             "of time. Use a smaller dt, or a stiff method such as `auto`",
             limit, rate);
}

}  // namespace hooke
