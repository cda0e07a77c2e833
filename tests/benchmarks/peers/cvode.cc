#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunmatrix/sunmatrix_dense.h>

#include <stdexcept>

#include "tests/benchmarks/peers/equations.h"
#include "tests/benchmarks/peers/peers.h"

namespace hooke::peers {
namespace {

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

}  // namespace

std::vector<double> CvodeRober(double rtol, double atol) {
  return Solve<Rober, RoberJacobian>({kRoberStart.begin(), kRoberStart.end()}, kRoberEnd, rtol,
                                     atol);
}

std::vector<double> CvodeHires(double rtol, double atol) {
  return Solve<Hires, HiresJacobian>({kHiresStart.begin(), kHiresStart.end()}, kHiresEnd, rtol,
                                     atol);
}

}  // namespace hooke::peers
