#include "core/integrate/step_control.h"

#include <algorithm>
#include <cmath>

#include "core/integrate/tolerance.h"

namespace hooke {
namespace {

constexpr double kSafety = 0.9;
constexpr double kMostShrinking = 0.2;
constexpr double kMostGrowth = 8;
// The first step is a guess, and usually far too short.
constexpr double kMostFirstGrowth = 1000;
// An error below e^-9 of the tolerance says little about the next one.
constexpr double kLeastLogError = -9;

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

void AfterAcceptance(RunState& state, const Trial& trial, double h, bool shortened,
                     bool after_rejection) {
  const double log_error = 0.5 * std::log(std::max(trial.squared_error, 1e-100));
  const double exponent = 1.0 / trial.error_order;
  const bool first = state.last_h == 0;
  double factor = 0;
  if (first || shortened) {
    factor = kSafety * std::exp(-exponent * log_error);
  } else if (trial.implicit) {
    // Gustafsson's predictive control (1994), when it is the more careful.
    factor = kSafety * std::exp(-exponent * log_error);
    if (const double stretch = h / state.last_h; stretch < 1 || state.last_log_error < log_error) {
      factor *= std::min(1.0, stretch * std::exp(exponent * (state.last_log_error - log_error)));
    }
  } else {
    // A little of the last error damps the swings of a step that stability limits.
    factor = kSafety * std::exp(exponent * (0.1 * state.last_log_error - 0.92 * log_error));
  }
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
