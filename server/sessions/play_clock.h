#pragma once

#include <algorithm>
#include <chrono>
#include <limits>
#include <optional>
#include <utility>

#include "server/base/scheduler.h"

namespace hooke::server {

// The simulated time that a playing session aims for. It never turns back.
class PlayClock {
 public:
  // `rate` is simulated seconds per second, and negative if time runs backward.
  PlayClock(double time, double rate) : target_(time), rate_(rate) {}

  // It stays the same until it is reached. A session that fell behind is not made to hurry
  // afterwards: one move covers a quarter of a second at most.
  double Target(Clock::time_point now) {
    constexpr double kLongestMove = 0.25;
    constexpr double kLargest = std::numeric_limits<double>::max();
    if (std::exchange(reached_, false)) {
      const double seconds = std::chrono::duration<double>(now - moved_.value_or(now)).count();
      target_ = std::clamp(target_ + rate_ * std::min(seconds, kLongestMove), -kLargest, kLargest);
      moved_ = now;
    }
    return target_;
  }

  void MarkReached() { reached_ = true; }

 private:
  double target_;
  double rate_;
  bool reached_ = true;
  std::optional<Clock::time_point> moved_;
};

}  // namespace hooke::server
