#include "core/integrate/stepper.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace hooke {

void Interpolant::Evaluate(double fraction, std::span<double> state) const {
  const size_t n = state.size();
  std::copy_n(coefficients.data() + degree * n, n, state.begin());
  for (int k = degree - 1; k >= 0; --k) {
    for (size_t i = 0; i < n; ++i) state[i] = state[i] * fraction + coefficients[k * n + i];
  }
}

void Interpolant::SetHermite(double h, std::span<const double> y0, std::span<const double> rates0,
                             std::span<const double> y1, std::span<const double> rates1) {
  const size_t n = y0.size();
  degree = 3;
  coefficients.resize(4 * n);
  for (size_t i = 0; i < n; ++i) {
    const double chord = y1[i] - y0[i];
    coefficients[i] = y0[i];
    coefficients[n + i] = h * rates0[i];
    coefficients[2 * n + i] = 3 * chord - h * (2 * rates0[i] + rates1[i]);
    coefficients[3 * n + i] = h * (rates0[i] + rates1[i]) - 2 * chord;
  }
}

RightHandSide::RightHandSide(const System& system)
    : size_(system->states),
      positions_(system->positions),
      rates_(system, "rates", system->rates) {}

void RightHandSide::operator()(const Step& step, double t, const double* y, double* rates) {
  const std::array<double, 2> clock = {t, 0};
  rates_->Run({clock.data(), y, step.parameters, step.modes, rates});
}

double SquaredError(const Step& step, std::span<const double> y, std::span<const double> next,
                    std::span<const double> error) {
  double squares = 0;
  double fourths = 0;
  for (size_t i = 0; i < error.size(); ++i) {
    if (error[i] == 0) continue;
    const double atol = step.atols == nullptr ? step.atol : step.atols[i];
    const double scaled =
        error[i] / (atol + step.rtol * std::max(std::abs(y[i]), std::abs(next[i])));
    squares += scaled * scaled;
    fourths += scaled * scaled * scaled * scaled;
  }
  if (squares == 0) return 0;
  return step.atols == nullptr ? squares / static_cast<double>(error.size()) : fourths / squares;
}

}  // namespace hooke
