#include "core/integrate/driver/driver.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/input_error.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/integrate/run/changes.h"
#include "core/integrate/run/checkpoint.h"
#include "core/integrate/run/settings.h"

namespace hooke {
namespace {

// After this many cuts, the rest of a fixed step is taken with its switches as they are written.
constexpr int64_t kMostCutsInAStep = 50;
// An adaptive run has stalled when this many cuts in a row cover less than this share of its span,
// and come this much faster than they did.
constexpr int64_t kCutsInAStall = 2000;
constexpr double kStalledShare = 1e-3;
constexpr double kStalledSpeedUp = 300;

constexpr auto kLookInterval = std::chrono::microseconds(200);
constexpr int64_t kMostStepsPerLook = 1 << 14;

}  // namespace

absl::StatusOr<std::unique_ptr<Driver>> Driver::Create(RunRequest request) {
  const System& system = *request.system;
  Run run{.system = system,
          .method = request.method,
          .warnings = request.warnings,
          .recorder = request.recorder};
  run.state.parameters = std::move(request.parameters);
  if (run.state.parameters.empty()) run.state.parameters = system->parameters;
  run.state.z.resize(system->states);
  const auto follow = [&] {
    if (!system->follow.body.empty()) Evaluator(system, "follow", system->follow)(run.Here());
  };
  follow();
  HOOKE_ASSIGN_OR_RETURN(run.settings, ReadSettings(run));
  run.settings.every = request.every.value_or(run.settings.every);
  run.settings.step_scale = request.refinement;
  if (run.method.adaptive) {
    run.settings.rtol *= request.refinement;
    run.settings.atol *= request.refinement;
  }
  run.state.t = run.state.now = run.settings.timeline.start;
  if (!system->set_up.body.empty()) {
    Evaluator(system, "set up", system->set_up)(run.Here());
    follow();
  }
  std::unique_ptr<Driver> driver(new Driver(std::move(request), std::move(run)));
  HOOKE_RETURN_IF_ERROR(driver->Initialize());
  return driver;
}

Driver::Driver(RunRequest request, Run run)
    : system_(std::move(request.system)),
      run_(std::move(run)),
      modes_(run_, request.locate_switches),
      watchdog_(run_),
      strider_(run_, modes_, watchdog_),
      agenda_(run_),
      shift_(run_),
      peaks_(run_),
      instants_(run_, modes_, agenda_, shift_, peaks_),
      sampler_(run_),
      samples_(run_.settings.timeline.start,
               run_.settings.timeline.direction * run_.settings.every) {
  if (const Support* support = strider_.support())
    impacts_.emplace(run_, instants_, shift_, support->movers());
}

absl::Status Driver::Touch(bool disturbed, Impacts::Gaps before) {
  if (!impacts_) return absl::OkStatus();
  const int64_t events = run_.events;
  const double size = watchdog_.Size();
  HOOKE_RETURN_IF_ERROR(impacts_->Settle(disturbed, std::move(before)));
  peaks_.Look(false);
  if (run_.events == events) return absl::OkStatus();
  next_event_ = agenda_.Next();
  watchdog_.AllowForJump(size);
  if (run_.state.stopped) last_sampled_.reset();
  return absl::OkStatus();
}

Moment Driver::MomentOf(Setting setting) {
  const int64_t directions = run_.system->directions;
  const int64_t recorded = run_.recorder == nullptr
                               ? kFixedInstant
                               : run_.recorder->InstantOf({Cause::Kind::kSetting, setting});
  if (directions == 0) return {.recorded = recorded};
  Evaluator settings(run_.system, "settings", run_.system->settings);
  const auto first = settings(run_.Here()).begin() + setting * (directions + 1) + 1;
  return {{first, first + directions}, recorded};
}

absl::Status Driver::Initialize() {
  if (run_.recorder != nullptr) run_.recorder->Attach(run_);
  shift_.Begin(MomentOf(kStart));
  shift_.MarkFollowing();
  Evaluator initial(run_.system, "initial", run_.system->initial);
  const std::vector<double>& state = initial(run_.Here());
  const auto bad =
      std::find_if(state.begin(), state.end(), [](double x) { return !std::isfinite(x); });
  if (bad != state.end())
    return run_.Failure(
        absl::StrFormat("%s starts at %g", run_.StateName(bad - state.begin()), *bad));
  std::copy(state.begin(), state.end(), run_.state.z.begin());
  if (run_.recorder != nullptr) run_.recorder->Started();
  peaks_.Look();
  shift_.End();
  return absl::OkStatus();
}

absl::Status Driver::Restore(const std::string& saved) {
  HOOKE_RETURN_IF_ERROR(RestoreState(saved, run_));
  return Resumed();
}

absl::Status Driver::Resume(const RunState& state) {
  run_.state = state;
  return Resumed();
}

absl::Status Driver::Resumed() {
  modes_.Suspend(!run_.method.adaptive && run_.state.cuts >= kMostCutsInAStep);
  modes_.Refresh();
  if (run_.state.started) last_sampled_ = run_.state.now;
  run_.warnings.clear();
  return agenda_.Read();
}

absl::Status Driver::Start(std::vector<double>* rows) {
  HOOKE_RETURN_IF_ERROR(instants_.Start());
  HOOKE_RETURN_IF_ERROR(Touch(true));
  run_.state.started = true;
  watchdog_.Reset();
  SampleHere(rows);
  return absl::OkStatus();
}

// The instant that the next step may not pass, or nothing if the goal is met.
absl::StatusOr<std::optional<double>> Driver::StopFor(const Goal& goal) {
  const Timeline& timeline = run_.settings.timeline;
  const double until = run_.settings.until.value_or(timeline.Never());
  const double now = run_.state.now;
  const auto unless_met = [](bool met, double stop) {
    return met ? std::nullopt : std::optional(stop);
  };
  switch (goal.kind) {
    case Goal::Kind::kEnd:
      return until;
    case Goal::Kind::kTime:
      return unless_met(!timeline.Before(now, goal.time), goal.time);
    case Goal::Kind::kSteps:
      // An easy model would let an adaptive step grow without end.
      return unless_met(
          run_.state.steps >= goal.steps,
          run_.method.adaptive ? now + timeline.direction * run_.settings.span : timeline.Never());
    case Goal::Kind::kPace:
      break;
  }
  if (run_.method.adaptive) {
    const double stop = timeline.Earlier(samples_.At(next_sample_), until);
    return unless_met(timeline.Before(goal.time, stop), stop);
  }
  HOOKE_ASSIGN_OR_RETURN(const double end, strider_.NaturalEnd(next_event_));
  return unless_met(timeline.Before(goal.time, end), until);
}

absl::StatusOr<Progress> Driver::Advance(const Goal& goal, const Slice& slice,
                                         std::vector<double>* rows) {
  const Stopwatch watch(Activity::kStepping, &times_);
  RunState& state = run_.state;
  const Timeline& timeline = run_.settings.timeline;
  if (goal.kind == Goal::Kind::kTime &&
      (!std::isfinite(goal.time) || timeline.Before(goal.time, state.now))) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "cannot step to t = %g, since the simulation is already at t = %g", goal.time, state.now));
  }
  if (goal.kind == Goal::Kind::kEnd && !run_.settings.until)
    return InputError({"time.until"}, "a run needs `time: {until: ...}`");
  HOOKE_RETURN_IF_ERROR(failed_instant_);
  if (!state.started) HOOKE_RETURN_IF_ERROR(failed_instant_ = Start(rows));
  if (!in_stride_) next_sample_ = samples_.TickAfter(state.now, timeline);
  next_event_ = agenda_.Next();
  const bool ends_at_until =
      run_.settings.until && (goal.kind == Goal::Kind::kEnd || goal.kind == Goal::Kind::kPace);
  const bool tracks_samples = rows != nullptr || goal.kind == Goal::Kind::kPace;

  for (bool progressed = false;; progressed = true) {
    if (in_stride_) {
      if (rows != nullptr && !SampleInside(slice, *rows)) return Progress::kUnfinished;
      HOOKE_RETURN_IF_ERROR(Land());
      if (tracks_samples && !timeline.Before(state.now, samples_.At(next_sample_))) {
        if (timeline.Same(state.now, samples_.At(next_sample_))) SampleHere(rows);
        next_sample_ = samples_.TickAfter(state.now, timeline);
      }
    }
    if (state.stopped || (ends_at_until && !timeline.Before(state.now, *run_.settings.until)))
      return End(rows);
    HOOKE_ASSIGN_OR_RETURN(const std::optional<double> stop, StopFor(goal));
    if (!stop) {
      if (goal.kind == Goal::Kind::kTime) state.now = goal.time;
      return Progress::kReached;
    }
    if (progressed && (TimeIsUp(slice) || (rows != nullptr && rows->size() >= slice.max_values)))
      return Progress::kUnfinished;
    const int64_t room = run_.recorder == nullptr ? kMostStepsPerLook : run_.recorder->Room();
    if (room <= 0) return Progress::kUnfinished;
    const int64_t inspection = Watchdog::NextInspection(state.accepted);
    Sprint(goal, rows == nullptr ? *stop : timeline.Earlier(*stop, samples_.At(next_sample_)),
           std::min(room - 1, inspection - state.accepted));
    if (state.accepted == inspection) {
      HOOKE_RETURN_IF_ERROR(Inspect(false));
      continue;
    }
    if (run_.recorder != nullptr) run_.recorder->Leaving();
    HOOKE_RETURN_IF_ERROR(strider_.Take(*stop, next_event_));
    in_stride_ = true;
  }
}

