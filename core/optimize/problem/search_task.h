// What optimizers and the evaluations of a scene say to each other. Neither knows the other.
#pragma once

#include <cstdint>
#include <vector>

#include "core/integrate/run/archive.h"
#include "core/optimize/problem/least_squares.h"

namespace hooke {

// A function to minimize within bounds, apart from its values.
struct SearchTask {
  std::vector<double> start;
  std::vector<double> lower;  // A bound may be infinite.
  std::vector<double> upper;
  int64_t iterations = 0;  // The most to take.
  double accuracy = 0;     // The relative error of an evaluation.
  // The typical size of each variable, or 0 if nothing tells it. Empty for the sizes of `start`.
  std::vector<double> units;
  // Where each run of variables that have the same units ends. Empty if each stands alone.
  std::vector<size_t> group_ends;
};

// What to find out at a point. Each includes those before it.
enum class Need : uint8_t { kValue, kGradient, kResiduals };

// What has been found out at a point.
struct Evaluated {
  void Persist(Archive& archive) { archive(point, value, gradient, residuals); }

  std::vector<double> point;
  double value = 0;
  std::vector<double> gradient;
  Residuals residuals;  // The value is the sum of their squares.
};

}  // namespace hooke
