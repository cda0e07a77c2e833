// Looks for steps whose numbers are finite, and may pass the error control, but cannot be right.
#pragma once

#include <optional>
#include <vector>

#include "core/integrate/schemes/spectrum.h"
#include "core/integrate/switches/modes.h"

namespace hooke {

class StepAudit {
 public:
  StepAudit(Run& run, const ModeKeeper& modes);

  // Whether a divisor has another sign in `next`, at time `end`, than it has now.
  bool DivisorChangesSign(double end, const double* next) {
    return !ChangedDivisors(end, next).empty();
  }

  // The same for any of the states before the steps of `range`, which `path` holds in turn.
  bool DivisorChangesSign(const StepRange& range, std::span<const double> path);
  bool has_divisors() const { return !poles_.empty(); }
  // Whether a divisor can be 0 for any state and time, at the present parameters.
  bool DivisorsMayVanish();

  struct Pole {
    int64_t divisor = 0;
    double fraction = 0;  // Of the way to `next`.
  };
  // Where such a divisor makes the rates infinite. That of sin(x)/x does not.
  std::optional<Pole> FindPole(double end, const double* next);

  // For a fixed step. Fails if the step to `next` jumps over a place where the rates are infinite.
  // Warns if an implicit step has run against a growing mode, which it turns into a decaying one.
  absl::Status Check(double end, const double* next);

 private:
  Point At(double time, const double* state) const {
    return {time, state, run_.state().parameters.data(), run_.literal_modes.data()};
  }
  std::vector<int64_t> ChangedDivisors(double end, const double* next);
  std::optional<double> InfiniteAt(int64_t divisor, double end, const double* next);
  void CheckGrowth(const double* next);

  Run& run_;
  const ModeKeeper& modes_;
  std::vector<int64_t> poles_;
  std::vector<double> before_;
  Evaluator surfaces_, rounding_scale_;
  MovingEvaluator rates_;
  std::optional<LazyMachine> bounds_;
  int64_t last_pole_ = -1;  // The divisor that was last found to make the rates infinite.
  int64_t suspicions_ = 0;
};

}  // namespace hooke
