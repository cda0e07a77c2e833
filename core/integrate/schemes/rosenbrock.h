// Linearly implicit methods: one Jacobian a step, and no iteration.
#pragma once

#include "core/integrate/schemes/scheme.h"

namespace hooke {

// (I - h J) dy = h f, with f and J at the step's start.
Scheme LinearizedBackwardEulerScheme(const System& system);

// RODAS, the Rosenbrock method of order 4 that is L-stable (Hairer and Wanner, Solving Ordinary
// Differential Equations II, sections IV.7 and VI.4). Each of its six stages solves
//
//   (1/(gamma h) - J) k_i = f(t + c_i h, y + sum_j a_ij k_j) + sum_j C_ij k_j / h + d_i h df/dt.
//
// The last stage is the error estimate. Its memory is the derivative of the state.
Scheme RodasScheme(const System& system);

}  // namespace hooke
