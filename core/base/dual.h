// A number with its derivative along one direction.
#pragma once

#include <cmath>

namespace hooke {

struct Dual {
  Dual() = default;
  Dual(double number, double derivative = 0)  // NOLINT(google-explicit-constructor)
      : value(number), slope(derivative) {}

  friend Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
  friend Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
  friend Dual operator-(Dual a) { return {-a.value, -a.slope}; }
  friend Dual operator*(Dual a, Dual b) {
    return {a.value * b.value, a.slope * b.value + a.value * b.slope};
  }
  friend Dual operator/(Dual a, Dual b) {
    const double ratio = a.value / b.value;
    return {ratio, (a.slope - ratio * b.slope) / b.value};
  }
  // The root of 0 has no slope.
  friend Dual Sqrt(Dual a) {
    const double root = std::sqrt(a.value);
    return {root, root == 0 ? 0 : a.slope / (2 * root)};
  }

  double value = 0;
  double slope = 0;
};

}  // namespace hooke
