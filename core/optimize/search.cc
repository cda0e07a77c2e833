#include "core/optimize/search.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace hooke {
namespace {

// The slope has vanished when it is this share of the value's size, or of the first slope.
constexpr double kFlatBesideValue = 1e-7;
constexpr double kFlatBesideStart = 1e-11;
// Where no lower point can be found, the slope must be at most this many times the root of the
// evaluations' error, since that is as well as a parabola's vertex can be told from its values.
constexpr double kStallAllowance = 100;

}  // namespace

Search::Search(std::vector<double> start, std::vector<double> lower, std::vector<double> upper,
               int64_t most_iterations, double accuracy)
    : lower_(std::move(lower)),
      upper_(std::move(upper)),
      most_iterations_(most_iterations),
      accuracy_(accuracy),
      wanted_(std::move(start)) {
  for (size_t k = 0; k < wanted_.size(); ++k) {
    wanted_[k] = std::clamp(wanted_[k], lower_[k], upper_[k]);
    const double width = upper_[k] - lower_[k];
    units_.push_back(std::isfinite(width) && width > 0 ? width / 10 : 1);
  }
}

double Search::Slope(const Evaluation& at) const {
  double slope = 0;
  for (size_t k = 0; k < at.point.size(); ++k) {
    const double room = at.gradient[k] > 0 ? at.point[k] - lower_[k] : upper_[k] - at.point[k];
    slope = std::max(slope, std::abs(at.gradient[k]) *
                                std::min(room, std::max(units_[k], std::abs(at.point[k]))));
  }
  return slope;
}

// In units of the variables' own sizes, and of a value whose steepest slope is 1. They are powers
// of two, so that a bound is met exactly.
void Search::Restart() {
  const size_t n = best_->point.size();
  std::vector<double> start(n);
  std::vector<double> lower(n);
  std::vector<double> upper(n);
  double steepest = 0;
  for (size_t k = 0; k < n; ++k) {
    const double size =
        lbfgs_ ? std::max(units_[k], std::abs(best_->point[k])) : std::abs(best_->point[k]);
    units_[k] = std::ldexp(1, std::ilogb(size > 0 ? size : units_[k]));
    start[k] = best_->point[k] / units_[k];
    lower[k] = lower_[k] / units_[k];
    upper[k] = upper_[k] / units_[k];
    steepest = std::max(steepest, std::abs(best_->gradient[k]) * units_[k]);
  }
  value_unit_ = steepest > 0 ? steepest : 1;
  value_at_restart_ = value_at_iteration_ = best_->value;
  failures_since_restart_ = 0;
  lbfgs_.emplace(std::move(start), std::move(lower), std::move(upper));
  lbfgs_->Next();
  Give(best_->value, best_->gradient);
}

void Search::Give(double value, const std::vector<double>& gradient) {
  std::vector<double> scaled(gradient.size());
  for (size_t k = 0; k < scaled.size(); ++k) scaled[k] = gradient[k] * units_[k] / value_unit_;
  lbfgs_->Supply(value / value_unit_, scaled);
}

void Search::Supply(double value, std::vector<double> gradient) {
  if (lbfgs_) Give(value, gradient);
  if (!best_ || value <= best_->value) best_ = {wanted_, value, std::move(gradient)};
  if (!lbfgs_) {
    Restart();
    first_slope_ = Slope(*best_);
    if (first_slope_ == 0)
      return Stop(true, "the gradient is zero at the start, or points out of the bounds");
  }
  Continue();
}

// The line search is shown the far side of a parabola whose vertex is a quarter of the way there.
void Search::SupplyFailure() {
  ++failures_since_restart_;
  double descent = 0;
  std::vector<double> gradient = best_->gradient;
  for (size_t k = 0; k < gradient.size(); ++k) {
    descent += gradient[k] * (wanted_[k] - best_->point[k]);
    gradient[k] *= -3;
  }
  Give(value_at_iteration_ + std::abs(descent), gradient);
  Continue();
}

void Search::Continue() {
  while (true) {
    const Lbfgs::Request request = lbfgs_->Next();
    if (request == Lbfgs::Request::kEvaluate) {
      for (size_t k = 0; k < wanted_.size(); ++k)
        wanted_[k] = std::clamp(lbfgs_->point()[k] * units_[k], lower_[k], upper_[k]);
      if (std::all_of(wanted_.begin(), wanted_.end(), [](double x) { return std::isfinite(x); }))
        return;
      return Stop(false, "the parameters grew without bound; the cost may have no optimum");
    }
    const bool iterated = request == Lbfgs::Request::kIterated;
    iterations_ += iterated ? 1 : 0;
    const bool stalled = !iterated || value_at_iteration_ - best_->value <=
                                          1e-3 * accuracy_ * std::abs(best_->value);
    value_at_iteration_ = best_->value;
    if (TestConvergence(stalled)) return;
    if (iterations_ >= most_iterations_)
      return Stop(false, absl::StrCat("it ran out of its ", most_iterations_, " iterations"));
    if (iterated) continue;
    if (best_->value >= value_at_restart_) {
      return Stop(false, failures_since_restart_ > 0
                             ? "the simulation fails at every better point nearby"
                             : "no better point is nearby although the gradient is not zero; the "
                               "cost may have a corner or a jump here");
    }
    Restart();
  }
}

bool Search::TestConvergence(bool stuck) {
  const double slope = Slope(*best_);
  if (slope <= kFlatBesideStart * first_slope_ ||
      slope <= kFlatBesideValue * std::min(std::abs(best_->value), first_slope_)) {
    Stop(true, "the gradient has vanished");
  } else if (stuck && slope <= kStallAllowance * std::sqrt(accuracy_) *
                                   std::min(first_slope_, std::max(std::abs(best_->value),
                                                                   1e-3 * first_slope_))) {
    Stop(true, "the cost and the gradient have stalled at the simulation's accuracy");
  }
  return done();
}

void Search::Stop(bool converged, std::string reason) {
  converged_ = converged;
  stop_reason_ = std::move(reason);
}

}  // namespace hooke
