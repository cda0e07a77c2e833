#include "core/optimize/evaluate/gradient_check.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/base/numbers.h"
#include "core/expr/ir/algebra.h"
#include "core/system/sensitivity.h"

namespace hooke {
namespace {

// Of more numbers than this, those with the most effect are checked, and some random directions.
constexpr size_t kMostCheckedSingly = 12;
constexpr size_t kLargestChecked = 6;
constexpr int kRandomDirections = 3;

// The steps, as shares of a number's size, start here and shrink by this factor.
constexpr double kLongestStep = 1.0 / 128;
constexpr double kShrinkage = 4;
constexpr int kRungs = 11;

constexpr double kCloseEnough = 1e-6;
constexpr double kUncertaintiesApart = 10;
constexpr double kAccuraciesApart = 1000;
// A difference that is less certain than this confirms nothing.
constexpr double kVaguest = 0.01;

}  // namespace

GradientChecker::GradientChecker(std::vector<double> point, double cost,
                                 const std::vector<double>& gradient, double accuracy,
                                 const std::function<std::string(size_t)>& name_of)
    : point_(std::move(point)), cost_(cost), accuracy_(accuracy) {
  std::vector<size_t> chosen(point_.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  const bool many = chosen.size() > kMostCheckedSingly;
  if (many) {
    const auto effect = [&](size_t k) {
      return -std::abs(gradient[k] * DirectionLength(point_[k]));
    };
    std::ranges::stable_sort(chosen, {}, effect);
    chosen.resize(kLargestChecked);
    std::ranges::sort(chosen);
  }
  for (const size_t k : chosen)
    trials_.push_back({name_of(k), {{k, 1}}, DirectionLength(point_[k]), gradient[k]});
  for (int r = 1; many && r <= kRandomDirections; ++r) {
    Trial& trial = trials_.emplace_back(Trial{.name = absl::StrCat("random direction ", r)});
    for (size_t k = 0; k < point_.size(); ++k) {
      const double uniform = Make(Op::kHash, r, static_cast<double>(k)).value();
      trial.direction.emplace_back(k, (2 * uniform - 1) * DirectionLength(point_[k]));
      trial.slope += trial.direction.back().second * gradient[k];
    }
  }
  result_.set_passed(true);
  StartLadder();
}

void GradientChecker::StartLadder() {
  ladder_ = {.difference = kNan, .extrapolated = kNan, .best = kNan, .uncertainty = kInfinity};
}

double GradientChecker::StepLength() const {
  return trials_[result_.rows_size()].length * kLongestStep * std::pow(kShrinkage, -ladder_.rung);
}

std::vector<double> GradientChecker::Wanted() const {
  std::vector<double> point = point_;
  const double step = ladder_.above ? -StepLength() : StepLength();
  for (const auto& [k, share] : trials_[result_.rows_size()].direction) point[k] += step * share;
  return point;
}

void GradientChecker::Supply(double cost) {
  if (!ladder_.above) {
    ladder_.above = cost;
  } else if (!Climb(*std::exchange(ladder_.above, std::nullopt), cost)) {
    Conclude();
  }
}

// Richardson's extrapolation of central differences, or of one-sided ones at the edge of the
// domain: D(h) + (D(h) - D(4h)) / (4^order - 1), where the order is 2 or 1.
bool GradientChecker::Climb(double above, double below) {
  Ladder& l = ladder_;
  const double step = StepLength();
  const bool central = std::isfinite(above) && std::isfinite(below);
  const double ahead = (above - cost_) / step;
  const double behind = (cost_ - below) / step;
  const double difference = central ? (above - below) / (2 * step) : std::fmin(ahead, behind);
  if (l.variation == 0) l.variation = std::fmax(0, std::fmax(std::abs(ahead), std::abs(behind)));
  const double gain = central ? kShrinkage * kShrinkage : kShrinkage;
  const double extrapolated = difference + (difference - l.difference) / (gain - 1);
  const double noise = accuracy_ * std::abs(cost_) / step;
  if (const double uncertainty = std::abs(extrapolated - l.extrapolated) + noise;
      uncertainty < l.uncertainty) {
    l.best = extrapolated;
    l.uncertainty = uncertainty;
    l.noise = noise;
  }
  l.difference = difference;
  l.extrapolated = extrapolated;
  return ++l.rung < kRungs && kShrinkage * noise < l.uncertainty &&
         !(l.uncertainty <= kCloseEnough / 100 * std::abs(l.best));
}

void GradientChecker::Conclude() {
  const Trial& trial = trials_[result_.rows_size()];
  const Ladder& l = ladder_;
  const double size = std::max({std::abs(trial.slope), std::abs(l.best), l.variation});
  const double allowed =
      kUncertaintiesApart * l.uncertainty +
      std::min(kVaguest, std::max(kCloseEnough, kAccuraciesApart * accuracy_)) * size;
  v1::GradientCheck::Row& row = *result_.add_rows();
  row.set_name(trial.name);
  row.set_gradient(trial.slope);
  row.set_difference(l.best);
  row.set_uncertainty(l.uncertainty);
  row.set_agrees(std::abs(trial.slope - l.best) <= allowed &&
                 l.uncertainty <= kVaguest * size + 2 * l.noise);
  result_.set_passed(result_.passed() && row.agrees());
  StartLadder();
}

}  // namespace hooke
