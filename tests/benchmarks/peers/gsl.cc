#include <gsl/gsl_errno.h>
#include <gsl/gsl_odeiv2.h>

#include <stdexcept>

#include "tests/benchmarks/peers/equations.h"
#include "tests/benchmarks/peers/peers.h"

namespace hooke::peers {

std::vector<double> GslPleiades(double rtol, double atol) {
  std::vector<double> state(kPleiadesStart.begin(), kPleiadesStart.end());
  const gsl_odeiv2_system system = {
      [](double /*t*/, const double* y, double* rate, void* /*data*/) -> int {
        Gravity(y, rate);
        return GSL_SUCCESS;
      },
      nullptr, state.size(), nullptr};
  gsl_odeiv2_driver* driver =
      gsl_odeiv2_driver_alloc_y_new(&system, gsl_odeiv2_step_rk8pd, 1e-2, atol, rtol);
  double t = 0;
  const int status = gsl_odeiv2_driver_apply(driver, &t, kPleiadesEnd, state.data());
  gsl_odeiv2_driver_free(driver);
  if (status != GSL_SUCCESS) throw std::runtime_error("GSL failed");
  return state;
}

}  // namespace hooke::peers
