#include "core/integrate/events/event_iteration.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/system/sensitivity.h"

namespace hooke {
namespace {

// Rounds of events that set each other off at one instant.
constexpr int kMostRounds = 1000;
// An event is in Zeno behaviour when it fires this many times in a row, each within this many times
// the time that its condition needs to change by more than rounding.
constexpr double kZenoFirings = 3;
constexpr double kUncertaintiesApart = 1000;

bool Holds(double condition) { return std::abs(condition) > 0; }

}  // namespace

EventIteration::EventIteration(Run& run, ModeKeeper& modes, TimeEvents& time_events,
                               Saltation& saltation, RunningMaxima& maxima)
    : run_(run),
      modes_(modes),
      time_events_(time_events),
      saltation_(saltation),
      maxima_(maxima),
      conditions_(run.system, "conditions", run.system->conditions),
      dependent_parameters_(run.system, "dependent parameters", run.system->dependent_parameters),
      surface_tangents_(run.system, "tangents of surfaces", run.system->surface_tangents),
      surface_rates_(SurfaceRatesEvaluator(run)),
      normalize_(run),
      latched_(run.system->events.size()),
      shifts_(latched_.size()) {
  actions_.reserve(run.system->events.size());
  for (const EventRule& event : run.system->events) {
    actions_.emplace_back(run.system, absl::StrCat("action ", actions_.size()), event.action);
  }
  conditions_held_.resize(ResultSize(run.system->conditions));
  last_fired_.assign(actions_.size(), run.settings.timeline.Never());
  zeno_counts_.resize(actions_.size());
  if (run.system->switches > 0 && run.Differentiated()) grazes_.emplace(run, modes);
  if (run.system->switches > 0 && run.system->lagrangian) jumps_.emplace(run, modes);
}

void EventIteration::UpdateDependentParameters() {
  if (!run_.system->dependent_parameters.body.empty()) dependent_parameters_(run_.Here());
}

absl::Status EventIteration::Normalize() {
  const std::optional<Rotations>& rotations = run_.system->rotations;
  if (!rotations) return absl::OkStatus();
  if (run_.recorder != nullptr) run_.recorder->Normalizing();
  normalize_(run_.Discontinuity().z.data());
  for (int64_t i = rotations->first; i < rotations->first + rotations->count; ++i) {
    if (std::isfinite(run_.state().z[i])) continue;
    const auto [group, member, quantity] =
        run_.system->layout->Locate({Region::kState, i / (run_.system->directions + 1)});
    return run_.Failure(
        absl::StrCat("the orientation of the body ", Quoted(group->MemberName(member)),
                     " is a quaternion of length 0; no rotation at all has qw = 1"));
  }
  return absl::OkStatus();
}

absl::Status EventIteration::Start() {
  HOOKE_RETURN_IF_ERROR(Normalize());
  std::vector<double>& conditions = conditions_held_;
  if (!conditions.empty()) conditions = conditions_(run_.Here());
  const std::vector<double> as_written = conditions;
  modes_.BeginInstant({});
  modes_.Choose();
  Latch();
  for (const EventRule& event : run_.system->events) {
    if (event.trigger == EventRule::Trigger::kWhen && Holds(as_written[event.entry]) &&
        Holds(conditions[event.entry])) {
      run_.warnings.push_back(
          absl::StrCat("the condition of ", event.label,
                       " is already true at the start, so it fires only after it has been false"));
    }
  }
  HOOKE_RETURN_IF_ERROR(time_events_.Read());
  if (run_.Differentiated() && !modes_.timed().empty()) modes_.StepBack();
  return AfterStep({}, !run_.system->resumes);
}

absl::Status EventIteration::Restart(std::span<const double> conditions) {
  UpdateDependentParameters();
  modes_.BeginInstant({});
  modes_.Choose();
  if (!conditions_held_.empty()) conditions_held_ = conditions_(run_.Here());
  // A condition may turn true by this build's rounding. It then fires only if the state is moving
  // across a surface, as it was about to.
  const bool crossing =
      std::ranges::any_of(std::views::iota(int64_t{0}, run_.system->switches),
                          [&](int64_t k) { return modes_.OnSurface(k) && modes_.RateOf(k) != 0; });
  for (size_t k = 0; k < conditions.size() && crossing && !run_.state().stopped; ++k) {
    if (!std::isnan(conditions[k])) conditions_held_[k] = conditions[k];
  }
  return Changed();
}

absl::Status EventIteration::AfterStep(std::span<const int64_t> crossed, bool time_event_due) {
  modes_.BeginInstant(crossed);
  for (size_t k = 0; grazes_ && k < crossed.size(); ++k) grazes_->Check(crossed[k], last_fired_);
  const std::vector<double> before = jumps_ ? run_.state().modes : std::vector<double>();
  const int64_t events = run_.events;
  const bool started = run_.state().accepted > 0;
  HOOKE_RETURN_IF_ERROR(Resolve(
      crossed, time_event_due ? time_events_.Due() : std::vector<TimeEvents::Occurrence>()));
  // An event at a jump is taken to give its impulse.
  return jumps_ && run_.events == events && started ? jumps_->Check(before) : absl::OkStatus();
}

absl::Status EventIteration::Changed() {
  HOOKE_RETURN_IF_ERROR(Normalize());
  UpdateDependentParameters();
  return Resolve({}, {});
}

void EventIteration::Jump(const std::vector<double>& shift, const std::function<void()>& change) {
  modes_.BeginInstant({});
  const EventTimeSensitivity moment{shift};
  saltation_.Begin(moment);
  saltation_.Follow();
  maxima_.Update();
  change();
  modes_.Choose();
  maxima_.Update();
  saltation_.End();
  Latch(&moment);
}

absl::Status EventIteration::Resolve(std::span<const int64_t> crossed,
                                     const std::vector<TimeEvents::Occurrence>& due) {
  // After a failure, no event is left waiting for the next instant.
  const absl::Cleanup unlatch = [this] { latched_.assign(latched_.size(), false); };
  const bool sensitive = grazes_.has_value() || maxima_.active();
  std::vector<double> before = sensitive ? run_.state().modes : std::vector<double>();
  if (modes_.Choose() && sensitive) ShiftAcrossSwitches(std::move(before));
  Latch();
  double uncertainty = run_.settings.timeline.Rounding(run_.state().now);
  for (const int64_t k : crossed)
    uncertainty = std::fmax(uncertainty, modes_.RateOf(k) == 0 ? 0 : modes_.TimeUncertaintyOf(k));
  // Their times are those from before any of them fires.
  std::vector<EventTimeSensitivity> moments(due.size());
  std::transform(due.begin(), due.end(), moments.begin(),
                 [&](const auto& occurrence) { return SensitivityOf(occurrence); });
  auto next_due = due.begin();
  for (int round = 0;
       round == 0 || std::find(latched_.begin(), latched_.end(), true) != latched_.end(); ++round) {
    for (size_t e = 0; e < latched_.size(); ++e) {
      for (; next_due != due.end() && next_due->event == e; ++next_due) {
        shifts_[e] = moments[next_due - due.begin()];
        HOOKE_RETURN_IF_ERROR(Fire(e, next_due->row));
      }
      if (!latched_[e]) continue;
      latched_[e] = false;
      if (round == kMostRounds) zeno_counts_[e] = kZenoFirings;
      if (round == kMostRounds || (round == 0 && !crossed.empty()))
        HOOKE_RETURN_IF_ERROR(CheckZeno(e, uncertainty));
      HOOKE_RETURN_IF_ERROR(Fire(e, 0));
    }
  }

  if (!run_.state().stopped) HOOKE_RETURN_IF_ERROR(CheckRequirements());
  return time_events_.Read();
}

absl::Status EventIteration::CheckRequirements() const {
  for (const auto& [first, names, what, rule] : run_.system->requirements) {
    for (int64_t m = 0; m < names.size(); ++m) {
      if (!Holds(conditions_held_[first + m])) continue;
      return run_.Failure(absl::StrCat(what, " of the ", names.owner, " ",
                                       Quoted(names.MemberName(m)), " is no longer ", rule,
                                       "; add an event that stops what uses it up"));
    }
  }
  return absl::OkStatus();
}

absl::Status EventIteration::CheckZeno(size_t event, double uncertainty) {
  const RunState& state = run_.state();
  const bool close = std::abs(state.now - last_fired_[event]) <= kUncertaintiesApart * uncertainty;
  zeno_counts_[event] = close ? zeno_counts_[event] + 1 : 0;
  if (zeno_counts_[event] < kZenoFirings) return absl::OkStatus();
  // It has not fired, so it does if the run is changed and goes on.
  conditions_held_[run_.system->events[event].entry] = 0;
  return run_.Failure(absl::StrCat(run_.system->events[event].label,
                                   " fires again and again with no time in between, so the run "
                                   "cannot get past this instant; add an event "
                                   "that stops the run or the motion once it has died down"));
}

absl::Status EventIteration::Fire(size_t event, int64_t row) {
  const EventRule& rule = run_.system->events[event];
  saltation_.Begin(shifts_[event]);
  saltation_.Follow();
  maxima_.Update();
  if (run_.recorder != nullptr) run_.recorder->Firing(event, row);
  const std::vector<double>& values = actions_[event](run_.Here(), static_cast<double>(row));
  const SensitivityLayout layout = SensitivityLayout::Of(*run_.system);
  const int64_t width = layout.directions + 1;
  for (size_t j = 0; j < rule.targets.size(); ++j) {
    if (std::isfinite(values[j * width])) continue;
    return run_.Failure(absl::StrCat(rule.label, " sets ",
                                     Quoted(run_.system->layout->NameOf(rule.targets[j])), " to ",
                                     values[j * width], ", which is not a finite number"));
  }
  RunState& state = rule.only_looks ? run_.Continuation() : run_.Discontinuity();
  const double* value = values.data();
  for (const auto [region, offset] : rule.targets) {
    if (region == Region::kState) {
      std::copy_n(value, width, &state.z[offset * width]);
    } else {
      state.parameters[offset] = *value;
      std::copy_n(value + 1, layout.directions,
                  state.parameters.data() + layout.Derivative(offset, 0));
    }
    value += width;
  }
  if (!rule.only_looks) HOOKE_RETURN_IF_ERROR(Normalize());
  ++run_.events;
  last_fired_[event] = state.now;
  state.stopped |= rule.stop;
  UpdateDependentParameters();
  if (run_.recorder != nullptr) run_.recorder->Fired();
  modes_.Choose();
  maxima_.Update();
  if (!state.stopped) saltation_.End();
  Latch(&shifts_[event]);
  return absl::OkStatus();
}

void EventIteration::Latch(const EventTimeSensitivity* shift) {
  std::vector<double>& before = conditions_held_;
  if (before.empty()) return;
  const std::vector<double>& now = conditions_(run_.Here());
  for (size_t e = 0; e < latched_.size(); ++e) {
    const EventRule& event = run_.system->events[e];
    if (event.trigger == EventRule::Trigger::kWhen && Holds(now[event.entry]) &&
        !Holds(before[event.entry])) {
      latched_[e] = true;
      if (shift != nullptr) shifts_[e] = *shift;
    }
  }
  before = now;
}

// Switches that meet at one instant part when a parameter changes, so each is crossed on its own.
void EventIteration::ShiftAcrossSwitches(std::vector<double> modes) {
  const int64_t count = run_.system->switches;
  const std::vector<double> after = run_.state().modes;
  modes_.Replace(modes);
  std::vector<double> held = conditions_held_;
  // One that changes only because another did moves with that one.
  EventTimeSensitivity shift{.recorded = kPresentInstant};
  for (int64_t k = 0; k < count; ++k) {
    if (SameMode(modes[k], after[k])) continue;
    const bool resting = std::isnan(modes[k]) || modes[count + k] != 0;
    // The rates do not jump at a kink, but a peak may lie on it, and a recorded step may end there.
    const bool matters = Jumps(modes_.BlockOf(k).kind) || modes_.BlockOf(k).gives_impulse ||
                         maxima_.active() || (run_.recorder != nullptr && !run_.method.adaptive);
    if (!resting && modes_.OnSurface(k) && matters) shift = SensitivityOf(k);
    saltation_.Begin(shift);
    const bool looks = maxima_.active() && !resting;
    if (looks) {
      saltation_.Follow();
      maxima_.Update();
    }
    modes[k] = after[k];
    modes[count + k] = after[count + k];
    // Twins begin to slide together.
    const auto leader = [&](int64_t j) {
      return after[count + j] == 1 ? j : static_cast<int64_t>(std::abs(after[count + j])) - 2;
    };
    for (int64_t j = k + 1; j < count && after[count + k] != 0; ++j) {
      if (leader(j) != leader(k)) continue;
      modes[j] = after[j];
      modes[count + j] = after[count + j];
    }
    modes_.Replace(modes);
    if (looks) maxima_.Update();
    saltation_.End();
    if (held.empty()) continue;
    const std::vector<double>& holds = conditions_(run_.Here());
    for (size_t e = 0; e < shifts_.size(); ++e) {
      const EventRule& event = run_.system->events[e];
      if (event.trigger == EventRule::Trigger::kWhen && Holds(holds[event.entry]) &&
          !Holds(held[event.entry]))
        shifts_[e] = shift;
    }
    held = holds;
  }
}

// A crossing moves so that its surface stays at the threshold: by -dg/dp over dg/dt.
EventTimeSensitivity EventIteration::SensitivityOf(int64_t crossed) {
  // An angle that has settled at pi wraps by rounding alone.
  if (modes_.BlockOf(crossed).kind == SwitchKind::kWrap &&
      surface_rates_(run_.Here())[crossed] == 0)
    return {.recorded = kPresentInstant};
  const int64_t directions = run_.system->directions;
  EventTimeSensitivity moment{.shift = std::vector<double>(directions)};
  if (run_.recorder != nullptr)
    moment.recorded = run_.recorder->InstantOf({Cause::Kind::kSurface, crossed});
  if (directions == 0) return moment;
  const double rate = surface_rates_(run_.Here())[crossed];
  const double* tangents = &surface_tangents_(run_.Here())[crossed * (directions + 1) + 1];
  for (int64_t d = 0; d < directions; ++d)
    moment.shift[d] = tangents[d] == 0 ? 0 : -tangents[d] / rate;
  return moment;
}

EventTimeSensitivity EventIteration::SensitivityOf(const TimeEvents::Occurrence& occurrence) const {
  EventTimeSensitivity moment{.shift = time_events_.ShiftOf(occurrence)};
  if (run_.recorder != nullptr && occurrence.entry >= 0)
    moment.recorded =
        run_.recorder->InstantOf({Cause::Kind::kSchedule, occurrence.entry, occurrence.ticks});
  return moment;
}

}  // namespace hooke
