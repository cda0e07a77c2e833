// Takes one step: chooses where it ends, tries it until it is good, and cuts it at the first
// switch.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/integrate/checks/step_audit.h"
#include "core/integrate/checks/watchdog.h"
#include "core/integrate/contact/resting_contact.h"
#include "core/integrate/events/locator.h"
#include "core/integrate/events/modes.h"

namespace hooke {

// A step that has been taken but is not yet the run's state.
struct Stride {
  Step step;
  double end = 0;               // Where the next step starts.
  double shown = 0;             // The same instant as it is reported.
  bool completes_step = false;  // Whether it ends on a fixed step's grid, or is adaptive.
  bool cut = false;             // Whether it ends inside `step`, on the interpolant.
  bool shortened = false;
  bool implicit = false;         // As in Trial.
  std::vector<int64_t> crossed;  // The switches that leave their ranges at its end.
};

class Strider {
 public:
  Strider(Run& run, ModeKeeper& modes, Watchdog& watchdog);

  // Where the next step would end if nothing shortened it.
  absl::StatusOr<double> NaturalEnd(double next_event);

  // Takes a step that ends no later than `stop` or `next_event`. The run's state stays as it was.
  absl::Status Take(double stop, double next_event);
  const Stride& stride() const { return stride_; }
  // The state at a time within the stride.
  std::span<const double> StateAt(double time);
  const Interpolant& interpolant();
  // `z` at the stride's end.
  const std::vector<double>& next() const { return next_; }
  const Stepper& stepper() { return *rig().stepper; }
  // Makes the stride's end the run's state.
  void Commit();

  // Takes and commits up to `most` whole steps that end before `stop` and `next_event`, if there is
  // a faster way to than one by one, with the same bits. Returns whether it took any.
  bool Sprint(double stop, double next_event, int64_t most);

  // Null unless there is contact that the method leaves to the driver.
  const Support* support() const { return support_ ? &*support_ : nullptr; }

  Work TakeWork();
  int64_t rejections() const { return rejections_; }

 private:
  // What steps the plain system, or the sliding one.
  struct Rig {
    std::unique_ptr<Stepper> stepper;
    std::unique_ptr<Locator> locator;
  };

  Rig& rig() {
    Rig& rig = rigs_[run_.sliding ? 1 : 0];
    if (!rig.stepper) rig = NewRig();
    return rig;
  }
  Rig NewRig() const;
  Step StepOf(double h, double end) const {
    const RunState& state = run_.state;
    return {.t = state.t,
            .h = h,
            .end = end,
            .rtol = run_.settings.rtol,
            .atol = run_.settings.atol,
            .parameters = state.parameters.data(),
            .modes = state.modes.data()};
  }
  // `time`, or the end of the run if that lies ahead and comes first.
  double WithinRun(double time) const;
  double GridTime(double index) const { return std::fma(index, run_.state.h, run_.state.anchor); }
  absl::Status Prime();
  absl::Status ChooseFixedStep();
  void ScanTime(double target, double next_event);
  void Plan(double target, double stop, double next_event);
  Trial Try();
  absl::Status TakeFixed(double stop, double next_event);
  absl::Status TakeAdaptive(double stop, double next_event);
  void Reject(const Trial& trial);
  bool SprintAdaptive(double limit, int64_t most);
  bool CoastToSwitch(double longest, double stop, double next_event);
  // Ends the stride at the first switch or impact.
  void Cut();
  void CutAtFirst(std::optional<double> impact = std::nullopt);
  void NoteBoundariesReached();
  // Whether a condition is crossed one way on the interpolant, where the rates head the other way.
  bool CrossesAgainstMotion();
  Path InterpolatedPath();
  // Makes `next_` the state at `time`, after these accepted steps, of which `whole` reach the grid.
  void MoveOn(double time, int64_t accepted, int64_t whole);
  Ranges SwitchRanges() const { return {run_.Here(), run_.state.bounds, run_.state.slack}; }

  Run& run_;
  ModeKeeper& modes_;
  Watchdog& watchdog_;
  std::array<Rig, 2> rigs_;
  MovingEvaluator rates_, surface_rates_;
  Evaluator surfaces_;
  // The moving switches of conditions that hold on their surfaces.
  std::vector<int64_t> inclusive_;
  Normalizer normalize_;
  StepAudit audit_;
  std::optional<Support> support_;
  const double substeps_;  // In each of the scene's steps.
  std::optional<Evaluator> step_size_;
  Stride stride_;
  std::vector<double> next_;
  std::vector<double> between_;
  bool next_finite_ = false;
  Interpolant interpolant_;
  bool interpolated_ = false;
  bool rejected_ = false;  // Whether a try of the present adaptive step has failed.
  int64_t rejections_ = 0;
  int64_t walk_until_ = 0;  // No sprint is tried before this many accepted steps.
};

}  // namespace hooke
