#include "core/optimize/optimizers/lbfgs_driver.h"

#include <algorithm>
#include <cmath>

namespace hooke {
namespace {

// A unit that is wrong by less than this factor costs L-BFGS-B only a few iterations.
constexpr double kHarmlessFactor = 1000;

}  // namespace

void LbfgsDriver::Persist(Archive& archive) {
  GradientOptimizer::Persist(archive);
  bool started = lbfgs_.has_value();
  archive(value_unit_, value_at_restart_, value_at_iteration_, failures_since_restart_,
          second_units_, first_reason_, first_converged_, first_value_, started);
  if (started && archive.restoring()) lbfgs_.emplace(task_.start, task_.lower, task_.upper);
  if (started) archive(*lbfgs_);
}

// A variable that starts at 0 without bounds gets the unit 1. The distance in which it would use up
// the whole value is another guess, but a wild one where the value or its slope is 0 by chance.
void LbfgsDriver::GuessUnits() {
  std::vector<double> guesses = units_;
  size_t begin = 0;
  for (const size_t end : task_.group_ends) {
    double slope = 0;
    for (size_t k = begin; k < end; ++k) slope += std::abs(best_->gradient[k]);
    const double guess = std::abs(best_->value) / slope;
    const bool far = std::isnormal(guess) && std::max(guess, 1 / guess) > kHarmlessFactor;
    for (; begin < end; ++begin) {
      if (far && task_.units[begin] == 0) guesses[begin] = guess;
    }
  }
  if (guesses != units_) second_units_ = std::move(guesses);
}

// Starts L-BFGS-B anew at the best point, in units of the variables' own sizes, and of a value
// whose steepest slope is 1. They are powers of two, so that a bound is met exactly.
void LbfgsDriver::Restart() {
  const size_t n = best_->point.size();
  std::vector<double> start(n);
  std::vector<double> lower(n);
  std::vector<double> upper(n);
  double steepest = 0;
  for (size_t k = 0; k < n; ++k) {
    units_[k] = std::ldexp(1, std::ilogb(lbfgs_ ? SizeOf(k, best_->point) : units_[k]));
    start[k] = best_->point[k] / units_[k];
    lower[k] = task_.lower[k] / units_[k];
    upper[k] = task_.upper[k] / units_[k];
    steepest = std::max(steepest, std::abs(best_->gradient[k]) * units_[k]);
  }
  value_unit_ = steepest > 0 ? steepest : 1;
  value_at_restart_ = value_at_iteration_ = best_->value;
  failures_since_restart_ = 0;
  lbfgs_.emplace(std::move(start), std::move(lower), std::move(upper));
  lbfgs_->Next();
  Give(best_->value, best_->gradient);
}

void LbfgsDriver::Give(double value, const std::vector<double>& gradient) {
  std::vector<double> scaled(gradient.size());
  for (size_t k = 0; k < scaled.size(); ++k) scaled[k] = gradient[k] * units_[k] / value_unit_;
  lbfgs_->Supply(value / value_unit_, scaled);
}

void LbfgsDriver::Supply(Evaluated evaluation) {
  if (lbfgs_) Give(evaluation.value, evaluation.gradient);
  Note(std::move(evaluation));
  if (done()) return;
  if (!lbfgs_) {
    GuessUnits();
    Restart();
  }
  Continue();
  if (done()) Reconsider();
}

// A failed point has no value, so the line search is shown the far side of a parabola whose vertex
// is a quarter of the way there.
void LbfgsDriver::SupplyFailure() {
  if (!best_) return StopStuck(true);
  ++failures_since_restart_;
  double descent = 0;
  std::vector<double> gradient = best_->gradient;
  for (size_t k = 0; k < gradient.size(); ++k) {
    descent += gradient[k] * (wanted_[k] - best_->point[k]);
    gradient[k] *= -3;
  }
  Give(value_at_iteration_ + std::abs(descent), gradient);
  Continue();
  if (done()) Reconsider();
}

void LbfgsDriver::Continue() {
  while (true) {
    const Lbfgs::Request request = lbfgs_->Next();
    if (request == Lbfgs::Request::kEvaluate) {
      std::vector<double> point = lbfgs_->point();
      for (size_t k = 0; k < point.size(); ++k) point[k] *= units_[k];
      return Want(std::move(point));
    }
    const bool iterated = request == Lbfgs::Request::kIterated;
    iterations_ += iterated ? 1 : 0;
    const bool stalled = !iterated || value_at_iteration_ - best_->value <=
                                          1e-3 * task_.accuracy * std::abs(best_->value);
    value_at_iteration_ = best_->value;
    if (TestConvergence(stalled) || StopIfSpent()) return;
    if (iterated) continue;
    if (best_->value >= value_at_restart_) return StopStuck(failures_since_restart_ > 0);
    Restart();
  }
}

// Goes on in the second units. If they find nothing better, the first verdict stands.
void LbfgsDriver::Reconsider() {
  if (!second_units_.empty() && iterations_ < task_.iterations) {
    first_reason_ = stop_reason();
    first_converged_ = converged();
    first_value_ = best_->value;
    Stop(false, "");
    units_ = std::exchange(second_units_, {});
    Restart();
    NoteStart();
    Continue();
  }
  if (done() && first_converged_ &&
      first_value_ - best_->value <= task_.accuracy * std::abs(first_value_)) {
    Stop(true, first_reason_);
  }
}

}  // namespace hooke
