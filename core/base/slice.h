// Long computations advance a slice at a time, so that a caller can share a thread or stop them.
#pragma once

#include <chrono>
#include <cstddef>
#include <limits>

namespace hooke {

// Bounds one call. Where a slice ends never changes a result.
struct Slice {
  // The call returns soon after this, having made some progress.
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  // The call returns once the caller's buffer holds this many numbers, or one row if that is more.
  size_t max_values = std::numeric_limits<size_t>::max();

  static Slice For(std::chrono::nanoseconds duration) {
    return {.deadline = std::chrono::steady_clock::now() + duration};
  }
  bool Expired() const { return std::chrono::steady_clock::now() >= deadline; }
};

}  // namespace hooke
