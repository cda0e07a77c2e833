// What optimizers and the evaluations of a scene say to each other. Neither knows the other.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/numbers.h"
#include "core/integrate/run/archive.h"
#include "core/optimize/problem/least_squares.h"

namespace hooke {

// What a fit's measurements are like. Sizes are in the units of the residuals.
struct DataSummary {
  int64_t count = 0;
  double norm = 0;
  double variation = 0;     // The cost of a model that gives each quantity its mean.
  double least_window = 1;  // Of the windows that hold enough to determine the variables.
};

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

  // The rest is for searches that start more than once.
  bool iterations_given = false;  // Whether they limit all descents together, and not each one.
  uint64_t seed = 0;
  std::vector<bool> logarithmic;   // Whether each variable is the logarithm of a parameter.
  std::vector<int64_t> parameter;  // The same number for a parameter's copies in the experiments.
  std::optional<DataSummary> data;
};

// What to find out at a point. Each includes those before it.
enum class Need : uint8_t { kValue, kGradient, kResiduals };

// How much of a fit to evaluate.
struct Extent {
  double window = 1;             // The share of each experiment's measurements, from its first on.
  double most_work = kInfinity;  // Past this the evaluation fails. See Evaluation::work.
};

// What has been found out at a point.
struct Evaluated {
  void Persist(Archive& archive) { archive(point, value, gradient, residuals); }

  std::vector<double> point;
  double value = 0;
  std::vector<double> gradient;
  Residuals residuals;  // The value is the sum of their squares.
  // Of a fit: the sum of the squares of its residuals' first few autocorrelations. It is not saved.
  double serial_correlation = 0;
};

}  // namespace hooke
