#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/optimize/optimizers/lbfgs.h"
#include "core/optimize/optimizers/optimizer.h"

namespace hooke {

// The optimizer `lbfgs`. It chooses the units in which L-BFGS-B works, and steps back from points
// that have no value.
class LbfgsDriver final : public GradientOptimizer {
 public:
  explicit LbfgsDriver(SearchTask task) : GradientOptimizer(std::move(task)) {}

  void Supply(Evaluated evaluation) override;
  void SupplyFailure() override;
  void Persist(Archive& archive) override;

 private:
  void GuessUnits();
  void Restart();
  void Give(double value, const std::vector<double>& gradient);
  void Continue();
  void Reconsider();

  std::optional<Lbfgs> lbfgs_;
  double value_unit_ = 1;
  double value_at_restart_ = 0;
  double value_at_iteration_ = 0;
  int64_t failures_since_restart_ = 0;
  // Other units, to try once those in use are exhausted; and how the search would then have ended.
  std::vector<double> second_units_;
  std::string first_reason_;
  bool first_converged_ = false;
  double first_value_ = 0;
};

}  // namespace hooke
