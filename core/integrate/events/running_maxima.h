// Keeps the highest value so far of each of Definition::running_maxima, with its derivatives.
//
// At a smooth peak, or one at a fixed time, they are those of the value at that time. At a peak on
// an instant that moves, such as a cutoff, they follow the instant.
#pragma once

#include <vector>

#include "core/integrate/run/pending_step.h"

namespace hooke {

class RunningMaxima {
 public:
  explicit RunningMaxima(Run& run);

  bool active() const { return values_.has_value(); }

  // Looks at the present state.
  void Update(bool wins_tie = true);
  // Looks between the ends of a step.
  void UpdateWithin(PendingStep& pending);

 private:
  // Whether `values` has a new highest value of peak k, which is then kept.
  bool Keep(size_t k, const std::vector<double>& values, bool wins_tie);

  Run& run_;
  std::optional<MovingEvaluator> values_;
  std::vector<double> fractions_;  // Of a step, at which it is sampled.
  std::vector<double> samples_;
};

}  // namespace hooke