// The step that reaches `limit` or the goal is left to the ordinary path.
void Driver::Sprint(const Goal& goal, double limit, int64_t most) {
  if (peaks_.active()) return;
  const RunState& state = run_.state;
  if (goal.kind == Goal::Kind::kPace)
    limit = run_.settings.timeline.Earlier(limit, goal.time - state.h);
  if (goal.kind == Goal::Kind::kSteps) {
    // The stop of an adaptive step then depends on where it starts.
    most = run_.method.adaptive ? 0 : std::min(most, goal.steps - state.steps - 1);
  }
  const int64_t before = state.accepted;
  if (strider_.Sprint(limit, next_event_, most)) steps_since_look_ += state.accepted - before;
}

absl::Status Driver::Inspect(bool last) {
  if (run_.system->directions > 0) chaos_.Inspect(run_);
  return watchdog_.Inspect(last);
}

bool Driver::TimeIsUp(const Slice& slice) {
  if (++steps_since_look_ < steps_per_look_) return false;
  const auto now = std::chrono::steady_clock::now();
  steps_per_look_ = now - last_look_ < kLookInterval
                        ? std::min(2 * steps_per_look_, kMostStepsPerLook)
                        : std::max<int64_t>(steps_per_look_ / 4, 1);
  steps_since_look_ = 0;
  last_look_ = now;
  return now >= slice.deadline;
}

