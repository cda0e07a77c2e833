#include "client/picture/scale.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace hooke::client {
namespace {

// Relative spans: below the first, values differ by rounding alone.
constexpr long double kRoundingSpan = 1e-14L;
constexpr long double kNarrowSpan = 1e-4L;

// The least of 1, 2 and 5 times a power of ten that is not below `length`.
long double RoundStep(long double length) {
  const long double power = std::pow(10.0L, std::floor(std::log10(length)));
  for (const int factor : {1, 2, 5}) {
    if (factor * power >= length) return factor * power;
  }
  return 10 * power;
}

}  // namespace

std::string LabelText(double value, int digits) {
  const std::string text = absl::StrFormat("%.*g", digits, value == 0 ? 0 : value);
  return absl::StrReplaceAll(text, {{"e+0", "e"}, {"e+", "e"}, {"e-0", "e−"}, {"-", "−"}});
}

bool Scale::CanShow(double value) const {
  return std::isfinite(value) && (!axis_.log || value > 0);
}

long double Scale::Place(double value) const { return axis_.log ? std::log10(value) : value; }

void Scale::Include(double value) {
  const long double place = Place(value);
  low_ = empty_ ? place : std::min(low_, place);
  high_ = empty_ ? place : std::max(high_, place);
  empty_ = false;
}

void Scale::Close(double margin) {
  if (!axis_.categories.empty()) {
    low_ = -0.6L;
    high_ = static_cast<long double>(axis_.categories.size()) - 0.4L;
  } else if (axis_.log) {
    Widen(std::max(1.1L, span() * (1 + 2 * margin)));
  } else if (span() <= kRoundingSpan * std::abs(low_)) {
    Widen(low_ == 0 || axis_.whole ? 2 : std::abs(low_) / 5);
  } else {
    Widen(span() * (1 + 2 * margin));
  }
}

void Scale::Widen(long double span) {
  const long double extra = (span - this->span()) / 2;
  low_ -= extra;
  high_ += extra;
}

double Scale::Fraction(double value) const {
  const long double place = Place(value);
  return static_cast<double>((axis_.reversed ? high_ - place : place - low_) / span());
}

double Scale::offset() const {
  if (axis_.log || span() > kNarrowSpan * std::abs(low_)) return 0;
  const long double step = RoundStep(span() / 2);
  return static_cast<double>(std::round((low_ + high_) / 2 / step) * step);
}

std::vector<Scale::Tick> Scale::Decades(int most) const {
  std::vector<Tick> ticks;
  const int stride = std::max(1, static_cast<int>(std::ceil(span() / most)));
  for (int power = static_cast<int>(std::floor(low_)); power <= high_; ++power) {
    for (const int factor : {1, 3}) {
      const double value = factor * std::pow(10.0, power);
      if (power % stride != 0 || (factor > 1 && 2 * span() > most) || !CanShow(value)) continue;
      if (Place(value) >= low_ && Place(value) <= high_) ticks.push_back({value, LabelText(value)});
    }
  }
  return ticks;
}

std::vector<Scale::Tick> Scale::Ticks(int most) const {
  if (axis_.log) return Decades(most);
  std::vector<Tick> ticks;
  ticks.reserve(axis_.categories.size());
  for (const std::string& name : axis_.categories) {
    ticks.push_back({static_cast<double>(ticks.size()), name});
  }
  if (!ticks.empty()) return ticks;
  const long double step = std::max(RoundStep(span() / most), axis_.whole ? 1.0L : 0.0L);
  const long double base = offset();
  for (auto n = static_cast<int64_t>(std::ceil((low_ - base) / step)); n * step <= high_ - base;
       ++n) {
    const auto value = static_cast<double>(base + n * step);
    if (CanShow(value)) ticks.push_back({value, LabelText(static_cast<double>(n * step))});
  }
  return ticks;
}

}  // namespace hooke::client
