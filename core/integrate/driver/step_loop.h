// The step loop: plans a step, tries it until it is good, and truncates it at the first event.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/integrate/checks/chattering.h"
#include "core/integrate/checks/pulse_guard.h"
#include "core/integrate/checks/step_audit.h"
#include "core/integrate/checks/watchdog.h"
#include "core/integrate/contact/resting_contact.h"
#include "core/integrate/driver/step_size_controller.h"
#include "core/integrate/run/friction_smoothing.h"
#include "core/integrate/run/pending_step.h"
#include "core/integrate/run/tolerance.h"
#include "core/integrate/switches/modes.h"

namespace hooke {

// The instants that a step may not pass.
struct StepLimits {
  double stop = 0;
  double next_event = 0;
};

class StepLoop {
 public:
  StepLoop(Run& run, ModeKeeper& modes, Tolerance& tolerance, const Watchdog& watchdog,
           const ChatterGuard& chatter);
  void Persist(Archive& archive);

  // Chooses the step size, and starts the method afresh after a discontinuity. A second call
  // changes nothing.
  absl::Status Prepare();
  // The checks of Prepare, for the state that a run ends with.
  absl::Status CheckLastState() {
    const absl::Status status = tolerance_.Update();
    return status.ok() ? smoothing_.CheckCreep() : status;
  }
  // After Prepare: a bound on the length of the next step.
  double LongestStep() const;
  // After Prepare: takes a step, which is then pending. The run stays where it is.
  absl::Status Attempt(const StepLimits& limits);
  PendingStep& pending() { return pending_; }
  // The first crossing of an observed switch in the pending step between two times. Its `x` is a
  // time too.
  Crossing FindObserved(double from, double to);
  // Makes the pending step's end the run's state.
  void Commit();

  // Takes and commits up to `most` whole steps that end before the limits, if there is a faster way
  // to than one by one, with the same bits. Returns whether it took any.
  absl::StatusOr<bool> TakeBatch(const StepLimits& limits, int64_t most);

  // After a change from outside, which may have `truncated` a step.
  void AfterChange(bool truncated);

  // Null unless there is contact that the method leaves to the driver.
  RestingContact* resting_contact() { return contact_ ? &*contact_ : nullptr; }

  Work TakeWork();
  int64_t rejections() const { return rejections_; }

 private:
  // What steps the plain system, or the sliding one.
  struct Solver {
    std::unique_ptr<Stepper> stepper;
    std::unique_ptr<Locator> locator;
  };

  Solver& solver() {
    Solver& solver = solvers_[run_.sliding ? 1 : 0];
    if (!solver.stepper) solver = NewSolver();
    return solver;
  }
  Solver NewSolver() const;
  Step StepOf(double h, double end) const {
    const RunState& state = run_.state();
    return {.t = state.t,
            .h = h,
            .end = end,
            .rtol = run_.settings.rtol,
            .atol = tolerance_.Absolute(),
            .parameters = state.parameters.data(),
            .modes = state.modes.data()};
  }
  // `time`, or the end of the run if that lies ahead and comes first.
  double WithinRun(double time) const;
  double GridTime(double index) const {
    return std::fma(index, run_.state().h, run_.state().anchor);
  }

  // step_loop.cc: the stages of a try.
  absl::Status ChooseFixedStep();
  void Plan(const StepLimits& limits);
  void PlanToward(double target, const StepLimits& limits);
  Trial RunMethod();
  void SolveRestingContact(Trial& trial);
  bool IsAccurate(const Trial& trial) const {
    return trial.converged && pending_.finite() &&
           (!run_.method.adaptive || trial.squared_error <= 1);
  }
  absl::Status Accept(const Trial& trial);
  // Makes the pending `next` the state at `time`, after these accepted steps, of which `whole`
  // reach the grid.
  void MoveOn(double time, int64_t accepted, int64_t whole);

  // step_truncation.cc
  void TruncateAtEvent();
  void TruncateAtSwitchOr(std::optional<double> impact);
  void NoteBoundariesReached();
  Path InterpolatedPath();

  // step_retries.cc: each of the first two prepares a shorter try, if there is to be one.
  absl::Status RejectInaccurate(const Trial& trial, StepLimits& limits);
  bool RejectUnsound(StepLimits& limits);
  bool RejectForOvershoot();
  bool RejectForPulse();
  // Whether a state has changed its sign by an error alone, where its rate does not let it.
  bool CrossesInvariantSign();
  // Fails with `failure`, unless a switch lies so close ahead that a straight line can reach it.
  absl::Status CoastToSwitchOr(absl::Status failure, const StepLimits& limits);
  absl::Status Underflow();
  // Whether a condition is crossed one way on the interpolant, where the rates head the other way.
  bool CrossesAgainstMotion();
  double CoastingDistance() const;

  // singularities.cc
  // Takes a state that runs out in a finite time, at the edge of its domain, the rest of the way to
  // 0, if that is about as far as the time's rounding.
  bool ReachExtinction(const StepLimits& limits);
  // Takes a very short step from a state at which a rate has no value, if the
  // solution leaves it smoothly.
  bool LeaveSingularity(const StepLimits& limits);

  // batched_steps.cc
  absl::StatusOr<bool> TakeAdaptiveBatch(double limit, int64_t most);
  bool TakeFixedBatch(double limit, int64_t most);

  Run& run_;
  ModeKeeper& modes_;
  Tolerance& tolerance_;
  const Watchdog& watchdog_;
  const ChatterGuard& chatter_;
  StepSizeController controller_;
  std::array<Solver, 2> solvers_;
  MovingEvaluator rates_, surface_rates_;
  Evaluator surfaces_;
  // The moving switches of conditions that hold on their surfaces.
  std::vector<int64_t> inclusive_;
  StepAudit audit_;
  PulseGuard pulses_;
  FrictionSmoothing smoothing_;
  std::optional<RestingContact> contact_;
  const double substeps_;  // In each of the scene's steps.
  std::optional<Evaluator> step_size_;
  PendingStep pending_;
  std::vector<double> path_;  // `z` before each step of a batch.
  // The length up to which the present step is known to pass no pulse.
  double clear_of_pulses_ = 0;
  int64_t halvings_ = 0;  // Of the present fixed step, for leaving the model's domain.
  int64_t rejections_ = 0;
  int64_t unbatched_until_ = 0;  // No batch is tried before this many accepted steps.
};

}  // namespace hooke
