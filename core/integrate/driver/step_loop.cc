#include "core/integrate/driver/step_loop.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "core/integrate/checks/diagnosis.h"
#include "core/integrate/driver/step_control.h"
#include "core/integrate/run/tolerance.h"
#include "core/integrate/schemes/multirate.h"

namespace hooke {
namespace {

// Switches that read only time are looked for this many steps ahead, in at most this many scans.
constexpr double kStepsScanned = 1024;
constexpr int kMostScans = 1000;

}  // namespace

Strider::Strider(Run& run, ModeKeeper& modes, Watchdog& watchdog)
    : run_(run),
      modes_(modes),
      watchdog_(watchdog),
      rates_(RatesEvaluator(run)),
      surface_rates_(SurfaceRatesEvaluator(run)),
      surfaces_(run.system, "surfaces", run.system->surfaces),
      normalize_(run),
      audit_(run, modes),
      substeps_(run.method.adaptive ? 1 : static_cast<double>(run.system->substeps.count)) {
  if (run.system->step_size) step_size_.emplace(run.system, "step size", *run.system->step_size);
  run.state.z.resize(run.system->states + rig().stepper->memory_size());
  next_.resize(run.state.z.size());
  PrepareTolerance(run);
  for (const int64_t k : modes.moving()) {
    if (modes.BlockOf(k).holds_on_boundary) inclusive_.push_back(k);
  }
  if (std::vector<Mover> movers = MoversOf(run, !rig().stepper->SolvesContact()); !movers.empty())
    support_.emplace(run, std::move(movers));
}

Strider::Rig Strider::NewRig() const {
  return {NewStepper(run_.method, run_.Moving(), run_.settings.rtol),
          std::make_unique<Locator>(run_.Moving(), run_.Moving()->watch, "switches")};
}

double Strider::WithinRun(double time) const {
  const Timeline& timeline = run_.settings.timeline;
  const std::optional<double>& until = run_.settings.until;
  return until && timeline.Before(run_.state.t, *until) ? timeline.Earlier(time, *until) : time;
}

Work Strider::TakeWork() {
  Work work;
  for (Rig& each : rigs_) {
    if (each.stepper) work += each.stepper->TakeWork();
  }
  return work;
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
  rig().stepper->Start(StepOf(0, state.t), state.z.data());
  state.primed = true;
  return absl::OkStatus();
}

void Strider::ScanTime(double target, double next_event) {
  if (modes_.timed().empty()) return;
  RunState& state = run_.state;
  const Timeline& timeline = run_.settings.timeline;
  const double direction = timeline.direction;
  const Path path{.scale = direction, .coefficients = state.z.data()};
  for (int scan = 0;
       scan < kMostScans && state.switch_ahead < 0 && !timeline.Before(target, state.clear_until);
       ++scan) {
    const double horizon =
        WithinRun(timeline.Earlier(state.clear_until + kStepsScanned * state.h, next_event));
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
  s.step = StepOf(whole ? state.h : s.end - state.t, last ? *run_.settings.until : s.end);
  if (substeps_ == 1) return;
  s.step.substep = state.h;
  s.step.horizon = WithinRun(GridTime((std::floor(state.grid / substeps_) + 1) * substeps_));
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

absl::Status Strider::Take(double stop, double next_event) {
  HOOKE_RETURN_IF_ERROR(Prime());
  if (support_) support_->Begin();
  return run_.method.adaptive ? TakeAdaptive(stop, next_event) : TakeFixed(stop, next_event);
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

void Strider::MoveOn(double time, int64_t accepted, int64_t whole) {
  RunState& state = run_.state;
  state.z.swap(next_);
  state.t = state.now = time;
  state.accepted += accepted;
  const auto count = static_cast<double>(whole);
  state.steps += substeps_ == 1
                     ? whole
                     : static_cast<int64_t>((std::fmod(state.grid, substeps_) + count) / substeps_);
  state.grid += count;
}

void Strider::Commit() {
  RunState& state = run_.state;
  MoveOn(stride_.end, 1, stride_.completes_step ? 1 : 0);
  state.now = stride_.shown;
  const bool held_changed = support_ && support_->Commit();
  state.primed = !stride_.cut && !held_changed;
  if (stride_.completes_step && std::exchange(state.retries, 0) > 0) {
    run_.WarnOnce("retried", absl::StrFormat(
                                 "a step before t = %.9g left the model's domain, and was taken in "
                                 "shorter parts; dt is too long there",
                                 state.now));
  }
}

}  // namespace hooke
