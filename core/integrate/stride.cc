#include "core/integrate/stride.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "core/integrate/diagnosis.h"
#include "core/integrate/multirate.h"
#include "core/integrate/stability.h"
#include "core/integrate/step_control.h"
#include "core/integrate/tolerance.h"

namespace hooke {
namespace {

// Switches that read only time are looked for this many steps ahead, in at most this many scans.
constexpr double kStepsScanned = 1024;
constexpr int kMostScans = 1000;
// Halvings of one fixed step that leaves the model's domain.
constexpr int64_t kMostRetries = 60;
// How much of an adaptive run's span, or of a fixed step, may be crossed in a straight line.
constexpr double kCoastingShareOfStep = 0.01;
constexpr double kCoastingShare = 1e-9;
// An adaptive step has collapsed when it is below this share of the span, or when this many tries
// in a row are within this many roundings of the time.
constexpr double kShortestShare = 1e-200;
constexpr int64_t kMostCreeps = 3000;
constexpr double kCreepRoundings = 16;
// A fixed step is cut at impacts until their number times that of the pairs is this. Later ones
// bounce at its end.
constexpr int64_t kMostImpactWork = 20'000;

}  // namespace

Strider::Strider(Run& run, ModeKeeper& modes, Watchdog& watchdog)
    : run_(run),
      modes_(modes),
      watchdog_(watchdog),
      rates_(RatesEvaluator(run)),
      normalize_(run),
      audit_(run, modes),
      substeps_(run.method.adaptive ? 1 : static_cast<double>(run.system->substeps.count)) {
  if (run.system->step_size) step_size_.emplace(run.system, "step size", *run.system->step_size);
  run.state.z.resize(run.system->states + rig().stepper->memory_size());
  next_.resize(run.state.z.size());
  PrepareTolerance(run);
  if (std::vector<Mover> movers = MoversOf(run, !rig().stepper->SolvesContact()); !movers.empty())
    support_.emplace(run, std::move(movers));
}

Strider::Rig& Strider::rig() {
  Rig& rig = rigs_[run_.sliding ? 1 : 0];
  if (!rig.stepper) {
    rig = {NewStepper(run_.method, run_.Moving(), run_.settings.rtol),
           std::make_unique<Locator>(run_.Moving(), run_.Moving()->watch, "switches")};
  }
  return rig;
}

Work Strider::TakeWork() {
  Work work;
  for (Rig& each : rigs_) {
    if (each.stepper) work += each.stepper->TakeWork();
  }
  return work;
}

Step Strider::StepOf(double h, double end, const std::vector<double>& modes) const {
  return {
      run_.state.t, h, end, run_.settings.rtol, run_.settings.atol, run_.state.parameters.data(),
      modes.data()};
}

absl::Status Strider::ChooseFixedStep() {
  RunState& state = run_.state;
  const double dt = run_.settings.step_scale *
                    std::min((*step_size_)(run_.Here())[0], run_.settings.max_dt) / substeps_;
  const Timeline& timeline = run_.settings.timeline;
  if (!(dt > 4 * timeline.Rounding(state.t)) || std::isinf(dt)) {
    return run_.Failure(absl::StrFormat(
        "dt is %g, but must be finite, positive and longer than rounding errors in the time", dt));
  }
  if (const double h = timeline.direction * dt;
      h != state.h || run_.system->step_size_reads_state) {
    state.h = h;
    state.anchor = state.t;
    state.grid = 0;
  }
  return absl::OkStatus();
}

absl::Status Strider::Prime() {
  RunState& state = run_.state;
  if (!run_.method.adaptive &&
      (run_.system->step_size_reads_state ? std::fmod(state.grid, substeps_) == 0 : !state.primed))
    HOOKE_RETURN_IF_ERROR(ChooseFixedStep());
  NotePeaks(run_);
  if (state.primed) return absl::OkStatus();
  if (state.h == 0) state.h = FirstStep(run_, rates_(run_.Here()));
  rig().stepper->Start(StepOf(0, state.t, state.modes), state.z.data());
  state.primed = true;
  return absl::OkStatus();
}

void Strider::ScanTime(double target, double next_event) {
  if (modes_.timed().empty()) return;
  RunState& state = run_.state;
  const Timeline& timeline = run_.settings.timeline;
  const double direction = timeline.direction;
  const Path path{.scale = direction, .coefficients = state.z.data()};
  const double until = run_.settings.until.value_or(timeline.Never());
  for (int scan = 0;
       scan < kMostScans && state.switch_ahead < 0 && !timeline.Before(target, state.clear_until);
       ++scan) {
    double horizon = timeline.Earlier(state.clear_until + kStepsScanned * state.h, next_event);
    if (timeline.Before(state.t, until)) horizon = timeline.Earlier(horizon, until);
    if (!timeline.Before(state.clear_until, horizon)) return;
    const Crossing crossing = rig().locator->Find(
        path, direction * state.clear_until, direction * horizon, modes_.timed(), SwitchRanges());
    state.clear_until = direction * crossing.x;
    if (!crossing.switches.empty()) state.switch_ahead = crossing.switches[0];
  }
}

absl::StatusOr<double> Strider::NaturalEnd(double next_event) {
  HOOKE_RETURN_IF_ERROR(Prime());
  Plan(GridTime(run_.state.grid + 1), run_.settings.until.value_or(run_.settings.timeline.Never()),
       next_event);
  return stride_.shown;
}

void Strider::Plan(double target, double stop, double next_event) {
  const RunState& state = run_.state;
  const Timeline& timeline = run_.settings.timeline;
  ScanTime(timeline.Earlier(target, stop), next_event);
  double limit = timeline.Same(stop, next_event) ? stop : timeline.Earlier(stop, next_event);
  if (state.switch_ahead >= 0 && timeline.Before(state.clear_until, limit))
    limit = state.clear_until;
  Stride& s = stride_;
  s.crossed.clear();
  s.cut = false;

  s.shortened = timeline.Before(limit, target);
  s.shown = timeline.Before(target, limit) ? target : limit;
  s.end = s.shortened || run_.method.adaptive ? s.shown : target;
  s.completes_step = run_.method.adaptive || !s.shortened;
  if (state.switch_ahead >= 0 && !timeline.Before(s.shown, state.clear_until))
    s.crossed.push_back(state.switch_ahead);
  // A whole fixed step is exactly dt long, so that it is the same wherever it falls.
  const bool whole = !run_.method.adaptive && !s.shortened && state.t == GridTime(state.grid);
  const bool last = run_.settings.until && timeline.Same(s.end, *run_.settings.until);
  s.step =
      StepOf(whole ? state.h : s.end - state.t, last ? *run_.settings.until : s.end, state.modes);
  if (substeps_ == 1) return;
  s.step.substep = state.h;
  s.step.horizon = GridTime((std::floor(state.grid / substeps_) + 1) * substeps_);
  if (timeline.Before(state.t, run_.settings.until.value_or(state.t)))
    s.step.horizon = timeline.Earlier(s.step.horizon, *run_.settings.until);
}

Trial Strider::Try() {
  RunState& state = run_.state;
  Stepper& stepper = *rig().stepper;
  interpolated_ = false;
  Trial trial = stepper.Try(stride_.step, state.z.data(), next_.data());
  if (!trial.unit) normalize_(next_.data());
  next_finite_ = AllFinite(next_);
  if (trial.inexact) WarnOfInexactSolve(run_);
  if ((next_finite_ && trial.converged) || state.modes.empty()) return trial;
  // A frozen branch may have no value past its switch, as sqrt(abs(x)) has none. As written it
  // does.
  stride_.step.modes = run_.literal_modes.data();
  stepper.Start(stride_.step, state.z.data());
  trial = stepper.Try(stride_.step, state.z.data(), next_.data());
  if (!trial.unit) normalize_(next_.data());
  next_finite_ = AllFinite(next_);
  return trial;
}

absl::Status Strider::TakeFixed(double stop, double next_event) {
  RunState& state = run_.state;
  for (double limit = stop;; ++rejections_) {
    Plan(GridTime(state.grid + 1), limit, next_event);
    if (!Try().converged) return ExplainDivergence(run_);
    if (next_finite_) {
      if (support_) support_->Solve(stride_.step, next_.data());
      Cut();
      return audit_.Check(stride_.end, next_.data());
    }
    const bool hopeless =
        ++state.retries > kMostRetries || watchdog_.Swollen() ||
        std::any_of(next_.begin(), next_.end(), [](double x) { return std::isinf(x); });
    limit = state.t + stride_.step.h / 2;
    if (hopeless || run_.settings.timeline.Same(limit, state.t) ||
        (state.retries == 1 && modes_.moving().empty() && Instability(run_, state.z.data()))) {
      const absl::Status blow_up = ExplainBlowUp(run_, next_, watchdog_.sound_state());
      const bool coasted =
          state.retries > 1 &&
          CoastToSwitch(kCoastingShareOfStep * std::abs(state.h), stop, next_event);
      return coasted ? absl::OkStatus() : blow_up;
    }
  }
}

absl::Status Strider::TakeAdaptive(double stop, double next_event) {
  RunState& state = run_.state;
  const RunSettings& settings = run_.settings;
  double atol = AbsoluteTolerance(run_);
  for (;;) {
    if (std::abs(state.h) < kShortestShare * settings.span ||
        state.creeps > (rejected_ ? 1 : 2) * kMostCreeps) {
      rejected_ = false;
      absl::Status collapse = ExplainCollapse(run_, next_);
      if (!CoastToSwitch(kCoastingShare * settings.span, stop, next_event)) return collapse;
      state.h = 0;
      state.creeps = 0;
      return absl::OkStatus();
    }
    state.h = settings.timeline.direction * std::min(std::abs(state.h), settings.max_dt);
    Plan(state.t + state.h, stop, next_event);
    // A fast transient late in a run may need steps too short for the time to register.
    const bool creeping = std::abs(state.h) < kCreepRoundings * settings.timeline.Rounding(state.t);
    if (creeping && stride_.end == state.t + state.h) stride_.step.h = state.h;
    stride_.step.atol = atol;
    Trial trial = Try();
    const double h = stride_.step.h;
    if (support_ && trial.converged && next_finite_ && trial.squared_error <= 1) {
      const double squared_error = support_->Solve(stride_.step, next_.data());
      // It grows only as h does, which the usual rule for the next step would underrate.
      trial.squared_error = std::max(
          trial.squared_error, std::min(std::pow(squared_error, 0.75 * trial.error_order), 1e100));
    }
    stride_.implicit = trial.implicit;
    if (trial.converged && next_finite_ && trial.squared_error <= 1) {
      Cut();
      if (const auto pole = audit_.FindPole(stride_.end, next_.data())) {
        state.h = pole->fraction * (stride_.end - state.t) / 2;
        rejected_ = true;
        ++rejections_;
        continue;
      }
      state.creeps = creeping ? state.creeps + 1 : 0;
      AfterAcceptance(state, trial, h, stride_.shortened, std::exchange(rejected_, false));
      return absl::OkStatus();
    }
    if (atol == 0)
      atol = AbsoluteTolerance(run_, {next_.data(), static_cast<size_t>(run_.system->states)});
    state.creeps += creeping ? 1 : 0;
    Reject(trial);
  }
}

void Strider::Reject(const Trial& trial) {
  double& h = run_.state.h;
  h = AfterRejection(trial, std::abs(stride_.step.h) < std::abs(h) ? stride_.step.h : h);
  rejected_ = true;
  ++rejections_;
}

absl::Status Strider::Take(double stop, double next_event) {
  HOOKE_RETURN_IF_ERROR(Prime());
  if (support_) support_->Begin();
  return run_.method.adaptive ? TakeAdaptive(stop, next_event) : TakeFixed(stop, next_event);
}

// A surface may lie on the edge of the model's domain, as the bottom of a draining tank does, so
// that no step can cross it. This goes the last of the way in a straight line.
bool Strider::CoastToSwitch(double longest, double stop, double next_event) {
  const RunState& state = run_.state;
  if (modes_.moving().empty()) return false;
  const Timeline& timeline = run_.settings.timeline;
  Plan(state.t + timeline.direction * std::max(longest, 100 * timeline.Rounding(state.t)), stop,
       next_event);
  stride_.step.h = stride_.end - state.t;
  interpolant_ = {.degree = 1,
                  .coefficients = {state.z.begin(), state.z.begin() + run_.system->states}};
  for (const double rate :
       rates_({state.t, state.z.data(), state.parameters.data(), run_.literal_modes.data()})) {
    interpolant_.coefficients.push_back(stride_.step.h * rate);
  }
  if (!AllFinite(interpolant_.coefficients)) return false;
  interpolated_ = true;
  next_ = state.z;
  CutAtSwitch();
  return stride_.cut && !stride_.crossed.empty();
}

void Strider::Cut() {
  if (!support_) return CutAtSwitch();
  interpolant();
  support_->Amend(next_.data(), interpolant_);
  const Step& step = stride_.step;
  const bool locate =
      run_.method.adaptive ||
      (!modes_.suspended() && run_.state.cuts * run_.system->contact->pairs <= kMostImpactWork);
  CutAtSwitch(locate
                  ? support_->FirstImpact(
                        {step.t, step.h, interpolant_.degree, interpolant_.coefficients.data()}, 1)
                  : std::nullopt);
}

void Strider::CutAtSwitch(std::optional<double> impact) {
  if (modes_.moving().empty() && !impact) return;
  Stride& s = stride_;
  const Interpolant& polynomial = interpolant();
  const Path path{s.step.t, s.step.h, polynomial.degree, polynomial.coefficients.data()};
  // A crossing within rounding of the step's end, on either side, is at the end.
  const double blur = std::min(run_.settings.timeline.Rounding(s.end) / std::abs(s.step.h), 0.01);
  Crossing crossing{.x = impact.value_or(1 + blur)};
  if (!modes_.moving().empty())
    crossing = rig().locator->Find(path, 0, crossing.x, modes_.moving(), SwitchRanges());
  s.cut = crossing.x < 1 - blur;
  if (s.cut) s.crossed.clear();
  s.crossed.insert(s.crossed.begin(), crossing.switches.begin(), crossing.switches.end());
  if (!s.cut) return;
  s.completes_step = run_.method.adaptive;
  s.end = s.shown = s.step.t + crossing.x * s.step.h;
  polynomial.Evaluate(crossing.x, {next_.data(), static_cast<size_t>(run_.system->states)});
  normalize_(next_.data());
}

const Interpolant& Strider::interpolant() {
  if (!std::exchange(interpolated_, true)) {
    rig().stepper->Interpolate(stride_.step, run_.state.z.data(), next_.data(), interpolant_);
  }
  return interpolant_;
}

std::span<const double> Strider::StateAt(double time) {
  between_.resize(run_.system->states);
  interpolant().Evaluate((time - stride_.step.t) / stride_.step.h, between_);
  normalize_(between_.data());
  return between_;
}

void Strider::Commit() {
  RunState& state = run_.state;
  state.z.swap(next_);
  state.t = stride_.end;
  state.now = stride_.shown;
  const bool held_changed = support_ && support_->Commit();
  state.primed = !stride_.cut && !held_changed;
  ++state.accepted;
  if (!stride_.completes_step) return;
  ++state.grid;
  if (substeps_ == 1 || std::fmod(state.grid, substeps_) == 0) ++state.steps;
  if (std::exchange(state.retries, 0) > 0) {
    run_.WarnOnce("retried", absl::StrFormat(
                                 "a step before t = %.9g left the model's domain, and was taken in "
                                 "shorter parts; dt is too long there",
                                 state.now));
  }
}

}  // namespace hooke
