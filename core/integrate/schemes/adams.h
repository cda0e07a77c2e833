#pragma once

#include "core/integrate/stepper.h"

namespace hooke {

// The Adams-Bashforth predictor and Adams-Moulton corrector of order 4, with an evaluation after
// each. Three steps of RK4 start it. With even steps, and f[n] the rates after step n:
//
//   p      = y[n] + h (55 f[n] - 59 f[n-1] + 37 f[n-2] - 9 f[n-3]) / 24
//   y[n+1] = y[n] + h (9 f(p) + 19 f[n] - 5 f[n-1] + f[n-2]) / 24
//
// With uneven ones, the weights are the integrals of the same cubics (Hairer, Nørsett and Wanner,
// Solving Ordinary Differential Equations I, sections III.1 and III.5).
std::unique_ptr<Stepper> NewAdamsStepper(const System& system);

}  // namespace hooke
