#include "core/integrate/events/time_events.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace hooke {
namespace {

using Trigger = EventRule::Trigger;
enum EveryEntry : uint8_t { kFrom, kInterval, kCount };

// The listed instants that are the same as `t`.
std::span<const EventRule::Instant> InstantsAt(const EventRule& event, double t,
                                               const Timeline& timeline) {
  const Timeline forward{.start = timeline.start};
  const auto first =
      std::partition_point(event.instants.begin(), event.instants.end(),
                           [&](const auto& instant) { return forward.Before(instant.time, t); });
  return {first, std::partition_point(first, event.instants.end(), [&](const auto& instant) {
            return !forward.Before(t, instant.time);
          })};
}

}  // namespace

absl::Status TimeEvents::Read() {
  const std::vector<EventRule>& events = run_.system->events;
  if (events.empty()) return absl::OkStatus();
  const std::vector<double>& entries = schedule_(run_.Here());
  if (!clocks_.empty() && entries == entries_) return absl::OkStatus();
  entries_ = entries;
  clocks_.assign(events.size(), Clock());
  const Timeline& timeline = run_.settings.timeline;
  for (size_t e = 0; e < events.size(); ++e) {
    if (events[e].trigger != Trigger::kEvery) continue;
    const double interval = Entry(events[e].entry + kInterval);
    const double from = Entry(events[e].entry + kFrom);
    if (!(interval > 4 * timeline.Rounding(std::abs(run_.state().now) + run_.settings.span)) ||
        !std::isfinite(interval + from)) {
      clocks_.clear();
      return run_.Failure(absl::StrFormat(
          "%s has `every` %g, which must be positive and longer than rounding errors in the time",
          events[e].label, interval));
    }
    clocks_[e] = Clock(from, timeline.direction * interval);
  }
  return absl::OkStatus();
}

double TimeEvents::NextAfter(double now, bool with_observers) const {
  const Timeline& timeline = run_.settings.timeline;
  double next = timeline.Never();
  const auto consider = [&](double time) {
    if (timeline.Before(now, time)) next = timeline.Earlier(next, time);
  };
  for (size_t e = 0; e < clocks_.size(); ++e) {
    const EventRule& event = run_.system->events[e];
    if (event.only_looks && !with_observers) continue;
    if (event.trigger == Trigger::kEvery) {
      const double tick = clocks_[e].TickAfter(now, timeline);
      if (tick < Entry(event.entry + kCount)) consider(clocks_[e].At(tick));
    } else if (event.trigger == Trigger::kAt) {
      for (int64_t k = 0; k < event.entries; ++k) consider(Entry(event.entry + k));
      const std::span present = InstantsAt(event, now, timeline);
      const auto first = static_cast<size_t>(present.data() - event.instants.data());
      if (first > 0) consider(event.instants[first - 1].time);
      if (first + present.size() < event.instants.size())
        consider(event.instants[first + present.size()].time);
    }
  }
  return next;
}

std::vector<TimeEvents::Occurrence> TimeEvents::Due() const {
  const Timeline& timeline = run_.settings.timeline;
  const double now = run_.state().now;
  std::vector<Occurrence> due;
  for (size_t e = 0; e < clocks_.size(); ++e) {
    const EventRule& event = run_.system->events[e];
    if (event.trigger == Trigger::kEvery) {
      const double tick = clocks_[e].TickAfter(now, timeline) - 1;
      if (tick >= 0 && tick < Entry(event.entry + kCount) &&
          timeline.Same(clocks_[e].At(tick), now)) {
        due.push_back({.event = e, .entry = event.entry, .ticks = timeline.direction * tick});
      }
    } else if (event.trigger == Trigger::kAt) {
      for (int64_t k = event.entry; k < event.entry + event.entries; ++k) {
        if (timeline.Same(Entry(k), now))
          due.push_back({.event = e, .row = k - event.entry, .entry = k});
      }
      for (const EventRule::Instant& instant : InstantsAt(event, now, timeline))
        due.push_back({.event = e, .row = instant.row});
    }
  }
  return due;
}

std::vector<double> TimeEvents::ShiftOf(const Occurrence& occurrence) const {
  std::vector<double> shift(run_.system->directions);
  for (int64_t d = 0; d < std::ssize(shift) && occurrence.entry >= 0; ++d) {
    shift[d] = Entry(occurrence.entry, 1 + d);
    if (occurrence.ticks != 0)
      shift[d] += occurrence.ticks * Entry(occurrence.entry + kInterval, 1 + d);
  }
  return shift;
}

}  // namespace hooke
