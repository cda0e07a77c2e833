#include "core/integrate/driver/driver.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/input_error.h"
#include "core/base/status_macros.h"
#include "core/integrate/run/settings.h"

namespace hooke {
namespace {

constexpr auto kLookInterval = std::chrono::microseconds(200);
constexpr int64_t kMostStepsPerLook = 1 << 14;

}  // namespace

absl::StatusOr<std::unique_ptr<Driver>> Driver::Create(RunRequest request) {
  const System& system = *request.system;
  Run run(system, request.method);
  run.warnings = request.warnings;
  run.recorder = request.recorder;
  RunState& state = run.Discontinuity();
  state.parameters = std::move(request.parameters);
  if (state.parameters.empty()) state.parameters = system->parameters;
  state.z.resize(system->states);
  const auto update_dependent = [&] {
    if (!system->dependent_parameters.body.empty())
      Evaluator(system, "dependent parameters", system->dependent_parameters)(run.Here());
  };
  update_dependent();
  HOOKE_ASSIGN_OR_RETURN(run.settings, ReadSettings(run));
  run.settings.every = request.every.value_or(run.settings.every);
  run.settings.step_scale = request.refinement;
  if (run.method.adaptive) {
    run.settings.rtol *= request.refinement;
    run.settings.atol *= request.refinement;
  }
  state.t = state.now = run.settings.timeline.start;
  if (!system->set_up.body.empty()) {
    Evaluator(system, "set up", system->set_up)(run.Here());
    update_dependent();
  }
  std::unique_ptr<Driver> driver(new Driver(std::move(request), std::move(run)));
  HOOKE_RETURN_IF_ERROR(driver->Initialize());
  return driver;
}

Driver::Driver(RunRequest request, Run run)
    : system_(std::move(request.system)),
      run_(std::move(run)),
      tolerance_(run_),
      modes_(run_, request.locate_switches),
      watchdog_(run_),
      chatter_(run_, modes_),
      steps_(run_, modes_, tolerance_, watchdog_, chatter_),
      time_events_(run_),
      saltation_(run_),
      maxima_(run_),
      events_(run_, modes_, time_events_, saltation_, maxima_),
      sampler_(run_),
      has_observers_(std::ranges::any_of(run_.system->events, &EventRule::only_looks)),
      samples_(run_.settings.timeline.start,
               run_.settings.timeline.direction * run_.settings.every) {
  if (RestingContact* resting = steps_.resting_contact())
    impacts_.emplace(run_, events_, saltation_, tolerance_, *resting);
}

EventTimeSensitivity Driver::SensitivityOf(Setting setting) {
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
  saltation_.Begin(SensitivityOf(kStart));
  saltation_.MarkFollowing();
  Evaluator initial(run_.system, "initial", run_.system->initial);
  const std::vector<double>& state = initial(run_.Here());
  const auto bad =
      std::find_if(state.begin(), state.end(), [](double x) { return !std::isfinite(x); });
  if (bad != state.end())
    return run_.Failure(
        absl::StrFormat("%s starts at %g", run_.StateName(bad - state.begin()), *bad));
  std::copy(state.begin(), state.end(), run_.Discontinuity().z.begin());
  if (run_.Differentiated() && !modes_.timed().empty()) modes_.StepBack();
  if (run_.recorder != nullptr) run_.recorder->Started();
  maxima_.Update();
  saltation_.End();
  return absl::OkStatus();
}

absl::Status Driver::Start(std::vector<double>* rows) {
  HOOKE_RETURN_IF_ERROR(events_.Start());
  HOOKE_RETURN_IF_ERROR(ResolveImpacts(true));
  started_ = true;
  watchdog_.Reset();
  SampleHere(rows);
  return absl::OkStatus();
}

absl::StatusOr<Progress> Driver::Advance(const Goal& goal, const Slice& slice,
                                         std::vector<double>* rows) {
  const Stopwatch watch(Activity::kStepping, &times_);
  const RunState& state = run_.state();
  const Timeline& timeline = run_.settings.timeline;
  if (goal.kind == Goal::Kind::kTime &&
      (!std::isfinite(goal.time) || timeline.Before(goal.time, time()))) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "cannot step to t = %g, since the simulation is already at t = %g", goal.time, time()));
  }
  if (goal.kind == Goal::Kind::kEnd && !run_.settings.until)
    return InputError({"time.until"}, "a run needs `time: {until: ...}`");
  HOOKE_RETURN_IF_ERROR(failure_);
  if (!started_) HOOKE_RETURN_IF_ERROR(failure_ = Start(rows));
  if (!pending_ || shown_) next_sample_ = samples_.TickAfter(time(), timeline);
  if (!pending_) next_event_ = time_events_.Next();
  const bool ends_at_until =
      run_.settings.until && (goal.kind == Goal::Kind::kEnd || goal.kind == Goal::Kind::kPace);

  for (bool progressed = false;; progressed = true) {
    if (state.stopped || (ends_at_until && !timeline.Before(time(), *run_.settings.until))) {
      if (rows != nullptr && last_sampled_ != time()) SampleHere(rows);
      return Progress::kEnded;
    }
    if (Meets(goal)) {
      if (HasTime(goal) && goal.time != time() && timeline.Same(goal.time, time())) Show(goal.time);
      return Progress::kReached;
    }
    // A step may hold any number of observations.
    if (pending_ && shown_ && progressed && TimeIsUp(slice)) return Progress::kUnfinished;
    if (!pending_) {
      if (progressed && (TimeIsUp(slice) || (rows != nullptr && rows->size() >= slice.max_values)))
        return Progress::kUnfinished;
      const int64_t room = run_.recorder == nullptr ? kMostStepsPerLook : run_.recorder->Room();
      if (room <= 0) return Progress::kUnfinished;
      const int64_t inspection = Watchdog::NextInspection(state.accepted);
      HOOKE_RETURN_IF_ERROR(
          TakeBatch(goal, rows != nullptr, std::min(room - 1, inspection - state.accepted)));
      if (state.accepted == inspection) {
        HOOKE_RETURN_IF_ERROR(failure_ = Inspect(false));
        continue;
      }
      HOOKE_RETURN_IF_ERROR(BeginStep(goal));
    }
    const std::optional<Observation> observation = NextObservation();
    const double end = observation ? observation->time : steps_.pending().shown;
    const bool inside = HasTime(goal) && timeline.Before(goal.time, end);
    if (rows != nullptr && !SampleInside(inside ? goal.time : end, slice, *rows))
      return Progress::kUnfinished;
    if (inside) {
      Show(goal.time);
    } else {
      HOOKE_RETURN_IF_ERROR(failure_ = observation ? Observe(*observation) : FinishStep());
    }
    if (rows != nullptr && !timeline.Before(time(), samples_.At(next_sample_))) {
      if (timeline.Same(time(), samples_.At(next_sample_))) SampleHere(rows);
      next_sample_ = samples_.TickAfter(time(), timeline);
    }
  }
}

