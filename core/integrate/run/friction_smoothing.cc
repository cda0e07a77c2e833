#include "core/integrate/run/friction_smoothing.h"

#include <algorithm>
#include <cmath>

namespace hooke {
namespace {

// A width is at least this many tolerances, and what friction takes away in this share of the span.
constexpr double kTolerancesInWidth = 10;
constexpr double kShareOfSpanInWidth = 1e-12;
// The width of a norm that nothing draws to 0. Its square does not underflow.
constexpr double kLeastWidth = 1e-150;
constexpr double kWidthWithoutFriction = 1e150;
// A width is left as it is within this factor, since a change restarts the method.
constexpr double kHysteresis = 4;
// A norm below this many widths is held, and may creep by this share of the way that it has slid.
constexpr double kWidthsOfHeld = 100;
constexpr double kMostCreep = 1e-3;

}  // namespace

FrictionSmoothing::FrictionSmoothing(Run& run, Tolerance& tolerance)
    : run_(run), tolerance_(tolerance), rates_(RatesEvaluator(run)) {
  const System& plain = run.system.Plain();
  if (run.method.adaptive && plain->smoothed_norms)
    norms_.emplace(plain, "smoothed norms", *plain->smoothed_norms);
}

std::vector<double> FrictionSmoothing::NormsAt(const std::vector<double>& state,
                                               const std::vector<double>& parameters) {
  std::vector<double> values;
  for (size_t i = 0; i < state.size(); i += run_.system->directions + 1) values.push_back(state[i]);
  return (*norms_)({run_.state().t, values.data(), parameters.data(), run_.literal_modes.data()});
}

absl::Status FrictionSmoothing::CheckCreep() {
  if (!active()) return absl::OkStatus();
  const RunState& here = run_.state();
  const std::vector<double> norms =
      NormsAt({here.z.begin(), here.z.begin() + run_.system->states}, here.parameters);
  const double h = slid_.empty() ? 0 : std::abs(here.t - last_time_);
  last_time_ = here.t;
  slid_.resize(norms.size());
  crept_.resize(norms.size());
  for (size_t k = 0; k < norms.size(); ++k) {
    const double width = here.parameters[run_.system->first_smoothing_width + k];
    (norms[k] < kWidthsOfHeld * width ? crept_ : slid_)[k] += h * norms[k];
    // One that has never slid has nothing to compare with.
    if (norms[k] < kWidthsOfHeld * width && slid_[k] > 0 && crept_[k] > kMostCreep * slid_[k]) {
      return run_.Failure(
          "friction in a plane has held for so long that its creep, which is about `rtol` of the "
          "top speed, "
          "would show; give a smaller `rtol`, or stop the motion with an event");
    }
  }
  return absl::OkStatus();
}

void FrictionSmoothing::Update() {
  if (!active() || !(std::exchange(due_, false) || !run_.memory_valid())) return;
  const RunState& here = run_.state();
  const RunSettings& settings = run_.settings;
  const double* atols = tolerance_.ForStep(0);
  std::vector<double> parameters = here.parameters;
  std::vector<double> state(here.z.begin(), here.z.begin() + run_.system->states);
  const std::vector<double> norms = NormsAt(state, parameters);
  for (size_t i = 0; i < state.size(); ++i) {
    const double allowed =
        (atols == nullptr ? tolerance_.Absolute() : atols[i]) + settings.rtol * std::abs(state[i]);
    state[i] += std::max(allowed, 1e-100) * (0.5 + Scatter(i, 0));
  }
  const std::vector<double> nearby = NormsAt(state, parameters);

  // The state after a moment of the friction alone: the rates with it, less those without.
  const auto widths =
      std::span(parameters).subspan(run_.system->first_smoothing_width, norms.size());
  const Point at{here.t, state.data(), parameters.data(), run_.literal_modes.data()};
  std::ranges::fill(widths, 0);
  std::vector<double> braked = rates_(at);
  std::ranges::fill(widths, kWidthWithoutFriction);
  const std::vector<double>& free = rates_(at);
  const double moment = kShareOfSpanInWidth * std::max(1e-3 * settings.span, std::abs(here.t));
  for (size_t i = 0; i < state.size(); ++i) braked[i] = state[i] + moment * (braked[i] - free[i]);
  const std::vector<double> after = NormsAt(braked, here.parameters);

  for (size_t k = 0; k < norms.size(); ++k) {
    const double braking = std::abs(after[k] - nearby[k]);
    double width = std::max(braking, kTolerancesInWidth * std::abs(nearby[k] - norms[k]));
    if (!(braking > 0 && std::isfinite(width))) width = kLeastWidth;
    const size_t slot = run_.system->first_smoothing_width + k;
    const double present = here.parameters[slot];
    if (width > kHysteresis * present || (width > kLeastWidth && kHysteresis * width < present))
      run_.Discontinuity().parameters[slot] = width;
  }
}

}  // namespace hooke
