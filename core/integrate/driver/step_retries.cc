// What the step loop does with a try that it cannot accept.
#include <algorithm>
#include <cmath>

#include "core/integrate/checks/diagnosis.h"
#include "core/integrate/checks/stability.h"
#include "core/integrate/driver/step_loop.h"

namespace hooke {
namespace {

// Of one fixed step that leaves the model's domain.
constexpr int64_t kMostHalvings = 60;
// How much of a fixed step, or of an adaptive run's span, may be crossed in a straight line.
constexpr double kCoastingShareOfStep = 0.01;
constexpr double kCoastingShareOfSpan = 1e-9;

}  // namespace

absl::Status StepLoop::RejectInaccurate(const Trial& trial, StepLimits& limits) {
  const RunState& state = run_.state();
  const std::vector<double>& next = pending_.next;
  if (run_.method.adaptive) {
    if (atol_ == 0)
      atol_ = tolerance_.Absolute({next.data(), static_cast<size_t>(run_.system->states)});
    controller_.Reject(trial, pending_.step.h);
    return absl::OkStatus();
  }
  if (!trial.converged) return ExplainDivergence(run_);
  limits.stop = state.t + pending_.step.h / 2;
  const bool hopeless =
      ++halvings_ > kMostHalvings || watchdog_.Swollen() ||
      std::ranges::any_of(next, [](double x) { return std::isinf(x); }) ||
      run_.settings.timeline.Same(limits.stop, state.t) ||
      (halvings_ == 1 && modes_.moving().empty() && Instability(run_, state.z.data()));
  return hopeless ? ExplainBlowUp(run_, next, watchdog_.sound_state(), watchdog_.usual_size())
                  : absl::OkStatus();
}

bool StepLoop::RejectUnsound(StepLimits& limits) {
  const double t = run_.state().t;
  if (!run_.method.adaptive) {
    limits.stop = t + pending_.step.h / 2;
    return CrossesAgainstMotion();
  }
  const auto pole = audit_.FindPole(pending_.end, pending_.next.data());
  if (!pole && !CrossesAgainstMotion()) return false;
  controller_.RejectFor(pole ? pole->fraction * (pending_.end - t) / 2 : pending_.step.h / 2);
  return true;
}

// A hop that is much shorter than the step can come down on the interpolant while its velocity
// there still points up. An event that then turns the velocity round would send it through the
// floor.
bool StepLoop::CrossesAgainstMotion() {
  const PendingStep& s = pending_;
  const Timeline& timeline = run_.settings.timeline;
  if (s.crossed.empty() || !s.interpolated() || run_.sliding ||
      timeline.Same(s.step.t, s.step.t + s.step.h / 2)) {
    return false;
  }
  return std::ranges::any_of(s.crossed, [&](int64_t k) {
    const SwitchBlock& block = modes_.BlockOf(k);
    if (!block.in_condition || !block.reads_state) return false;
    const double fraction = (s.end - s.step.t) / s.step.h;
    const double along = solver().locator->SlopeAt(InterpolatedPath(), fraction, k, run_.Here());
    const Point end{s.end, s.next.data(), s.step.parameters, run_.state().modes.data()};
    return along * s.step.h * surface_rates_(end)[k] < 0;
  });
}

absl::Status StepLoop::Underflow() {
  return ExplainUnderflow(run_, pending_.next, watchdog_.usual_size());
}

double StepLoop::CoastingDistance() const {
  const RunState& state = run_.state();
  return std::max(run_.method.adaptive ? kCoastingShareOfSpan * run_.settings.span
                                       : kCoastingShareOfStep * std::abs(state.h),
                  100 * run_.settings.timeline.Rounding(state.t));
}

// A surface may lie on the edge of the model's domain, as the bottom of a draining tank does, so
// that no step can cross it.
absl::Status StepLoop::CoastToSwitchOr(absl::Status failure, const StepLimits& limits) {
  const RunState& state = run_.state();
  if (modes_.moving().empty()) return failure;
  PlanToward(state.t + run_.settings.timeline.direction * CoastingDistance(), limits);
  pending_.step.h = pending_.end - state.t;
  if (!pending_.TakeStraightLine(
          rates_({state.t, state.z.data(), state.parameters.data(), run_.literal_modes.data()})))
    return failure;
  TruncateAtSwitchOr(std::nullopt);
  if (!pending_.truncated || pending_.crossed.empty()) return failure;
  if (run_.method.adaptive) controller_.Restart();
  return absl::OkStatus();
}

}  // namespace hooke
