#include "core/integrate/driver/step_control.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/integrate/run/tolerance.h"

namespace hooke {
namespace {

constexpr double kSafety = 0.9;
constexpr double kMostShrinking = 0.2;
constexpr double kMostGrowth = 8;
// The first step is a guess, and usually far too short.
constexpr double kMostFirstGrowth = 1000;
// An error below e^-9 of the tolerance says little about the next one.
constexpr double kLeastLogError = -9;

// Every step waits for a logarithm and an exponential, of which it needs only the first digits.
// Within 0.06 below the logarithm, and continuous.
double RoughLog(double x) {
  const int64_t bits = std::bit_cast<int64_t>(x) - std::bit_cast<int64_t>(1.0);
  return static_cast<double>(bits) * (std::numbers::ln2 * 0x1p-52);
}

// Within 3% for the factors by which a step may change, and increasing from -8 on.
double RoughExp(double x) {
  double power = (1 + x * 0.125) + (x * 0x1p-7) * x;
  for (int k = 0; k < 3; ++k) power *= power;
  return power;
}

// The logarithm of the factor that the errors ask for. A little of the last one damps the swings of
// an explicit step that stability limits.
double WantedGrowth(const RunState& state, const Trial& trial, double log_error) {
  const double exponent = 1.0 / trial.error_order;
  return trial.implicit ? -exponent * log_error
                        : exponent * (0.1 * state.last_log_error - 0.92 * log_error);
}

// Gustafsson's predictive control (1994): where the right step is shrinking, it will go on to. Half
// of that trend spares an explicit method most of its rejections, and does not make it swing.
double PredictedFactor(const RunState& state, const Trial& trial, double h, double log_error) {
  const double log_stretch = 2 * (h - state.last_h) / (h + state.last_h);
  const double trend = log_stretch + (1.0 / trial.error_order) * (state.last_log_error - log_error);
  const double growth =
      WantedGrowth(state, trial, log_error) + (trial.implicit ? 1 : 0.5) * std::min(trend, 0.0);
  return kSafety * RoughExp(growth);
}

}  // namespace

double FirstStep(const Run& run, std::span<const double> rates) {
  const RunSettings& settings = run.settings;
  const double atol = run.state.peak > 0 ? AbsoluteTolerance(run) : settings.atol;
  double size = 1;
  double speed = 0;
  for (size_t i = 0; i < rates.size(); ++i) {
    const double y = std::abs(run.state.z[i]);
    const double tolerance = atol + settings.rtol * y;
    if (tolerance == 0) continue;
    size = std::max(size, y / tolerance);
    speed = std::fmax(speed, std::abs(rates[i]) / tolerance);
  }
  const double step = std::min(0.01 * size / speed, 1e-4 * settings.span);
  return settings.timeline.direction *
         std::max({step, 100 * settings.timeline.Rounding(run.state.t), 1e-100 * settings.span});
}

void AfterAcceptance(Run& run, const Trial& trial, double h, bool shortened, bool after_rejection) {
  RunState& state = run.state;
  const bool first = state.last_h == 0;
  const double squared_error = std::max(trial.squared_error, 1e-100);
  const bool exact = first || shortened;
  const double log_error = 0.5 * (exact ? std::log(squared_error) : RoughLog(squared_error));
  const double factor = exact ? kSafety * std::exp(-1.0 / trial.error_order * log_error)
                              : PredictedFactor(state, trial, h, log_error);
  const double most = after_rejection ? 1 : (first ? kMostFirstGrowth : kMostGrowth);
  if (shortened && factor >= 1) {
    if (std::abs(h) * std::min(factor, most) > std::abs(state.h))
      state.h = h * std::min(factor, most);
    return;
  }
  state.h = h * std::clamp(factor, kMostShrinking, most);
  state.last_h = h;
  state.last_log_error = std::max(log_error, kLeastLogError);
}

double AfterRejection(const Trial& trial, double h) {
  if (!trial.converged || !(trial.squared_error > 1)) return h / 4;
  return h * std::max(kMostShrinking / 2,
                      kSafety * std::pow(trial.squared_error, -0.5 / trial.error_order));
}

}  // namespace hooke
