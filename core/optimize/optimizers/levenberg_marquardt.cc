#include "core/optimize/optimizers/levenberg_marquardt.h"

#include <algorithm>
#include <cmath>

#include "core/base/numbers.h"

namespace hooke {
namespace {

// A step is poor, or good, if the value falls by this share of what was predicted.
constexpr double kPoorShare = 0.25;
constexpr double kGoodShare = 0.75;
// A full step that changes no variable by more than this share is not worth taking.
constexpr double kNegligibleStep = 1e-11;
// Residuals are at right angles to a column if the cosine is at most this.
constexpr double kRightAngle = 1e-5;
constexpr double kFewVariables = 8;

}  // namespace

void LevenbergMarquardt::Persist(Archive& archive) {
  Optimizer::Persist(archive);
  archive(scales_, radius_, damping_, step_length_, trials_failed_);
}

// The first step may change each variable by about its own size.
void LevenbergMarquardt::Begin() {
  scales_.resize(units_.size());
  Rescale();
  const double norm = std::sqrt(best_->value);
  radius_ = 1e-3 * norm;
  for (size_t k = 0; k < scales_.size(); ++k) {
    const double column = EuclideanNorm(best_->residuals.Column(k));
    radius_ = std::hypot(radius_, task_.units[k] > 0 ? column * task_.units[k] : norm);
  }
}

// A variable with little effect would take huge steps, far beyond where its column holds. So a
// scale shrinks slowly, and is at least as if changing a few variables by their sizes made all the
// residuals.
void LevenbergMarquardt::Rescale() {
  const double least_effect =
      std::sqrt(best_->value * std::min(1.0, kFewVariables / static_cast<double>(scales_.size())));
  for (size_t k = 0; k < scales_.size(); ++k) {
    scales_[k] = std::max(EuclideanNorm(best_->residuals.Column(k)), scales_[k] / 2);
    if (task_.units[k] == 0 && scales_[k] > 0) continue;  // Nothing tells its size.
    scales_[k] =
        std::max(scales_[k], least_effect / (task_.logarithmic[k] ? 1 : SizeOf(k, best_->point)));
  }
}

void LevenbergMarquardt::Supply(Evaluated evaluation) {
  if (!best_) {
    best_ = std::move(evaluation);
    Begin();
    return Propose(false);
  }
  const double fall = best_->value - evaluation.value;
  const double predicted = PredictedFall(evaluation.point);
  if (fall < kPoorShare * predicted || fall <= 0) {
    radius_ = std::min(radius_, step_length_) / (fall > 0 ? 2 : 4);
  } else if (fall > kGoodShare * predicted) {
    radius_ = std::max(radius_ / 2, 3 * step_length_);
  }
  if (fall > 0) {
    best_ = std::move(evaluation);
    ++iterations_;
    trials_failed_ = false;
    Rescale();
  }
  Propose(fall <= 1e-3 * task_.accuracy * best_->value);
}

void LevenbergMarquardt::SupplyFailure() {
  if (!best_) return StopStuck(true);
  trials_failed_ = true;
  radius_ = std::min(radius_, step_length_) / 4;
  Propose(true);
}

bool LevenbergMarquardt::Blocked(size_t k, double direction) const {
  return (direction < 0 && best_->point[k] <= task_.lower[k]) ||
         (direction > 0 && best_->point[k] >= task_.upper[k]);
}

ColumnFactors LevenbergMarquardt::Factor(std::vector<size_t> free) const {
  return {best_->residuals, std::move(free), std::max(1e-13, 0.01 * task_.accuracy)};
}

double LevenbergMarquardt::PredictedFall(const std::vector<double>& point) const {
  const Residuals& residuals = best_->residuals;
  std::vector<double> change(residuals.rows());
  for (size_t k = 0; k < point.size(); ++k) {
    for (size_t i = 0; i < change.size(); ++i)
      change[i] += residuals.Column(k)[i] * (point[k] - best_->point[k]);
  }
  return -(2 * InnerProduct(residuals.values, change) + InnerProduct(change, change));
}

// The point that `step` leads to, by the better of two ways: each variable stops at its own bound,
// or all stop at the first.
std::vector<double> LevenbergMarquardt::WithinBounds(const std::vector<double>& step) const {
  const std::vector<double>& from = best_->point;
  std::vector<double> projected(from.size());
  std::vector<double> shares(from.size(), 1);
  for (size_t k = 0; k < from.size(); ++k) {
    projected[k] = std::clamp(from[k] + step[k], task_.lower[k], task_.upper[k]);
    if (projected[k] != from[k] + step[k]) shares[k] = (projected[k] - from[k]) / step[k];
  }
  const double share = std::ranges::min(shares);
  std::vector<double> shortened(from.size());
  for (size_t k = 0; k < from.size(); ++k)
    shortened[k] = shares[k] == share ? projected[k] : from[k] + share * step[k];
  return PredictedFall(shortened) > PredictedFall(projected) ? shortened : projected;
}

bool LevenbergMarquardt::TestConvergence(const ColumnFactors& factors,
                                         const std::vector<size_t>& free, bool stalled) {
  const Residuals& residuals = best_->residuals;
  const double norm = std::sqrt(best_->value);
  const double error = task_.accuracy * residuals.data_norm;
  double undamped = 0;
  std::vector<double> full = factors.Step(scales_, kInfinity, undamped);
  const bool negligible = std::ranges::all_of(free, [&](size_t k) {
    return std::abs(full[k]) <= kNegligibleStep * std::abs(best_->point[k]);
  });
  const bool orthogonal = std::ranges::all_of(free, [&](size_t k) {
    return std::abs(best_->gradient[k]) <=
           2 * kRightAngle * norm * EuclideanNorm(residuals.Column(k));
  });
  if (factors.Attainable() <= std::max(1e-15, 1e-5 * task_.accuracy) * best_->value) {
    Stop(true, "no step within the bounds can shorten the residuals");
  } else if (negligible || norm <= 1e-3 * error) {
    Stop(true, "the model meets the data to within the simulation's accuracy");
  } else if (stalled && (orthogonal || factors.Attainable() <= 10 * error * (norm + 10 * error))) {
    Stop(true, "the cost and the gradient have stalled at the simulation's accuracy");
  }
  return done();
}

void LevenbergMarquardt::Propose(bool stalled) {
  std::vector<size_t> free;
  for (size_t k = 0; k < scales_.size(); ++k) {
    if (!Blocked(k, -best_->gradient[k])) free.push_back(k);
  }
  const ColumnFactors factors = Factor(free);
  if (TestConvergence(factors, free, stalled) || StopIfSpent()) return;
  std::vector<double> step = factors.Step(scales_, radius_, damping_);
  while (std::erase_if(free, [&](size_t k) { return Blocked(k, step[k]); }) > 0)
    step = Factor(free).Step(scales_, radius_, damping_);
  Want(WithinBounds(step));
  if (done()) return;
  for (size_t k = 0; k < step.size(); ++k) step[k] *= scales_[k];
  step_length_ = EuclideanNorm(step);
  if (stalled && (wanted_ == best_->point || step_length_ < kEpsilon * std::sqrt(best_->value)))
    StopStuck(trials_failed_);
}

}  // namespace hooke
