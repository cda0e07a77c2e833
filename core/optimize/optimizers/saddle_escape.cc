#include "core/optimize/optimizers/saddle_escape.h"

#include <array>
#include <cmath>
#include <utility>

namespace hooke {
namespace {

// As shares of each variable's size.
constexpr std::array<double, 4> kProbeSteps = {0.03, -0.03, 0.5, -0.5};

}  // namespace

void SaddleEscape::Persist(Archive& archive) {
  RestartingOptimizer::Persist(archive);
  archive(probes_);
}

void SaddleEscape::Supply(Evaluated evaluation) {
  if (descent_->done() &&
      evaluation.value < best_->value - 10 * task_.accuracy * std::abs(best_->value)) {
    probes_ = kProbeSteps.size();
    StartDescent(evaluation.point, IterationsLeft(), task_.accuracy);
  }
  if (!descent_->done()) descent_->Supply(std::move(evaluation));
  Review();
}

void SaddleEscape::SupplyFailure() {
  if (!descent_->done()) descent_->SupplyFailure();
  Review();
}

void SaddleEscape::Review() {
  CountIterations();
  best_ = descent_->best();
  if (!descent_->done()) return;
  while (descent_->converged() && IterationsLeft() > 0 && probes_ < kProbeSteps.size()) {
    Want(NextProbe());
    if (wanted_ != best_->point) return;
  }
  Stop(descent_->converged(), descent_->stop_reason());
}

std::vector<double> SaddleEscape::NextProbe() {
  const double step = kProbeSteps.at(probes_++);
  std::vector<double> point = best_->point;
  for (size_t k = 0; k < point.size(); ++k) {
    if (point[k] != task_.start[k] || best_->gradient[k] != 0) continue;
    // Unequal steps also leave a line of symmetry, such as a = b.
    point[k] += step * SizeOf(k, point) * (0.5 + Random(0, static_cast<int64_t>(k)));
  }
  return point;
}

}  // namespace hooke
