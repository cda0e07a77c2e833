// Chooses the steps of an adaptive method, and keeps them in RunState::h.
//
// With the error e of a step in units of the tolerance, and k the power of h that it follows, the
// next step is h·0.9·e^(-1/k). An explicit method adds a little of the last error, which makes that
// a PI controller, and both kinds predict a trend as Gustafsson (1994) does.
#pragma once

#include <span>

#include "core/integrate/run/pending_step.h"
#include "core/integrate/run/tolerance.h"

namespace hooke {

class StepSizeController {
 public:
  explicit StepSizeController(Run& run) : run_(run), last_change_(run.settings.timeline.start) {}
  void Persist(Archive& archive) {
    archive(last_h_, last_log_error_, underflows_, last_change_, rejected_);
  }

  // Chooses a first step, which changes the state by about a hundredth at these `rates`.
  void ChooseFirst(std::span<const double> rates, Tolerance& tolerance);
  // The step to try, within `max_dt`. Signed.
  double Next();

  // After a step that was accepted. One that was shortened to end on an instant does not hold back
  // the next.
  void Accept(const Trial& trial, const PendingStep& pending);
  // After a try of `h` that failed or was too inaccurate.
  void Reject(const Trial& trial, double h);
  // After a try that was accurate, but which only a step of `h` can get right.
  void RejectFor(double h);
  // After a change from outside, which may have `truncated` a step.
  void AfterChange(bool truncated);
  // Has the next step chosen as a first one.
  void Restart();

  // Step underflow: whether the step is about as short as the time's rounding, how many tries in a
  // row have been, and whether that has gone on for too long.
  bool NearRounding() const;
  int64_t underflows() const { return underflows_; }
  bool HasUnderflowed() const;

 private:
  double PredictedFactor(const Trial& trial, double h, double log_error) const;
  void SetStep(double h) { run_.Continuation().h = h; }

  Run& run_;
  double last_h_ = 0;
  double last_log_error_ = 0;
  int64_t underflows_ = 0;
  double last_change_;     // The time of the last change from outside.
  bool rejected_ = false;  // Whether a try of the present step has failed.
};

}  // namespace hooke
