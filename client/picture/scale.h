// Places numbers along an axis, and chooses its ticks.
#pragma once

#include <string>
#include <vector>

#include "client/picture/chart.h"

namespace hooke::client {

class Scale {
 public:
  struct Tick {
    double value;
    std::string text;
  };

  // `axis` must outlive the scale.
  explicit Scale(const Axis& axis) : axis_(axis) {}

  bool CanShow(double value) const;

  // Requires CanShow(value).
  void Include(double value);

  // Ends the including, and adds a margin of this part of the span to each end.
  void Close(double margin);

  // These require Close.
  long double span() const { return high_ - low_; }
  void Widen(long double span);
  // From 0 at the axis's start to 1 at its end.
  double Fraction(double value) const;
  // At most about `most`. Their texts are what lies beyond offset().
  std::vector<Tick> Ticks(int most) const;
  // 0, unless the span is too narrow for short labels to tell ticks apart.
  double offset() const;

 private:
  long double Place(double value) const;
  std::vector<Tick> Decades(int most) const;

  const Axis& axis_;
  bool empty_ = true;
  // Of the logarithms, on such an axis. The difference of two doubles may overflow a double.
  long double low_ = 0;
  long double high_ = 0;
};

// `value` to `digits` significant digits, as `0.25` or `1e-9`, with a typographic minus.
std::string LabelText(double value, int digits = 6);

}  // namespace hooke::client
