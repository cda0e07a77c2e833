// Keeps the highest value so far of each of Definition::peaks, with its derivatives.
//
// At a smooth peak, or one at a fixed time, they are those of the value at that time. At a peak on
// an instant that moves, such as a cutoff, they follow the instant.
#pragma once

#include <vector>

#include "core/integrate/run/run.h"

namespace hooke {

class Strider;

class PeakKeeper {
 public:
  explicit PeakKeeper(Run& run);

  bool active() const { return values_.has_value(); }

  // Looks at the present state.
  void Look(bool wins_tie = true);
  // Looks between the ends of a stride that is not yet committed.
  void LookWithin(Strider& strider);

 private:
  // Whether `values` has a new highest value of peak k, which is then kept.
  bool Keep(size_t k, const std::vector<double>& values, bool wins_tie);

  Run& run_;
  std::optional<MovingEvaluator> values_;
  std::vector<double> fractions_;  // Of a stride, at which it is sampled.
  std::vector<double> samples_;
};

}  // namespace hooke
