#pragma once

#include <cmath>
#include <cstdint>

namespace hooke {

// Evenly spaced values, both ends included. Where the ends are short decimals, each is the double
// nearest to the exact value: 0.3 is among the five from 0.1 to 0.5.
class Spacing {
 public:
  Spacing(double from, double to, int64_t count)
      : from_(from), to_(to), gaps_(static_cast<double>(count - 1)) {
    const double size = std::fmax(std::fmax(std::abs(from), std::abs(to)), 1) * std::fmax(gaps_, 1);
    for (int digits = 0; digits < 16 && power_ == 0; ++digits) {
      const double power = std::pow(10, digits);
      const auto whole = [&](double x) { return std::round(x * power) / power == x; };
      if (size * power < 0x1p53 && whole(from) && whole(to)) power_ = power;
    }
    first_ = std::round(from * power_);
    last_ = std::round(to * power_);
  }

  double operator[](int64_t index) const {
    const auto k = static_cast<double>(index);
    if (index == 0) return from_;
    if (power_ == 0) return std::lerp(from_, to_, k / gaps_);
    return (first_ * (gaps_ - k) + last_ * k) / (power_ * gaps_);
  }

 private:
  double from_, to_, gaps_;
  double power_ = 0;  // Of ten, which makes the ends the whole numbers `first_` and `last_`; or 0.
  double first_ = 0;
  double last_ = 0;
};

}  // namespace hooke
