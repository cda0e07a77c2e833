// Lets friction in a plane, -μ·v/|v|, come to rest under an adaptive method.
//
// At v = 0 the direction has no value, and the motion sticks: the force takes whatever value within
// its limit holds v at 0. That is the limit of -μ·v/sqrt(|v|² + ε²) as ε tends to 0. This keeps
// each ε a little above what the tolerance can resolve, so that a stiff method finds the holding
// force, and the creep that is left is of the size of the tolerance.
#pragma once

#include <optional>

#include "core/integrate/run/tolerance.h"

namespace hooke {

class FrictionSmoothing {
 public:
  FrictionSmoothing(Run& run, Tolerance& tolerance);
  void Persist(Archive& archive) { archive(due_, last_time_, slid_, crept_); }

  bool active() const { return norms_.has_value(); }
  // Before a step: chooses the widths anew, at the start, after a discontinuity and after a step
  // that needed several tries.
  void Update();
  // Adds up how far each norm has carried the motion. Fails once its creep is no longer negligible.
  absl::Status CheckCreep();
  void AfterRejection() { due_ = true; }

 private:
  std::vector<double> NormsAt(const std::vector<double>& state,
                              const std::vector<double>& parameters);

  Run& run_;
  Tolerance& tolerance_;
  std::optional<Evaluator> norms_;
  MovingEvaluator rates_;
  bool due_ = true;
  double last_time_ = 0;
  std::vector<double> slid_, crept_;
};

}  // namespace hooke
