#pragma once

#include <vector>

#include "core/optimize/optimizers/optimizer.h"

namespace hooke {

// The optimizer `levenberg_marquardt`, in the trust-region form of Moré (1978). MINPACK computes
// each step. The loop around it is here, since MINPACK's own knows no bounds and calls back.
//
// With residuals r and their Jacobian J, a step s minimizes |r + J s|^2 subject to |D s| <= radius:
//
//   (J'J + damping D^2) s = -J'r.
//
// D is diagonal and holds about the lengths of J's columns, so the variables' units do not matter.
// The radius shrinks or grows with the ratio of the actual fall of |r|^2 to the predicted one. A
// variable on a bound is left out of the step while the gradient or the step pushes it outward.
class LevenbergMarquardt final : public Optimizer {
 public:
  explicit LevenbergMarquardt(SearchTask task) : Optimizer(std::move(task)) {}

  Need need() const override { return Need::kResiduals; }
  void Supply(Evaluated evaluation) override;
  void SupplyFailure() override;
  void Persist(Archive& archive) override;

 private:
  void Begin();
  void Rescale();
  // Whether moving a variable this way would leave the bounds at once.
  bool Blocked(size_t k, double direction) const;
  ColumnFactors Factor(std::vector<size_t> free) const;
  // The fall of the value at `point`, if the residuals were linear.
  double PredictedFall(const std::vector<double>& point) const;
  std::vector<double> WithinBounds(const std::vector<double>& step) const;
  bool TestConvergence(const ColumnFactors& factors, const std::vector<size_t>& free, bool stalled);
  // `stalled` says that the last trial made no real progress.
  void Propose(bool stalled);

  std::vector<double> scales_;
  double radius_ = 0;
  double damping_ = 0;
  double step_length_ = 0;  // To wanted(), after scaling.
  bool trials_failed_ = false;
};

}  // namespace hooke
