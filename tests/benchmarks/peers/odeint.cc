#include <array>
#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_fehlberg78.hpp>

#include "tests/benchmarks/peers/equations.h"
#include "tests/benchmarks/peers/peers.h"

namespace hooke::peers {

namespace odeint = boost::numeric::odeint;

namespace {

template <void (*kRates)(const double*, double*), void (*kJacobian)(const double*, double**),
          size_t kSize>
std::vector<double> Rosenbrock(const std::array<double, kSize>& start, double until, double rtol,
                               double atol) {
  using Stepper = odeint::rosenbrock4<double>;
  using State = Stepper::state_type;
  const auto rates = [](const State& y, State& f, double /*t*/) { kRates(&y[0], &f[0]); };
  const auto jacobian = [](const State& y, Stepper::matrix_type& matrix, double /*t*/,
                           State& by_time) {
    std::array<std::array<double, kSize>, kSize> entries = {};
    std::array<double*, kSize> columns = {};
    for (size_t c = 0; c < kSize; ++c) columns[c] = entries[c].data();
    kJacobian(&y[0], columns.data());
    for (size_t r = 0; r < kSize; ++r) {
      by_time[r] = 0;
      for (size_t c = 0; c < kSize; ++c) matrix(r, c) = entries[c][r];
    }
  };
  State state(kSize);
  std::copy(start.begin(), start.end(), state.begin());
  odeint::integrate_adaptive(odeint::make_controlled<Stepper>(atol, rtol),
                             std::pair(rates, jacobian), state, 0.0, until, 1e-6);
  return {state.begin(), state.end()};
}

std::array<double, 3> LorenzEnd(double rho, int64_t steps, double dt) {
  using State = std::array<double, 3>;
  const auto lorenz = [rho](const State& s, State& rate, double /*t*/) {
    rate = {10 * (s[1] - s[0]), s[0] * (rho - s[2]) - s[1], s[0] * s[1] - 8.0 / 3 * s[2]};
  };
  State state = {1, 1, 1};
  odeint::runge_kutta4<State> stepper;
  for (int64_t k = 0; k < steps; ++k)
    stepper.do_step(lorenz, state, static_cast<double>(k) * dt, dt);
  return state;
}

}  // namespace

std::vector<double> OdeintLorenz(int64_t steps, double dt) {
  const std::array<double, 3> state = LorenzEnd(28, steps, dt);
  return {state.begin(), state.end()};
}

std::vector<double> OdeintLorenzSweep(int64_t members, int64_t steps, double dt) {
  std::vector<double> ends(members);
  for (int64_t k = 0; k < members; ++k)
    ends[k] = LorenzEnd(20 + 20 * static_cast<double>(k) / static_cast<double>(members - 1), steps,
                        dt)[0];
  return ends;
}

std::vector<double> OdeintPleiades(double rtol, double atol) {
  using State = std::array<double, kPleiadesStart.size()>;
  State state = kPleiadesStart;
  odeint::integrate_adaptive(
      odeint::make_controlled(atol, rtol, odeint::runge_kutta_fehlberg78<State>()),
      [](const State& s, State& rate, double /*t*/) { Gravity(s.data(), rate.data()); }, state, 0.0,
      kPleiadesEnd, 1e-2);
  return {state.begin(), state.end()};
}

std::vector<double> OdeintRober(double rtol, double atol) {
  return Rosenbrock<Rober, RoberJacobian>(kRoberStart, kRoberEnd, rtol, atol);
}

std::vector<double> OdeintHires(double rtol, double atol) {
  return Rosenbrock<Hires, HiresJacobian>(kHiresStart, kHiresEnd, rtol, atol);
}

}  // namespace hooke::peers
