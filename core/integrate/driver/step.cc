// One step, stage by stage. Between its two halves the driver samples the dense output, and may
// stop to show a time inside the step.
#include "core/base/status_macros.h"
#include "core/integrate/driver/driver.h"

namespace hooke {

absl::Status Driver::BeginStep(const Goal& goal) {
  if (run_.recorder != nullptr) run_.recorder->Leaving();
  HOOKE_RETURN_IF_ERROR(steps_.Prepare());
  if (MayEndInside(goal)) before_step_ = Snapshot();
  idle_observations_ = 0;
  const double now = observed_until_ = run_.state().now;
  HOOKE_RETURN_IF_ERROR(steps_.Attempt(
      {StopFor(goal), has_observers_ ? time_events_.NextAfter(now, false) : next_event_}));
  pending_ = true;
  return absl::OkStatus();
}

absl::Status Driver::FinishStep() {
  PendingStep& step = steps_.pending();
  const int64_t inspection = Watchdog::NextInspection(run_.state().accepted);
  const int64_t events = run_.events;
  const bool suspended = modes_.suspended();
  Impacts::Gaps gaps;

  maxima_.UpdateWithin(step);
  if (run_.recorder != nullptr) run_.recorder->Stepped(step);
  Commit();
  maxima_.Update();
  HOOKE_RETURN_IF_ERROR(chatter_.Count(step));
  ProjectContactVelocities(step);
  HOOKE_RETURN_IF_ERROR(HandleEvents(step, suspended != modes_.suspended(), gaps));
  const bool disturbed = step.truncated || !step.crossed.empty() || run_.events > events;
  HOOKE_RETURN_IF_ERROR(ResolveImpacts(disturbed, std::move(gaps)));
  const bool last = AtUntil() || run_.state().stopped;
  return last || run_.state().accepted == inspection ? Inspect(last) : absl::OkStatus();
}

bool Driver::MayEndInside(const Goal& goal) const {
  return has_observers_ ||
         (HasTime(goal) && std::abs(goal.time - run_.state().t) < 2 * steps_.LongestStep());
}

void Driver::Commit() {
  steps_.Commit();
  pending_ = false;
  before_step_.clear();
  if (!ShowsAhead()) shown_.reset();
}

void Driver::ProjectContactVelocities(const PendingStep& step) {
  if (impacts_ && step.truncated && (!step.crossed.empty() || !run_.system->events.empty()))
    impacts_->ProjectVelocities();
}

bool Driver::AtUntil() const {
  return run_.settings.until && run_.settings.timeline.Same(run_.state().now, *run_.settings.until);
}

absl::Status Driver::HandleEvents(const PendingStep& step, bool suspension_changed,
                                  Impacts::Gaps& gaps) {
  const bool due = !run_.settings.timeline.Before(run_.state().now, next_event_);
  if (step.crossed.empty() && !due && !suspension_changed &&
      !(run_.system->switches > 0 && AtUntil()))
    return absl::OkStatus();
  const int64_t events = run_.events;
  const double size = watchdog_.Size();
  switches_ += step.crossed.empty() ? 0 : 1;
  gaps = ContactGaps();
  HOOKE_RETURN_IF_ERROR(events_.AfterStep(step.crossed, due));
  next_event_ = time_events_.Next();
  if (run_.events > events) AfterEvents(size);
  return absl::OkStatus();
}

absl::Status Driver::ResolveImpacts(bool disturbed, Impacts::Gaps before) {
  if (!impacts_) return absl::OkStatus();
  const int64_t events = run_.events;
  const double size = watchdog_.Size();
  HOOKE_RETURN_IF_ERROR(impacts_->Resolve(disturbed, std::move(before)));
  maxima_.Update(false);
  if (run_.events == events) return absl::OkStatus();
  next_event_ = time_events_.Next();
  AfterEvents(size);
  return absl::OkStatus();
}

void Driver::AfterEvents(double size_before) {
  watchdog_.AllowForJump(size_before);
  if (run_.state().stopped) last_sampled_.reset();
}

absl::Status Driver::Inspect(bool last) {
  if (run_.system->directions > 0) chaos_.Inspect(run_);
  if (last) HOOKE_RETURN_IF_ERROR(steps_.CheckLastState());
  return watchdog_.Inspect(last);
}

}  // namespace hooke
