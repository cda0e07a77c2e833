// The same problems under other libraries, with the equations compiled in. Each returns the final
// state, in the order of the problem's reference.
#pragma once

#include <cstdint>
#include <vector>

namespace hooke::peers {

std::vector<double> OdeintLorenz(int64_t steps, double dt);
// Only x, for each of as many values of rho from 20 to 40.
std::vector<double> OdeintLorenzSweep(int64_t members, int64_t steps, double dt);
std::vector<double> OdeintPleiades(double rtol, double atol);

// rosenbrock4, with the analytic Jacobian.
std::vector<double> OdeintRober(double rtol, double atol);
std::vector<double> OdeintHires(double rtol, double atol);

// rk8pd.
std::vector<double> GslPleiades(double rtol, double atol);

// BDF with a dense solver and the analytic Jacobian.
std::vector<double> CvodeRober(double rtol, double atol);
std::vector<double> CvodeHires(double rtol, double atol);

// Verlet's method on the wave equation, written by hand and in place.
class PlainWave {
 public:
  explicit PlainWave(int64_t points);
  void Advance(int64_t steps);

 private:
  std::vector<double> u_, v_, a_;
};

}  // namespace hooke::peers
