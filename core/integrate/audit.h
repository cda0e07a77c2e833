// Looks for fixed steps whose numbers are finite but cannot be right. An adaptive method's error
// control does this job for it.
#pragma once

#include <vector>

#include "core/integrate/modes.h"
#include "core/integrate/spectrum.h"

namespace hooke {

class StepAudit {
 public:
  StepAudit(Run& run, const ModeKeeper& modes);

  // Whether a divisor has another sign in `next`, at time `end`, than it has now.
  bool CrossesPole(double end, const double* next) { return FirstCrossedPole(end, next) >= 0; }

  // Fails if the step to `next` jumps over a place where the rates are infinite. Warns if an
  // implicit step has run against a growing mode, which it turns into a decaying one.
  absl::Status Check(double end, const double* next);

 private:
  Point At(double time, const double* state) const {
    return {time, state, run_.state.parameters.data(), run_.literal_modes.data()};
  }
  int64_t FirstCrossedPole(double end, const double* next);
  bool IsInfiniteAt(int64_t pole, double end, const double* next);
  void CheckGrowth(const double* next);

  Run& run_;
  const ModeKeeper& modes_;
  std::vector<int64_t> poles_;
  std::vector<double> before_;
  Evaluator surfaces_;
  MovingEvaluator rates_;
  int64_t suspicions_ = 0;
};

}  // namespace hooke
