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
// A step of this many roundings of the time is too short to shorten for a pulse or a sign.
constexpr double kRoundingsOfShortestRetry = 100;
// The error control vouches for a change of sign by more than this many tolerances.
constexpr double kTolerancesInDoubt = 1000;
// A try that takes a state this many times past its size is taken again, this much longer than the
// way to its switch.
constexpr double kMostOvershoot = 30;
constexpr double kRoomPastSwitch = 1.25;

}  // namespace

absl::Status StepLoop::RejectInaccurate(const Trial& trial, StepLimits& limits) {
  const RunState& state = run_.state();
  const std::vector<double>& next = pending_.next;
  if (run_.method.adaptive) {
    tolerance_.AfterRejection(pending_);
    smoothing_.AfterRejection();
    controller_.Reject(trial, pending_.step.h);
    return absl::OkStatus();
  }
  if (!trial.converged) return ExplainDivergence(run_);
  limits.stop = state.t + pending_.step.h / 2;
  ++halvings_;
  const bool hopeless =
      halvings_ > kMostHalvings || watchdog_.Swollen() ||
      std::ranges::any_of(next, [](double x) { return std::isinf(x); }) ||
      run_.settings.timeline.Same(limits.stop, state.t) ||
      (halvings_ == 1 && modes_.moving().empty() && Instability(run_, state.z.data()));
  if (!hopeless) return absl::OkStatus();
  const std::vector<double> stiffest = watchdog_.StiffestState();
  return ExplainBlowUp(run_, next, stiffest.empty() ? watchdog_.sound_state() : stiffest,
                       watchdog_.usual_size());
}

bool StepLoop::RejectUnsound(StepLimits& limits) {
  const double t = run_.state().t;
  if (!run_.method.adaptive) {
    limits.stop = t + pending_.step.h / 2;
    return CrossesAgainstMotion();
  }
  if (RejectForOvershoot()) return true;
  const auto pole = audit_.FindPole(pending_.end, pending_.next.data());
  if (!pole && !CrossesAgainstMotion() && !CrossesInvariantSign()) return RejectForPulse();
  controller_.RejectFor(pole ? pole->fraction * (pending_.end - t) / 2 : pending_.step.h / 2);
  return true;
}

// Past its switch, a frozen branch may take a state far beyond any size that it really has. The
// step's error was then measured against that size, which says nothing of the part that is kept.
bool StepLoop::RejectForOvershoot() {
  PendingStep& s = pending_;
  if (!s.truncated) return false;
  const double shorter = kRoomPastSwitch * (s.end - s.step.t);
  const double rounding =
      run_.settings.timeline.Rounding(std::max(std::abs(s.end), run_.settings.span));
  if (std::abs(shorter) > std::abs(s.step.h) / 2 ||
      std::abs(shorter) < kRoundingsOfShortestRetry * rounding)
    return false;
  const std::span<const double> beyond = s.StateAt(s.step.t + s.step.h);
  for (int64_t i = 0; i < std::ssize(beyond); ++i) {
    const double size =
        std::max({std::abs(run_.state().z[i]), std::abs(s.next[i]), tolerance_.ScaleOf(i)});
    if (!(std::abs(beyond[i]) > kMostOvershoot * size)) continue;
    controller_.RejectFor(shorter);
    return true;
  }
  return false;
}

// The shorter try is not looked at again, so that it gets past a feature that jumps.
bool StepLoop::RejectForPulse() {
  const double h = pending_.step.h;
  const double rounding = run_.settings.timeline.Rounding(pending_.end);
  const double shortest = kRoundingsOfShortestRetry * rounding;
  if (std::abs(h) <= std::max(clear_of_pulses_, shortest) + rounding) return false;
  const std::optional<double> fraction = pulses_.FirstExcess(pending_);
  if (!fraction) return false;
  clear_of_pulses_ = std::max(*fraction * std::abs(h), shortest);
  controller_.RejectFor(std::copysign(clear_of_pulses_, h));
  return true;
}

bool StepLoop::CrossesInvariantSign() {
  const PendingStep& s = pending_;
  const double* y = run_.state().z.data();
  if (s.step.atols == nullptr || contact_ ||
      std::abs(s.step.h) < kRoundingsOfShortestRetry * run_.settings.timeline.Rounding(s.end))
    return false;
  std::vector<int64_t> doubtful;
  for (int64_t i = 0; i < run_.system->states; i += run_.system->directions + 1) {
    const bool crosses = (y[i] > 0 && s.next[i] < 0) || (y[i] < 0 && s.next[i] > 0);
    if (crosses && std::abs(s.next[i]) < kTolerancesInDoubt * std::abs(s.step.atols[i]) &&
        !tolerance_.HasCrossedZero(i))
      doubtful.push_back(i);
  }
  if (doubtful.empty()) return false;
  // A state crosses 0 only where its rate at 0 points across. Others that crossed in this step
  // cannot vouch for it.
  std::vector<bool> held(doubtful.size(), true);
  for (const bool at_end : {false, true}) {
    const double* from = at_end ? s.next.data() : y;
    std::vector<double> state(from, from + run_.system->states);
    for (const int64_t i : doubtful) state[i] = 0;
    const std::vector<double>& rates =
        rates_({at_end ? s.end : s.step.t, state.data(), s.step.parameters, s.step.modes});
    for (size_t k = 0; k < doubtful.size(); ++k) {
      const double rate = rates[doubtful[k]] * run_.settings.timeline.direction;
      held[k] = held[k] && (y[doubtful[k]] > 0 ? rate >= 0 : rate <= 0);
    }
  }
  return std::ranges::count(held, true) > 0;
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
