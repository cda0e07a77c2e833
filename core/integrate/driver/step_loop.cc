#include "core/integrate/driver/step_loop.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "core/integrate/checks/diagnosis.h"
#include "core/integrate/schemes/multirate.h"

namespace hooke {

absl::Status StepLoop::Attempt(const StepLimits& limits) {
  if (contact_) contact_->Begin();
  clear_of_pulses_ = 0;
  if (LeaveSingularity(limits)) return absl::OkStatus();
  for (StepLimits within = limits;; ++rejections_) {
    if (run_.method.adaptive && controller_.HasUnderflowed())
      return CoastToSwitchOr(Underflow(), limits);
    Plan(within);
    Trial trial = RunMethod();
    SolveRestingContact(trial);
    if (!IsAccurate(trial)) {
      if (!pending_.finite() && ReachExtinction(limits)) return absl::OkStatus();
      absl::Status hopeless = RejectInaccurate(trial, within);
      if (!hopeless.ok()) return halvings_ > 1 ? CoastToSwitchOr(hopeless, limits) : hopeless;
      continue;
    }
    TruncateAtEvent();
    if (!RejectUnsound(within)) return Accept(trial);
  }
}

StepLoop::StepLoop(Run& run, ModeKeeper& modes, Tolerance& tolerance, const Watchdog& watchdog,
                   const ChatterGuard& chatter)
    : run_(run),
      modes_(modes),
      tolerance_(tolerance),
      watchdog_(watchdog),
      chatter_(chatter),
      controller_(run),
      rates_(RatesEvaluator(run)),
      surface_rates_(SurfaceRatesEvaluator(run)),
      surfaces_(run.system, "surfaces", run.system->surfaces),
      audit_(run, modes),
      pulses_(run),
      smoothing_(run, tolerance),
      substeps_(run.method.adaptive ? 1 : static_cast<double>(run.system->substeps.count)),
      pending_(run) {
  if (run.system->step_size) step_size_.emplace(run.system, "step size", *run.system->step_size);
  run.Discontinuity().z.resize(run.system->states + solver().stepper->memory_size());
  pending_.next.resize(run.state().z.size());
  for (const std::span<const int64_t> switches : {modes.moving(), modes.observed()}) {
    for (const int64_t k : switches) {
      if (modes.BlockOf(k).holds_on_boundary && modes.BlockOf(k).reads_state)
        inclusive_.push_back(k);
    }
  }
  std::vector<ContactBody> bodies = ContactBodiesOf(run, !solver().stepper->SolvesContact());
  if (!bodies.empty()) contact_.emplace(run, std::move(bodies));
}

void StepLoop::Persist(Archive& archive) {
  archive(controller_, smoothing_, halvings_);
  if (contact_) archive(contact_->contacts());
}

StepLoop::Solver StepLoop::NewSolver() const {
  return {NewStepper(run_.method, run_.Moving(), run_.settings.rtol),
          std::make_unique<Locator>(run_.Moving(), run_.Moving()->watch, "switches")};
}

double StepLoop::WithinRun(double time) const {
  const Timeline& timeline = run_.settings.timeline;
  const std::optional<double>& until = run_.settings.until;
  return until && timeline.Before(run_.state().t, *until) ? timeline.Earlier(time, *until) : time;
}

Work StepLoop::TakeWork() {
  Work work;
  for (Solver& each : solvers_) {
    if (each.stepper) work += each.stepper->TakeWork();
  }
  return work;
}

absl::Status StepLoop::ChooseFixedStep() {
  RunState& state = run_.Continuation();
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

absl::Status StepLoop::Prepare() {
  const RunState& state = run_.state();
  HOOKE_RETURN_IF_ERROR(tolerance_.Update());
  HOOKE_RETURN_IF_ERROR(smoothing_.CheckCreep());
  smoothing_.Update();
  if (run_.method.adaptive) {
    if (state.h == 0) controller_.ChooseFirst(rates_(run_.Here()), tolerance_);
  } else if (run_.system->step_size_reads_state ? std::fmod(state.grid, substeps_) == 0
                                                : !run_.memory_valid()) {
    HOOKE_RETURN_IF_ERROR(ChooseFixedStep());
  }
  if (run_.memory_valid()) return absl::OkStatus();
  solver().stepper->Start(StepOf(0, state.t), run_.Continuation().z.data());
  run_.MarkMemoryValid();
  return absl::OkStatus();
}

double StepLoop::LongestStep() const {
  return std::max(std::abs(run_.state().h), CoastingDistance());
}

void StepLoop::Plan(const StepLimits& limits) {
  const RunState& state = run_.state();
  if (!run_.method.adaptive) return PlanToward(GridTime(state.grid + 1), limits);
  const double h = controller_.Next();
  PlanToward(state.t + h, limits);
  // A fast transient late in a run may need steps too short for the time to register.
  if (std::abs(h) < run_.settings.timeline.Rounding(state.t) && pending_.end == state.t + h)
    pending_.step.h = h;
}

void StepLoop::PlanToward(double target, const StepLimits& limits) {
  const RunState& state = run_.state();
  const Timeline& timeline = run_.settings.timeline;
  const auto [stop, next_event] = limits;
  if (!modes_.timed().empty())
    modes_.LookAhead(*solver().locator, timeline.Earlier(target, stop), WithinRun(next_event));
  const auto [clear_until, next_switch] = modes_.lookahead();
  double limit = timeline.Same(stop, next_event) ? stop : timeline.Earlier(stop, next_event);
  if (next_switch >= 0 && timeline.Before(clear_until, limit)) limit = clear_until;
  PendingStep& s = pending_;
  s.crossed.clear();
  s.truncated = false;
  s.shortened = timeline.Before(limit, target);
  s.shown = timeline.Before(target, limit) ? target : limit;
  s.end = s.shortened || run_.method.adaptive ? s.shown : target;
  s.completes_step = run_.method.adaptive || !s.shortened;
  if (next_switch >= 0 && !timeline.Before(s.shown, clear_until)) s.crossed.push_back(next_switch);
  // A whole fixed step is exactly dt long, so that it is the same wherever it falls.
  const bool whole = !run_.method.adaptive && !s.shortened && state.t == GridTime(state.grid);
  const bool last = run_.settings.until && timeline.Same(s.end, *run_.settings.until);
  s.step = StepOf(whole ? state.h : s.end - state.t, last ? *run_.settings.until : s.end);
  if (substeps_ == 1) return;
  s.step.substep = state.h;
  s.step.horizon = WithinRun(GridTime((std::floor(state.grid / substeps_) + 1) * substeps_));
}

Trial StepLoop::RunMethod() {
  Stepper& stepper = *solver().stepper;
  double* z = run_.Continuation().z.data();
  pending_.step.atols = tolerance_.ForStep(pending_.step.h);
  const Trial trial = pending_.Try(stepper, z);
  if (trial.inexact) WarnOfInexactSolve(run_);
  if ((pending_.finite() && trial.converged) || run_.state().modes.empty()) return trial;
  // A frozen branch may have no value past its switch, as sqrt(abs(x)) has none. As written it
  // does.
  pending_.step.modes = run_.literal_modes.data();
  stepper.Start(pending_.step, z);
  return pending_.Try(stepper, z);
}

void StepLoop::SolveRestingContact(Trial& trial) {
  if (!contact_ || !IsAccurate(trial)) return;
  const double squared_error = contact_->Solve(pending_.step, pending_.next.data());
  // It grows only as h does, which the usual rule for the next step would underrate.
  trial.squared_error = std::max(
      trial.squared_error, std::min(std::pow(squared_error, 0.75 * trial.error_order), 1e100));
}

absl::Status StepLoop::Accept(const Trial& trial) {
  if (!run_.method.adaptive) return audit_.Check(pending_.end, pending_.next.data());
  controller_.Accept(trial, pending_);
  tolerance_.AfterAcceptance(trial.implicit);
  return absl::OkStatus();
}

void StepLoop::MoveOn(double time, int64_t accepted, int64_t whole) {
  RunState& state = run_.Continuation();
  state.z.swap(pending_.next);
  state.t = state.now = time;
  state.accepted += accepted;
  const auto count = static_cast<double>(whole);
  state.steps += substeps_ == 1
                     ? whole
                     : static_cast<int64_t>((std::fmod(state.grid, substeps_) + count) / substeps_);
  state.grid += count;
}

void StepLoop::Commit() {
  MoveOn(pending_.end, 1, pending_.completes_step ? 1 : 0);
  (pending_.truncated ? run_.Discontinuity() : run_.Continuation()).now = pending_.shown;
  if (contact_) contact_->Commit();
  if (pending_.completes_step && std::exchange(halvings_, 0) > 0) {
    run_.WarnOnce("retried", absl::StrFormat(
                                 "a step before t = %.9g left the model's domain, and was taken in "
                                 "shorter parts; dt is too long there",
                                 run_.state().now));
  }
}

void StepLoop::AfterChange(bool truncated) {
  halvings_ = 0;
  if (run_.method.adaptive) controller_.AfterChange(truncated);
}

}  // namespace hooke
