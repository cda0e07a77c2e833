// Instants of simulated time, which may run either way and are equal to within rounding.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "core/base/numbers.h"

namespace hooke {

struct Timeline {
  // How far apart two ways of computing the instant `t` can land.
  double Rounding(double t) const { return 4 * kEpsilon * std::max(std::abs(t), std::abs(start)); }
  bool Same(double a, double b) const {
    return std::abs(a - b) <= Rounding(std::min(std::abs(a), std::abs(b)));
  }
  bool Before(double a, double b) const { return direction * a < direction * b && !Same(a, b); }
  double Earlier(double a, double b) const { return direction * b < direction * a ? b : a; }
  double Never() const { return direction * kInfinity; }

  double start = 0;
  double direction = 1;
};

// Evenly spaced instants. Where the numbers are short decimals or fractions, the instants are the
// doubles nearest to the exact ones: the third tick of 0.1 is 0.3.
class Clock {
 public:
  Clock() = default;
  // `interval` is negative when time runs backward.
  Clock(double first, double interval);

  // These instants instead, which are in the order of `timeline` and must outlive the clock.
  Clock(std::span<const double> listed, const Timeline& timeline)
      : interval_(timeline.Never()), listed_(listed) {}

  double At(double tick) const {
    if (listed_.empty()) return (first_ + tick * interval_) / denominator_;
    return tick < static_cast<double>(listed_.size()) ? listed_[static_cast<size_t>(tick)]
                                                      : interval_;
  }
  // The first tick, from 0 on, that `t` is before.
  double TickAfter(double t, const Timeline& timeline) const;

 private:
  double first_ = 0;
  double interval_ = 1;
  double denominator_ = 1;
  std::span<const double> listed_;
};

}  // namespace hooke
