#include <cmath>
#include <numbers>

#include "tests/benchmarks/peers/peers.h"

namespace hooke::peers {

PlainWave::PlainWave(int64_t points) : u_(points + 1), v_(points + 1), a_(points + 1) {
  for (int64_t i = 1; i < points; ++i) u_[i] = std::sin(std::numbers::pi * i / points);
}

void PlainWave::Advance(int64_t steps) {
  const size_t n = u_.size() - 1;
  const double dx = 1.0 / n;
  const double h = dx / 2;
  for (int64_t step = 0; step < steps; ++step) {
    for (size_t i = 1; i < n; ++i) {
      v_[i] += h / 2 * a_[i];
      u_[i] += h * v_[i];
    }
    for (size_t i = 1; i < n; ++i) {
      a_[i] = (u_[i - 1] - 2 * u_[i] + u_[i + 1]) / (dx * dx);
      v_[i] += h / 2 * a_[i];
    }
  }
}

}  // namespace hooke::peers
