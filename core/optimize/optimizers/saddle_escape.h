#pragma once

#include <vector>

#include "core/optimize/optimizers/restarting.h"

namespace hooke {

// A descent never moves a variable whose slope is 0 by symmetry, as that of w^2 is at w = 0, though
// the point may be a saddle or a maximum. So if one converges with such variables still at their
// start, this probes a few points beside it, and descends again from the first that is lower.
class SaddleEscape final : public RestartingOptimizer {
 public:
  SaddleEscape(SearchTask task, OptimizerFactory make_descent)
      : RestartingOptimizer(std::move(task), std::move(make_descent)) {}

  const std::vector<double>& wanted() const override {
    return descent_->done() ? wanted_ : descent_->wanted();
  }
  void Supply(Evaluated evaluation) override;
  void SupplyFailure() override;
  void Persist(Archive& archive) override;

 private:
  void Review() override;
  // The best point, with those variables moved.
  std::vector<double> NextProbe();

  size_t probes_ = 0;
};

}  // namespace hooke
