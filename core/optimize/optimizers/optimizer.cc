#include "core/optimize/optimizers/optimizer.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace hooke {
namespace {

// The slope has vanished when it is this share of the value's size, or of the slopes around it.
constexpr double kFlatBesideValue = 1e-7;
constexpr double kFlatBesideSlopes = 1e-11;
// Where no lower point can be found, the slope must be at most this many times the root of the
// evaluations' error, since that is as well as a parabola's vertex can be told from its values.
constexpr double kStallAllowance = 100;
// Two points this close tell the curvature at either.
constexpr double kNearby = 0.01;

SearchTask Completed(SearchTask task) {
  const size_t n = task.start.size();
  for (size_t k = 0; k < n; ++k) {
    task.start[k] = std::clamp(task.start[k], task.lower[k], task.upper[k]);
    if (task.units.size() == k) task.units.push_back(std::abs(task.start[k]));
    if (const double width = task.upper[k] - task.lower[k]; task.units[k] == 0)
      task.units[k] = std::isfinite(width) ? width / 10 : 0;
    if (task.group_ends.empty() || task.group_ends.back() == k) task.group_ends.push_back(k + 1);
  }
  return task;
}

}  // namespace

Optimizer::Optimizer(SearchTask task)
    : task_(Completed(std::move(task))), units_(task_.units), wanted_(task_.start) {
  std::replace(units_.begin(), units_.end(), 0.0, 1.0);
}

void Optimizer::Persist(Archive& archive) {
  bool has_best = best_.has_value();
  archive(units_, wanted_, iterations_, converged_, stop_reason_, has_best);
  if (has_best) archive(archive.restoring() ? best_.emplace(Evaluated{}) : *best_);
}

double Optimizer::SizeOf(size_t k, const std::vector<double>& point) const {
  return std::max(units_[k], std::abs(point[k]));
}

double Optimizer::Distance(const std::vector<double>& from, const std::vector<double>& to) const {
  double distance = 0;
  for (size_t k = 0; k < from.size(); ++k)
    distance = std::max(distance, std::abs(to[k] - from[k]) / SizeOf(k, from));
  return distance;
}

void Optimizer::Want(std::vector<double> point) {
  wanted_ = std::move(point);
  for (size_t k = 0; k < wanted_.size(); ++k)
    wanted_[k] = std::clamp(wanted_[k], task_.lower[k], task_.upper[k]);
  if (!std::ranges::all_of(wanted_, [](double x) { return std::isfinite(x); }))
    Stop(false, "the parameters grew without bound; the cost may have no optimum");
}

void Optimizer::Stop(bool converged, std::string reason) {
  converged_ = converged;
  stop_reason_ = std::move(reason);
}

bool Optimizer::StopIfSpent() {
  if (iterations_ < task_.iterations) return false;
  Stop(false, absl::StrCat("it ran out of its ", task_.iterations, " iterations"));
  return true;
}

void Optimizer::StopStuck(bool trials_failed) {
  Stop(false, trials_failed ? "the simulation fails at every better point nearby"
                            : "no better point is nearby although the gradient is not zero; the "
                              "cost may have a corner or a jump here");
}

void GradientOptimizer::Persist(Archive& archive) {
  Optimizer::Persist(archive);
  archive(first_slope_, curvature_);
}

double GradientOptimizer::Slope(const Evaluated& at) const {
  double slope = 0;
  for (size_t k = 0; k < at.point.size(); ++k) {
    const double room =
        at.gradient[k] > 0 ? at.point[k] - task_.lower[k] : task_.upper[k] - at.point[k];
    slope = std::max(slope, std::abs(at.gradient[k]) * std::min(room, SizeOf(k, at.point)));
  }
  return slope;
}

void GradientOptimizer::Note(Evaluated evaluation) {
  if (!best_) {
    best_ = std::move(evaluation);
    NoteStart();
    if (first_slope_ == 0)
      Stop(true, "the gradient is zero at the start, or points out of the bounds");
    return;
  }
  const bool better = evaluation.value <= best_->value;
  if (const double distance = Distance(best_->point, evaluation.point); distance > kNearby) {
    if (better) curvature_ = 0;
  } else {
    double change = 0;
    for (size_t k = 0; k < units_.size(); ++k) {
      change = std::max(
          change, std::abs(evaluation.gradient[k] - best_->gradient[k]) * SizeOf(k, best_->point));
    }
    if (change > 0 && distance > 0) curvature_ = change / distance;
  }
  if (better) best_ = std::move(evaluation);
}

// The first slope alone is no measure: from a bad start it can be 1e30 times any near the optimum.
// Nor is the curvature alone, which is infinite at a corner.
bool GradientOptimizer::TestConvergence(bool stalled) {
  const double slope = Slope(*best_);
  const double usual = std::min(first_slope_, curvature_);
  const double value = std::min(std::abs(best_->value), first_slope_);
  if (slope <= std::max(kFlatBesideSlopes * usual, kFlatBesideValue * value)) {
    Stop(true, "the gradient has vanished");
  } else if (stalled &&
             slope <= kStallAllowance * std::sqrt(task_.accuracy) * std::max(value, 1e-3 * usual)) {
    Stop(true, "the cost and the gradient have stalled at the simulation's accuracy");
  }
  return done();
}

}  // namespace hooke
