// Questions about a run's rates that error control asks, answered by evaluating them near the
// state.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/integrate/run/run.h"

namespace hooke {

// The entries of the state that hold one quantity of an array, such as a temperature on a grid.
struct Field {
  int64_t first = 0;
  int64_t count = 0;
  int64_t stride = 1;
};

// A number in (0, 1) that depends only on its arguments.
inline double Scatter(size_t entry, int pattern) {
  return (static_cast<double>(MixBits(entry + (uint64_t{1} << 40) * pattern) >> 11) + 0.5) *
         0x1p-53;
}

class RateProbes {
 public:
  static constexpr int kTrials = 16;

  explicit RateProbes(const Run& run) : run_(run), rates_(RatesEvaluator(run)) {}

  // The rates for another state, with every switch as it is written. Valid until the next probe.
  const std::vector<double>& At(double t, const double* state) {
    return rates_({t, state, run_.state().parameters.data(), run_.literal_modes.data()});
  }

  // The rounding error in each rate, as a step of `h` from the present state meets it.
  std::vector<double> Noise(double h);
  // |df_i/dy_i|, the rate at which each state forgets an error. Requires the system's Jacobian.
  std::vector<double> Damping();

  // The arrays in which members read each other.
  std::vector<Field> CoupledFields();

  // How the rate of each of the `chosen` states responds to them all, from 0 to a little of their
  // `sizes`. The others are those of `state`. A `trial` above 0 picks a time that lies ahead, and
  // other values for the parameters that events set.
  struct Response {
    double value = 0;
    double rounding = 0;
  };
  std::vector<Response> ResponsesOf(std::vector<double> state, std::span<const int64_t> chosen,
                                    std::span<const double> sizes, int trial);
  // df_i/dy_i for each of the `chosen` states. NaN where the rate also reads another of them.
  std::vector<double> OwnSlopes(std::span<const int64_t> chosen);

  // g = f_i/y_i for each of the `chosen` states, as they all tend to 0 from their values in
  // `sizes`, and the others are those of `state`. NaN where the rate is not proportional to y_i.
  std::vector<double> GrowthRates(std::vector<double> state, std::span<const int64_t> chosen,
                                  std::span<const double> sizes);

  std::vector<double> State() const {
    return {run_.state().z.begin(), run_.state().z.begin() + run_.system->states};
  }

 private:
  const Run& run_;
  MovingEvaluator rates_;
  std::array<std::optional<LazyMachine>, 2> jacobians_;
};

}  // namespace hooke