// Appends the samples before the stride's end, and returns whether they are all out.
bool Driver::SampleInside(const Slice& slice, std::vector<double>& rows) {
  const Timeline& timeline = run_.settings.timeline;
  const double end = strider_.stride().shown;
  if (!timeline.Before(samples_.At(next_sample_), end)) return true;
  const Stopwatch watch(Activity::kSampling);
  for (double time = 0; timeline.Before(time = samples_.At(next_sample_), end); ++next_sample_) {
    if (rows.size() >= slice.max_values && !rows.empty()) return false;
    const std::span<const double> state = strider_.StateAt(time);
    if (!AllFinite(state))
      continue;  // The state is about to overflow, and the next step will say so.
    sampler_.Append(time, state.data(), rows);
    watchdog_.CheckDrift(
        {time, state.data(), run_.state.parameters.data(), run_.literal_modes.data()});
    last_sampled_ = time;
  }
  return true;
}

void Driver::SampleHere(std::vector<double>* rows) {
  if (rows == nullptr) return;
  const Stopwatch watch(Activity::kSampling);
  const Timeline& timeline = run_.settings.timeline;
  // A sampling instant is reported as it was written, unless the run ends there.
  const double tick = samples_.At(next_sample_);
  const bool at_until = run_.settings.until == run_.state.now;
  sampler_.Append(timeline.Same(tick, run_.state.now) && !at_until ? tick : run_.state.now,
                  run_.state.z.data(), *rows);
  watchdog_.CheckDrift(run_.Here());
  last_sampled_ = run_.state.now;
}

