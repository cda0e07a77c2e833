// Keeps as much of a stream of any length as a picture can show.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "client/picture/chart.h"

namespace hooke::client {

// Sorted, and each once. Requires that none is NaN.
inline std::vector<double> Distinct(std::vector<double> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

// Keeps evenly spaced items: at most `most`, and at least half as many.
template <typename T>
class EvenSelection {
 public:
  explicit EvenSelection(size_t most) : most_(most) {}

  // Calls `make` if it wants the stream's next item.
  template <typename Make>
  void Offer(const Make& make) {
    if (offered_++ % stride_ != 0) return;
    items_.push_back(make());
    if (items_.size() <= most_) return;
    for (size_t i = 2; i < items_.size(); i += 2) items_[i / 2] = std::move(items_[i]);
    items_.resize((items_.size() + 1) / 2);
    stride_ *= 2;
  }

  // The items kept, and then `last` unless it is among them. Requires that one was offered.
  std::vector<T> EndingWith(T last) const {
    std::vector<T> items = items_;
    if ((offered_ - 1) % stride_ != 0) items.push_back(std::move(last));
    return items;
  }

 private:
  size_t most_;
  size_t stride_ = 1;
  size_t offered_ = 0;
  std::vector<T> items_;
};

// Keeps the lowest and the highest point of each stretch of a curve, so that no spike is lost.
class Envelope {
 public:
  void Add(Point point) {
    const Stretch one = {{offered_, point}, {offered_, point}};
    if (offered_++ % stride_ == 0) {
      stretches_.push_back(one);
    } else {
      stretches_.back().Join(one);
    }
    if (offered_ < kMostStretches * stride_) return;
    for (size_t i = 0; i < kMostStretches; i += 2) {
      stretches_[i].Join(stretches_[i + 1]);
      stretches_[i / 2] = stretches_[i];
    }
    stretches_.resize(kMostStretches / 2);
    stride_ *= 2;
  }

  std::vector<Point> Points() const {
    std::vector<Point> points;
    for (const auto& [low, high] : stretches_) {
      points.push_back((low.number < high.number ? low : high).point);
      if (low.number != high.number)
        points.push_back((low.number < high.number ? high : low).point);
    }
    return points;
  }

 private:
  static constexpr size_t kMostStretches = 2048;

  struct Numbered {
    size_t number;
    Point point;
  };

  struct Stretch {
    Numbered low;
    Numbered high;

    void Join(const Stretch& next) {
      if (!std::isfinite(low.point.y)) {
        *this = next;
      } else if (std::isfinite(next.low.point.y)) {
        if (next.low.point.y < low.point.y) low = next.low;
        if (next.high.point.y > high.point.y) high = next.high;
      }
    }
  };

  size_t stride_ = 1;
  size_t offered_ = 0;
  std::vector<Stretch> stretches_;
};

}  // namespace hooke::client
