// Finds the first place along a step where a switch leaves the range in which its mode holds.
//
// It bounds each surface over a stretch of the step with interval arithmetic, and halves the
// stretches in which a crossing is still possible. So it finds a pulse however short, where looking
// at the signs at a few points would not.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/integrate/run/run.h"

namespace hooke {

// The state as a polynomial in a number x, at the time origin + x*scale.
struct Path {
  double origin = 0;
  double scale = 1;
  int degree = 0;
  const double* coefficients = nullptr;
};

struct Crossing {
  double x = 0;
  // The switches that are out of range there. With none, the search stopped at `x`, either at its
  // end or because there were too many near misses to go on.
  std::vector<int64_t> switches;
};

// What a search holds fixed, and the range of each value: the least and the greatest, and how far
// past each of them rounding has left it.
struct Ranges {
  Point at;  // Its parameters and modes.
  std::span<const double> bounds;
  std::span<double> slack;
};

// Use it from one thread at a time.
class Locator {
 public:
  // The switches are the results of `watch`, one of the system's functions, which `key` names.
  Locator(const System& system, const Function& watch, std::string key)
      : system_(system), watch_(watch), key_(std::move(key)) {}

  // The first crossing by one of `switches` for x in [from, to], to rounding. It drops the slack
  // of a switch that has moved clear of its bound.
  Crossing Find(const Path& path, double from, double to, std::span<const int64_t> switches,
                const Ranges& ranges);

  // How fast the value of switch `k` changes with x, at the parameters and modes of `at`.
  double SlopeAt(const Path& path, double x, int64_t k, const Point& at);

 private:
  struct Kernels {
    LazyMachine probe, enclose;
  };
  class Search;

  Kernels& KernelsFor(const Path& path);

  const System& system_;
  const Function& watch_;
  std::string key_;
  std::map<int, Kernels> kernels_;  // By degree.
  std::vector<double> results_;
};

}  // namespace hooke
