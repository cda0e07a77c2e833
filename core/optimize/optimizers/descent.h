#pragma once

#include <optional>
#include <vector>

#include "core/optimize/optimizers/optimizer.h"

namespace hooke {

// The optimizers `gradient_descent` and `adam` (Kingma and Ba, 2015, with their constants). Each
// iteration is one step, which is halved until it lands on a point that has a value.
//
// With gradient g, the first steps by -rate g, and Adam by -rate m / sqrt(v), where m and v are
// decaying means of g and of its square.
//
// A given rate is used as it is. Without one, steps are in the variables' own units: gradient
// descent halves them until the value falls, and Adam whenever it has stopped falling.
class Descent final : public GradientOptimizer {
 public:
  enum class Rule : uint8_t { kPlain, kAdam };

  Descent(SearchTask task, Rule rule, std::optional<double> rate);

  void Supply(Evaluated evaluation) override;
  void SupplyFailure() override { StepBack(/*failed=*/true); }
  void Persist(Archive& archive) override;

 private:
  void Step(const std::vector<double>& gradient);
  void StepBack(bool failed);

  const Rule rule_;
  const bool adapts_;
  double rate_;
  std::vector<double> here_;  // Where the step to wanted() started.
  double value_here_ = 0;
  std::vector<double> mean_, mean_square_;  // Of the gradient.
  double mean_weight_ = 0;                  // What those would be for a gradient of 1.
  double square_weight_ = 0;
  int64_t since_better_ = 0;  // Iterations.
  int64_t since_change_ = 0;
};

}  // namespace hooke
