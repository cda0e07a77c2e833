// Fixed-step implicit methods, solved by Newton's method with exact Jacobians.
#pragma once

#include "core/integrate/stepper.h"

namespace hooke {

// y1 = y0 + h f(t + h, y1). It is of order 1 and L-stable.
std::unique_ptr<Stepper> NewBackwardEulerStepper(const System& system);

// y1 = y0 + h f(t + h/2, (y0 + y1)/2). It is of order 2 and symplectic, and keeps quadratic
// invariants.
std::unique_ptr<Stepper> NewImplicitMidpointStepper(const System& system);

// The discrete Euler-Lagrange equations of h L((q0 + q1)/2, (q1 - q0)/h), in the momenta dL/dv
// (Marsden and West, 2001, Acta Numerica 10). It is symplectic however the mass matrix depends on
// position. For positions with no Lagrangian, it takes unit masses and the accelerations as forces,
// which is the implicit midpoint rule.
std::unique_ptr<Stepper> NewVariationalStepper(const System& system);

}  // namespace hooke
