#include "core/optimize/optimizers/descent.h"

#include <algorithm>
#include <cmath>

#include "core/base/numbers.h"

namespace hooke {
namespace {

constexpr double kMeanDecay = 0.9;
constexpr double kSquareDecay = 0.999;
// Adam's epsilon, but as a share of the steepest slope, so that the cost's unit does not matter.
constexpr double kNegligibleSlope = 1e-8;
// Without a rate: the first step, in units.
constexpr double kFirstStep = 0.1;
// Adam swings past an optimum and back in about this many iterations.
constexpr int64_t kSwing = 25;
constexpr int64_t kIterationsInAStall = 5;

}  // namespace

Descent::Descent(SearchTask task, Rule rule, std::optional<double> rate)
    : GradientOptimizer(std::move(task)),
      rule_(rule),
      adapts_(!rate),
      rate_(rate.value_or(kFirstStep)),
      mean_(wanted_.size()),
      mean_square_(wanted_.size()) {}

void Descent::Persist(Archive& archive) {
  GradientOptimizer::Persist(archive);
  archive(rate_, here_, value_here_, mean_, mean_square_, mean_weight_, square_weight_,
          since_better_, since_change_);
}

void Descent::Supply(Evaluated evaluation) {
  const bool first = !best_;
  const double value = evaluation.value;
  const std::vector<double> gradient = evaluation.gradient;
  const bool better = first || value < best_->value;
  Note(std::move(evaluation));
  if (done()) return;
  if (adapts_ && rule_ == Rule::kPlain) {
    if (!better) return StepBack(/*failed=*/false);
    double steepest = 0;
    for (size_t k = 0; k < units_.size(); ++k)
      steepest = std::max(steepest, std::abs(gradient[k]) * units_[k]);
    rate_ *= first ? 1 / steepest : 2;
  }
  if (!first) {
    ++iterations_;
    const bool changed = std::max(std::abs(value - value_here_), value - best_->value) >
                         1e-3 * task_.accuracy * std::abs(value);
    since_change_ = changed ? 0 : since_change_ + 1;
    since_better_ = better ? 0 : since_better_ + 1;
    if (adapts_ && since_better_ > 0 && since_better_ % kSwing == 0) rate_ /= 2;
    if (TestConvergence(since_change_ >= kIterationsInAStall) || StopIfSpent()) return;
  }
  here_ = wanted_;
  value_here_ = value;
  Step(gradient);
}

void Descent::Step(const std::vector<double>& gradient) {
  std::vector<double> point = here_;
  if (rule_ == Rule::kPlain) {
    for (size_t k = 0; k < point.size(); ++k)
      point[k] -= rate_ * gradient[k] * (adapts_ ? units_[k] : 1) * (adapts_ ? units_[k] : 1);
    return Want(std::move(point));
  }
  mean_weight_ += (1 - kMeanDecay) * (1 - mean_weight_);
  square_weight_ += (1 - kSquareDecay) * (1 - square_weight_);
  double steepest = 0;
  for (size_t k = 0; k < point.size(); ++k) {
    mean_[k] += (1 - kMeanDecay) * (gradient[k] - mean_[k]);
    mean_square_[k] += (1 - kSquareDecay) * (gradient[k] * gradient[k] - mean_square_[k]);
    steepest = std::max(steepest, std::sqrt(mean_square_[k] / square_weight_) * units_[k]);
  }
  for (size_t k = 0; k < point.size(); ++k) {
    const double usual =
        std::sqrt(mean_square_[k] / square_weight_) + kNegligibleSlope * steepest / units_[k];
    if (usual > 0)
      point[k] -= rate_ * (adapts_ ? SizeOf(k, here_) : 1) * mean_[k] / mean_weight_ / usual;
  }
  Want(std::move(point));
}

void Descent::StepBack(bool failed) {
  if (!best_) return StopStuck(failed);
  if (Distance(here_, wanted_) < 4 * kEpsilon) {
    if (!TestConvergence(/*stalled=*/true)) StopStuck(failed);
    return;
  }
  if (adapts_) rate_ /= 2;
  for (size_t k = 0; k < here_.size(); ++k) wanted_[k] = here_[k] + (wanted_[k] - here_[k]) / 2;
}

}  // namespace hooke
