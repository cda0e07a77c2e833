#include "core/integrate/driver/step_size_controller.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace hooke {
namespace {

constexpr double kSafety = 0.9;
constexpr double kMostShrinking = 0.2;
constexpr double kMostGrowth = 8;
// The first step is a guess, and usually far too short.
constexpr double kMostFirstGrowth = 1000;
// An error below e^-9 of the tolerance says little about the next one.
constexpr double kLeastLogError = -9;
// A step has underflowed when it is below this share of the span, or when this many tries in a row
// are within this many roundings of the time.
constexpr double kShortestShare = 1e-200;
constexpr int64_t kMostUnderflows = 3000;
constexpr double kUnderflowRoundings = 16;
// A run with no end treats the time so far as its span, of which `max_dt` is this share.
constexpr double kShareOfElapsed = 0.01;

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

}  // namespace

void StepSizeController::ChooseFirst(std::span<const double> rates, Tolerance& tolerance) {
  const RunSettings& settings = run_.settings;
  const double* atols = tolerance.ForStep(0);
  double size = 1;
  double speed = 0;
  for (size_t i = 0; i < rates.size(); ++i) {
    const double y = std::abs(run_.state().z[i]);
    const double allowed = (atols == nullptr ? tolerance.Absolute() : atols[i]) + settings.rtol * y;
    if (allowed == 0) continue;
    size = std::max(size, y / allowed);
    speed = std::fmax(speed, std::abs(rates[i]) / allowed);
  }
  const double step = std::min(0.01 * size / speed, 1e-4 * settings.span);
  SetStep(
      settings.timeline.direction *
      std::max({step, 100 * settings.timeline.Rounding(run_.state().t), 1e-100 * settings.span}));
}

double StepSizeController::Next() {
  const RunSettings& settings = run_.settings;
  const RunState& state = run_.state();
  // The next step waits for this, and a branch is quicker than a minimum.
  if (std::abs(state.h) > settings.max_dt) [[unlikely]] {
    const double elapsed = settings.max_dt_grows ? std::abs(state.t - settings.timeline.start) : 0;
    const double longest = std::max(settings.max_dt, kShareOfElapsed * elapsed);
    SetStep(settings.timeline.direction * std::min(std::abs(state.h), longest));
  }
  return state.h;
}

double StepSizeController::PredictedFactor(const Trial& trial, double h, double log_error) const {
  const double exponent = 1.0 / trial.error_order;
  // A little of the last error damps the swings of an explicit step that stability limits.
  const double wanted = trial.implicit ? -exponent * log_error
                                       : exponent * (0.1 * last_log_error_ - 0.92 * log_error);
  // Where the right step is shrinking, it will go on to. Half of that trend spares an explicit
  // method most of its rejections, and does not make it swing.
  const double log_stretch = 2 * (h - last_h_) / (h + last_h_);
  const double trend = log_stretch + exponent * (last_log_error_ - log_error);
  return kSafety * RoughExp(wanted + (trial.implicit ? 1 : 0.5) * std::min(trend, 0.0));
}

void StepSizeController::Accept(const Trial& trial, const PendingStep& pending) {
  underflows_ = NearRounding() ? underflows_ + 1 : 0;
  const double h = pending.step.h;
  const bool first = last_h_ == 0;
  const bool predicts = !first && !pending.shortened;
  const double squared_error = std::max(trial.squared_error, 1e-100);
  const double log_error = 0.5 * (predicts ? RoughLog(squared_error) : std::log(squared_error));
  const double factor = predicts ? PredictedFactor(trial, h, log_error)
                                 : kSafety * std::exp(-1.0 / trial.error_order * log_error);
  const double most =
      std::exchange(rejected_, false) ? 1 : (first ? kMostFirstGrowth : kMostGrowth);
  if (pending.shortened && factor >= 1) {
    if (std::abs(h) * std::min(factor, most) > std::abs(run_.state().h))
      SetStep(h * std::min(factor, most));
    return;
  }
  SetStep(h * std::clamp(factor, kMostShrinking, most));
  last_h_ = h;
  last_log_error_ = std::max(log_error, kLeastLogError);
}

void StepSizeController::Reject(const Trial& trial, double h) {
  underflows_ += NearRounding() ? 1 : 0;
  if (std::abs(run_.state().h) < std::abs(h)) h = run_.state().h;
  if (!trial.converged || !(trial.squared_error > 1)) return RejectFor(h / 4);
  RejectFor(h * std::max(kMostShrinking / 2,
                         kSafety * std::pow(trial.squared_error, -0.5 / trial.error_order)));
}

void StepSizeController::RejectFor(double h) {
  SetStep(h);
  rejected_ = true;
}

void StepSizeController::AfterChange(bool truncated) {
  const RunState& state = run_.state();
  // Changes tend to come at a steady pace, and the part of a step past the next one is wasted.
  const double twice_the_wait = 2 * (state.t - std::exchange(last_change_, state.t));
  if (truncated && std::abs(twice_the_wait) < std::abs(state.h)) SetStep(twice_the_wait);
  underflows_ = 0;
  if (std::abs(state.h) < 100 * run_.settings.timeline.Rounding(state.t)) Restart();
}

void StepSizeController::Restart() {
  SetStep(0);
  underflows_ = 0;
  rejected_ = false;
}

bool StepSizeController::NearRounding() const {
  const RunState& state = run_.state();
  return std::abs(state.h) < kUnderflowRoundings * run_.settings.timeline.Rounding(state.t);
}

bool StepSizeController::HasUnderflowed() const {
  return std::abs(run_.state().h) < kShortestShare * run_.settings.span ||
         underflows_ > (rejected_ ? 1 : 2) * kMostUnderflows;
}

}  // namespace hooke
