#include <array>
#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_fehlberg78.hpp>
#include <cmath>

#include "tests/benchmarks/peers/peers.h"

namespace hooke::peers {

namespace odeint = boost::numeric::odeint;

std::vector<double> OdeintLorenz(int64_t steps, double dt) {
  using State = std::array<double, 3>;
  const auto lorenz = [](const State& s, State& rate, double /*t*/) {
    rate = {10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8.0 / 3 * s[2]};
  };
  State state = {1, 1, 1};
  odeint::runge_kutta4<State> stepper;
  for (int64_t k = 0; k < steps; ++k)
    stepper.do_step(lorenz, state, static_cast<double>(k) * dt, dt);
  return {state.begin(), state.end()};
}

std::vector<double> OdeintPleiades(double rtol, double atol) {
  constexpr int kStars = 7;
  using State = std::array<double, 4 * kStars>;
  // Each pair is visited once.
  const auto gravity = [](const State& s, State& rate, double /*t*/) {
    std::array<double, kStars> ax = {};
    std::array<double, kStars> ay = {};
    for (int i = 0; i < kStars; ++i) {
      for (int j = i + 1; j < kStars; ++j) {
        const double dx = s[j] - s[i];
        const double dy = s[kStars + j] - s[kStars + i];
        const double squared = dx * dx + dy * dy;
        const double inverse_cube = 1 / (squared * std::sqrt(squared));
        ax[i] += (j + 1) * dx * inverse_cube;
        ay[i] += (j + 1) * dy * inverse_cube;
        ax[j] -= (i + 1) * dx * inverse_cube;
        ay[j] -= (i + 1) * dy * inverse_cube;
      }
    }
    std::copy_n(s.begin() + 2 * kStars, 2 * kStars, rate.begin());
    std::copy(ax.begin(), ax.end(), rate.begin() + 2 * kStars);
    std::copy(ay.begin(), ay.end(), rate.begin() + 3 * kStars);
  };
  State state = {3, 3, -1, -3, 2, -2,   2,    3, -3, 2, 0,     0, -4, 4,
                 0, 0, 0,  0,  0, 1.75, -1.5, 0, 0,  0, -1.25, 1, 0,  0};
  odeint::integrate_adaptive(
      odeint::make_controlled(atol, rtol, odeint::runge_kutta_fehlberg78<State>()), gravity, state,
      0.0, 3.0, 1e-2);
  return {state.begin(), state.end()};
}

}  // namespace hooke::peers
