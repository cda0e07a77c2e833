// Events that only look fire inside a pending step, on its dense output, and leave the step as it
// is.
#include <algorithm>

#include "core/base/status_macros.h"
#include "core/integrate/driver/driver.h"

namespace hooke {
namespace {

// Dense output that has decayed to rounding can cross a surface again and again, with no change of
// side. After this many such crossings, the rest of the step is looked at only where it ends.
constexpr int kMostIdleObservations = 8;

}  // namespace

std::optional<Driver::Observation> Driver::NextObservation() {
  if (!has_observers_) return std::nullopt;
  PendingStep& step = steps_.pending();
  const Timeline& timeline = run_.settings.timeline;
  Observation next{.time = timeline.Earlier(next_event_, step.shown)};
  if (idle_observations_ >= kMostIdleObservations) {
    next.crossed.assign(modes_.observed().begin(), modes_.observed().end());
  } else if (!modes_.observed().empty()) {
    Crossing crossing = steps_.FindObserved(observed_until_, next.time);
    if (timeline.Before(crossing.x, next.time)) next.time = crossing.x;
    next.crossed = std::move(crossing.switches);
  }
  if (timeline.Before(next.time, step.shown)) return next;
  for (const int64_t k : next.crossed) {
    if (std::ranges::count(step.crossed, k) == 0) step.crossed.push_back(k);
  }
  return std::nullopt;
}

absl::Status Driver::Observe(const Observation& observation) {
  const std::span<const double> between = steps_.pending().StateAt(observation.time);
  shown_ = {observation.time, {between.begin(), between.end()}};
  observed_until_ = observation.time;
  const double size = watchdog_.Size();
  RunState& state = run_.Continuation();
  const std::pair start(state.t, state.now);
  std::ranges::swap_ranges(shown_->state, state.z);
  state.t = state.now = observation.time;
  switches_ += observation.crossed.empty() ? 0 : 1;
  const bool due = !run_.settings.timeline.Before(observation.time, next_event_);
  const std::vector<double> modes = state.modes;
  const absl::Status status = events_.AfterStep(observation.crossed, due);
  idle_observations_ =
      due || !std::ranges::equal(modes, state.modes, SameMode) ? 0 : idle_observations_ + 1;
  next_event_ = time_events_.Next();
  if (status.ok() && run_.memory_valid()) {
    std::ranges::swap_ranges(shown_->state, state.z);
    std::tie(state.t, state.now) = start;
    return absl::OkStatus();
  }
  // It has set off an event that acts, so the step ends here after all.
  ++state.accepted;
  pending_ = false;
  before_step_.clear();
  shown_.reset();
  AfterEvents(size);
  return status;
}

}  // namespace hooke
