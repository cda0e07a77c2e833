#include "core/integrate/stepper.h"

#include <algorithm>

namespace hooke {

void Interpolant::Evaluate(double fraction, std::span<double> state) const {
  const size_t n = state.size();
  std::copy_n(coefficients.data() + degree * n, n, state.begin());
  for (int k = degree - 1; k >= 0; --k) {
    for (size_t i = 0; i < n; ++i) state[i] = state[i] * fraction + coefficients[k * n + i];
  }
}

}  // namespace hooke
