#include "core/integrate/run/clock.h"

namespace hooke {

Clock::Clock(double first, double interval) : first_(first), interval_(interval) {
  const auto adopt = [&](double denominator) {
    const double whole_first = std::round(first * denominator);
    const double whole_interval = std::round(interval * denominator);
    const auto near = [](double a, double b) { return std::abs(a - b) <= kEpsilon * std::abs(b); };
    if (whole_first / denominator != first || !near(whole_interval / denominator, interval))
      return false;
    first_ = whole_first;
    interval_ = whole_interval;
    denominator_ = denominator;
    return true;
  };
  double power = 1;
  for (int digits = 0; digits <= 22 && std::abs(interval) * power < 1e6; ++digits, power *= 10) {
    if (adopt(power)) return;
  }
  if (std::abs(interval) < 1) adopt(std::round(1 / std::abs(interval)));
}

double Clock::TickAfter(double t, const Timeline& timeline) const {
  if (!listed_.empty()) {
    const auto passed = [&](double instant) { return !timeline.Before(t, instant); };
    return static_cast<double>(std::ranges::partition_point(listed_, passed) - listed_.begin());
  }
  double tick = std::max(0.0, std::floor((t * denominator_ - first_) / interval_) - 1);
  // Bounded, since ticks closer together than rounding never get past `t`.
  for (int tries = 0; tries < 8 && !timeline.Before(t, At(tick)); ++tries) ++tick;
  return tick;
}

}  // namespace hooke
