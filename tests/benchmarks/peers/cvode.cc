#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>

#include <stdexcept>

#include "tests/benchmarks/peers/peers.h"

namespace hooke::peers {
namespace {

// A Jacobian is filled as d[column][row], and starts as zeros.
template <void (*kRates)(const double*, double*), void (*kJacobian)(const double*, double**)>
std::vector<double> Solve(std::vector<double> state, double until, double rtol, double atol) {
  SUNContext context = nullptr;
  SUNContext_Create(SUN_COMM_NULL, &context);
  const auto n = static_cast<sunindextype>(state.size());
  N_Vector y = N_VMake_Serial(n, state.data(), context);
  SUNMatrix matrix = SUNDenseMatrix(n, n, context);
  SUNLinearSolver solver = SUNLinSol_Dense(y, matrix, context);
  void* cvode = CVodeCreate(CV_BDF, context);
  CVodeInit(
      cvode,
      [](double, N_Vector at, N_Vector rates, void*) {
        return kRates(NV_DATA_S(at), NV_DATA_S(rates)), 0;
      },
      0, y);
  CVodeSStolerances(cvode, rtol, atol);
  CVodeSetLinearSolver(cvode, solver, matrix);
  CVodeSetJacFn(cvode, [](double, N_Vector at, N_Vector, SUNMatrix d, void*, N_Vector, N_Vector,
                          N_Vector) { return kJacobian(NV_DATA_S(at), SM_COLS_D(d)), 0; });
  CVodeSetMaxNumSteps(cvode, -1);
  double reached = 0;
  const int status = CVode(cvode, until, y, &reached, CV_NORMAL);
  CVodeFree(&cvode);
  SUNLinSolFree(solver);
  SUNMatDestroy(matrix);
  N_VDestroy(y);
  SUNContext_Free(&context);
  if (status < 0) throw std::runtime_error("CVODE failed");
  return state;
}

void Rober(const double* y, double* f) {
  f[0] = -0.04 * y[0] + 1e4 * y[1] * y[2];
  f[2] = 3e7 * y[1] * y[1];
  f[1] = -f[0] - f[2];
}

void RoberJacobian(const double* y, double** d) {
  d[0][0] = -0.04;
  d[1][0] = 1e4 * y[2];
  d[2][0] = 1e4 * y[1];
  d[1][2] = 6e7 * y[1];
  for (int c = 0; c < 3; ++c) d[c][1] = -d[c][0] - d[c][2];
}

void Hires(const double* y, double* f) {
  f[0] = -1.71 * y[0] + 0.43 * y[1] + 8.32 * y[2] + 0.0007;
  f[1] = 1.71 * y[0] - 8.75 * y[1];
  f[2] = -10.03 * y[2] + 0.43 * y[3] + 0.035 * y[4];
  f[3] = 8.32 * y[1] + 1.71 * y[2] - 1.12 * y[3];
  f[4] = -1.745 * y[4] + 0.43 * y[5] + 0.43 * y[6];
  f[5] = -280 * y[5] * y[7] + 0.69 * y[3] + 1.71 * y[4] - 0.43 * y[5] + 0.69 * y[6];
  f[6] = 280 * y[5] * y[7] - 1.81 * y[6];
  f[7] = -f[6];
}

void HiresJacobian(const double* y, double** d) {
  d[0][0] = -1.71, d[1][0] = 0.43, d[2][0] = 8.32;
  d[0][1] = 1.71, d[1][1] = -8.75;
  d[2][2] = -10.03, d[3][2] = 0.43, d[4][2] = 0.035;
  d[1][3] = 8.32, d[2][3] = 1.71, d[3][3] = -1.12;
  d[4][4] = -1.745, d[5][4] = 0.43, d[6][4] = 0.43;
  d[3][5] = 0.69, d[4][5] = 1.71, d[5][5] = -280 * y[7] - 0.43, d[6][5] = 0.69,
  d[7][5] = -280 * y[5];
  d[5][6] = 280 * y[7], d[6][6] = -1.81, d[7][6] = 280 * y[5];
  for (int c = 5; c < 8; ++c) d[c][7] = -d[c][6];
}

}  // namespace

std::vector<double> CvodeRober(double rtol, double atol) {
  return Solve<Rober, RoberJacobian>({1, 0, 0}, 1e11, rtol, atol);
}

std::vector<double> CvodeHires(double rtol, double atol) {
  return Solve<Hires, HiresJacobian>({1, 0, 0, 0, 0, 0, 0, 0.0057}, 321.8122, rtol, atol);
}

}  // namespace hooke::peers