bool Driver::Meets(const Goal& goal) const {
  if (HasTime(goal)) return !run_.settings.timeline.Before(time(), goal.time);
  return goal.kind == Goal::Kind::kSteps && run_.state().steps >= goal.steps;
}

double Driver::StopFor(const Goal& goal) const {
  const RunSettings& settings = run_.settings;
  const double now = run_.state().now;
  if (settings.until && settings.timeline.Before(now, *settings.until)) return *settings.until;
  // An easy model would let a count of adaptive steps carry the time to infinity.
  const bool capped = goal.kind == Goal::Kind::kSteps && run_.method.adaptive && !ShowsAhead();
  return capped ? now + settings.timeline.direction * settings.span : settings.timeline.Never();
}

void Driver::Show(double time) {
  if (pending_ && !run_.settings.timeline.Same(time, this->time())) {
    const std::span<const double> between = steps_.pending().StateAt(time);
    shown_ = {time, {between.begin(), between.end()}};
  } else {
    shown_ = Shown{time, {state().begin(), state().end()}};
  }
}

std::span<const double> Driver::state() const {
  return {(shown_ ? shown_->state : run_.state().z).data(),
          static_cast<size_t>(run_.system->states)};
}

void Driver::AppendSample(std::vector<double>& rows) {
  const bool known = shown_ && !shown_->outputs.empty();
  sampler_.Append(time(), state().data(), rows, known ? shown_->outputs.data() : nullptr);
}

// The step that reaches a sample or the goal is left to the ordinary path.
absl::Status Driver::TakeBatch(const Goal& goal, bool sampled, int64_t most) {
  if (maxima_.active() || ShowsAhead()) return absl::OkStatus();
  const RunState& state = run_.state();
  const Timeline& timeline = run_.settings.timeline;
  double stop = StopFor(goal);
  if (sampled) stop = timeline.Earlier(stop, samples_.At(next_sample_));
  if (HasTime(goal)) stop = timeline.Earlier(stop, goal.time);
  if (goal.kind == Goal::Kind::kSteps) {
    // The stop of an adaptive step may then depend on where it starts.
    most = run_.method.adaptive ? 0 : std::min(most, goal.steps - state.steps - 1);
  }
  const int64_t before = state.accepted;
  absl::Status status = steps_.TakeBatch({stop, next_event_}, most).status();
  steps_since_look_ += state.accepted - before;
  if (state.accepted > before) shown_.reset();
  return status;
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

// Appends the samples of the pending step before `end`, and returns whether they are all out.
bool Driver::SampleInside(double end, const Slice& slice, std::vector<double>& rows) {
  const Timeline& timeline = run_.settings.timeline;
  if (!timeline.Before(samples_.At(next_sample_), end)) return true;
  const Stopwatch watch(Activity::kSampling);
  for (double time = 0; timeline.Before(time = samples_.At(next_sample_), end); ++next_sample_) {
    if (rows.size() >= slice.max_values && !rows.empty()) return false;
    shown_.reset();
    const std::span<const double> state = steps_.pending().StateAt(time);
    if (!AllFinite(state))
      continue;  // The state is about to overflow, and the next step will say so.
    sampler_.Append(time, state.data(), rows);
    watchdog_.CheckDrift(
        {time, state.data(), run_.state().parameters.data(), run_.literal_modes.data()});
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
  const bool at_until = run_.settings.until == time();
  sampler_.Append(timeline.Same(tick, time()) && !at_until ? tick : time(), state().data(), *rows);
  watchdog_.CheckDrift(
      {time(), state().data(), run_.state().parameters.data(), run_.state().modes.data()});
  last_sampled_ = time();
}

std::vector<double> Driver::FinalCost() {
  if (!run_.state().stopped) {
    saltation_.Begin(SensitivityOf(kUntil));
    saltation_.Follow();
    maxima_.Update();
  }
  return Evaluator(run_.system, "cost", *run_.system->cost)(run_.Here());
}

v1::RunStats Driver::Stats() {
  work_ += steps_.TakeWork();
  v1::RunStats stats;
  stats.set_method(run_.method.name);
  stats.set_steps(run_.state().accepted);
  stats.set_rejections(steps_.rejections());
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
