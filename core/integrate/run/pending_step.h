// A step that has been taken but is not yet the run's state.
#pragma once

#include <span>
#include <vector>

#include "core/integrate/run/run.h"

namespace hooke {

class PendingStep {
 public:
  explicit PendingStep(const Run& run) : run_(run), normalize_(run) {}

  // Has `stepper` try `step` from `z`, which is the run's, and keeps the result.
  Trial Try(Stepper& stepper, double* z);
  // Whether that result is finite.
  bool finite() const { return finite_; }
  const Stepper& stepper() const { return *stepper_; }

  // The method's dense output, which is worked out when it is first asked for.
  Interpolant& interpolant();
  bool interpolated() const { return interpolated_; }
  // Takes a straight line at these rates in place of the method's step. False if it is not finite.
  bool TakeStraightLine(std::span<const double> rates);
  // The state at a time within the step. It is valid until the next call.
  std::span<const double> StateAt(double time);
  // Ends the step on the interpolant, at this fraction of it.
  void Truncate(double fraction);

  Step step;
  double end = 0;                // Where the next step starts.
  double shown = 0;              // The same instant as it is reported.
  bool completes_step = false;   // Whether it ends on a fixed step's grid, or is adaptive.
  bool truncated = false;        // Whether it ends inside `step`, on the interpolant.
  bool shortened = false;        // Whether `step` was planned short, to end on a known instant.
  bool implicit = false;         // As in Trial.
  std::vector<int64_t> crossed;  // The switches that leave their ranges at its end.
  std::vector<double> next;      // `z` at its end.

 private:
  const Run& run_;
  Normalizer normalize_;
  Stepper* stepper_ = nullptr;
  bool finite_ = false;
  Interpolant interpolant_;
  bool interpolated_ = false;
  std::vector<double> between_;
};

}  // namespace hooke