absl::Status Driver::Land() {
  RunState& state = run_.state;
  const Timeline& timeline = run_.settings.timeline;
  const Stride& stride = strider_.stride();
  const bool inspect = state.accepted + 1 == Watchdog::NextInspection(state.accepted);
  in_stride_ = false;
  peaks_.LookWithin(strider_);
  if (run_.recorder != nullptr) run_.recorder->Stepped(strider_);
  strider_.Commit();
  peaks_.Look();
  const bool was_suspended = modes_.suspended();
  HOOKE_RETURN_IF_ERROR(failed_instant_ = CountCut());
  const bool at_until = run_.settings.until && timeline.Same(state.now, *run_.settings.until);
  const bool on_agenda = !timeline.Before(state.now, next_event_);
  const int64_t events = run_.events;
  if (impacts_ && stride.cut && (!stride.crossed.empty() || !run_.system->events.empty()))
    impacts_->Grip();
  Impacts::Gaps gaps;
  if (!stride.crossed.empty() || on_agenda || was_suspended != modes_.suspended() ||
      (at_until && run_.system->switches > 0)) {
    const double size = watchdog_.Size();
    switches_ += stride.crossed.empty() ? 0 : 1;
    gaps = PrepareContact();
    HOOKE_RETURN_IF_ERROR(failed_instant_ = instants_.Arrive(stride.crossed, on_agenda));
    next_event_ = agenda_.Next();
    if (run_.events > events) watchdog_.AllowForJump(size);
    if (state.stopped) last_sampled_.reset();
  }
  const bool switched = !stride.crossed.empty();
  HOOKE_RETURN_IF_ERROR(failed_instant_ =
                            Touch(stride.cut || switched || run_.events > events, std::move(gaps)));
  const bool last = at_until || state.stopped;
  return inspect || last ? Inspect(last) : absl::OkStatus();
}

absl::Status Driver::CountCut() {
  RunState& state = run_.state;
  const Stride& stride = strider_.stride();
  if (state.cuts == 0) state.cuts_since = state.now;
  if (!run_.method.adaptive) {
    state.cuts = stride.completes_step ? 0 : state.cuts + (stride.cut ? 1 : 0);
    modes_.Suspend(state.cuts >= kMostCutsInAStep);
    return absl::OkStatus();
  }
  // A few whole steps between two cuts do not end a stall.
  state.cuts =
      stride.cut && !stride.crossed.empty() ? state.cuts + 4 : std::max<int64_t>(state.cuts - 1, 0);
  if (state.cuts < 4 * kCutsInAStall) return absl::OkStatus();
  state.cuts = 0;
  const double taken = std::abs(state.now - state.cuts_since);
  state.slowest_cuts = std::max(state.slowest_cuts, taken);
  const bool still =
      taken <= kCutsInAStall * kStalledSpeedUp *
                   run_.settings.timeline.Rounding(std::abs(state.now) + run_.settings.span);
  if (!still &&
      taken > std::min(kStalledShare * run_.settings.span, state.slowest_cuts / kStalledSpeedUp))
    return absl::OkStatus();
  const std::string& label = run_.system->switch_labels[modes_.BlockOf(stride.crossed[0]).label];
  return run_.Failure(
      absl::StrFormat("%s switches back and forth ever faster, so the run cannot get on; smooth "
                      "it, as with tanh, or give a dt",
                      Quoted(label)));
}

