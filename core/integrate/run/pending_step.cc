#include "core/integrate/run/pending_step.h"

#include <utility>

namespace hooke {

Trial PendingStep::Try(Stepper& stepper, double* z) {
  stepper_ = &stepper;
  interpolated_ = false;
  const Trial trial = stepper.Try(step, z, next.data());
  if (!trial.unit) normalize_(next.data());
  finite_ = AllFinite(next);
  implicit = trial.implicit;
  return trial;
}

Interpolant& PendingStep::interpolant() {
  if (!std::exchange(interpolated_, true))
    stepper_->Interpolate(step, run_.state().z.data(), next.data(), interpolant_);
  return interpolant_;
}

bool PendingStep::TakeStraightLine(std::span<const double> rates) {
  next = run_.state().z;
  interpolant_ = {.degree = 1, .coefficients = {next.begin(), next.begin() + run_.system->states}};
  for (const double rate : rates) interpolant_.coefficients.push_back(step.h * rate);
  return interpolated_ = AllFinite(interpolant_.coefficients);
}

std::span<const double> PendingStep::StateAt(double time) {
  between_.resize(run_.system->states);
  interpolant().Evaluate((time - step.t) / step.h, between_);
  normalize_(between_.data());
  return between_;
}

void PendingStep::Truncate(double fraction) {
  truncated = true;
  completes_step = run_.method.adaptive;
  end = shown = step.t + fraction * step.h;
  interpolant().Evaluate(fraction, {next.data(), static_cast<size_t>(run_.system->states)});
  normalize_(next.data());
}

}  // namespace hooke