absl::StatusOr<Progress> Driver::End(std::vector<double>* rows) {
  if (last_sampled_ != run_.state.now) SampleHere(rows);
  return Progress::kEnded;
}

absl::Status Driver::Set(std::span<const Change> changes) {
  RunState& state = run_.state;
  if (in_stride_) return absl::FailedPreconditionError("the simulation is in the middle of a step");
  HOOKE_ASSIGN_OR_RETURN(const std::vector<CellValue> values,
                         ResolveChanges(*run_.system->layout, changes));
  if (values.empty()) return absl::OkStatus();
  if (!state.started) HOOKE_RETURN_IF_ERROR(Start(nullptr));
  const RunState before = state;
  Impacts::Gaps gaps = PrepareContact();
  modes_.Reach({});
  for (const auto& [cell, value] : values)
    (cell.region == Region::kState ? state.z : state.parameters)[cell.offset] = value;
  absl::Status status = instants_.Changed();
  if (status.ok()) status = CheckChanged(run_);
  if (status.ok()) status = Touch(true, std::move(gaps));
  if (!status.ok()) {
    state = before;
    modes_.Refresh();
    agenda_.Read().IgnoreError();
    return absl::InvalidArgumentError(status.message());
  }
  failed_instant_ = absl::OkStatus();
  state.retries = state.creeps = 0;
  if (run_.method.adaptive && std::abs(state.h) < 100 * run_.settings.timeline.Rounding(state.t))
    state.h = 0;
  watchdog_.Reset();
  return absl::OkStatus();
}

std::vector<double> Driver::FinalCost() {
  if (!run_.state.stopped) {
    shift_.Begin(MomentOf(kUntil));
    shift_.Follow();
    peaks_.Look();
  }
  return Evaluator(run_.system, "cost", *run_.system->cost)(run_.Here());
}

v1::RunStats Driver::Stats() {
  work_ += strider_.TakeWork();
  v1::RunStats stats;
  stats.set_method(run_.method.name);
  stats.set_steps(run_.state.accepted);
  stats.set_rejections(strider_.rejections());
  stats.set_evaluations(work_.evaluations);
  stats.set_jacobians(work_.jacobians);
  stats.set_method_changes(work_.method_changes);
  if (const SolverWork& work = work_.solver; work.chain_steps > 0) {
    v1::SolverStats& solver = *stats.mutable_solver();
    solver.set_name(kLinearMethodNames[static_cast<size_t>(run_.system->points->solver.method)]);
    solver.set_newton_iterations(static_cast<double>(work.newton_iterations) /
                                 static_cast<double>(work.chain_steps));
    solver.set_most_newton_iterations(work.most_newton_iterations);
    solver.set_linear_iterations(work.linear_iterations);
    solver.set_linear_residual(work.linear_residual);
    solver.set_unconverged_solves(work.unconverged_solves);
  }
  stats.set_events(run_.events);
  stats.set_switches(switches_);
  const double stepping = times_[Activity::kStepping];
  const double forces = std::min(stepping, static_cast<double>(work_.evaluations) *
                                               SecondsPerEvaluation(run_, work_.evaluations));
  stats.set_compile_seconds(times_[Activity::kCompiling]);
  stats.set_force_seconds(forces);
  stats.set_solve_seconds(times_[Activity::kSolving]);
  stats.set_step_seconds(stepping - forces);
  stats.set_stream_seconds(times_[Activity::kSampling]);
  return stats;
}

}  // namespace hooke
