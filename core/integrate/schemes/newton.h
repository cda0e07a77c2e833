// Fixed-step implicit methods, solved by Newton's method with exact Jacobians.
#pragma once

#include "core/integrate/stepper.h"

namespace hooke {

std::unique_ptr<Stepper> NewBackwardEulerStepper(const System& system);
std::unique_ptr<Stepper> NewImplicitMidpointStepper(const System& system);

// The discrete Euler-Lagrange equations of h L((q0 + q1)/2, (q1 - q0)/h), in the momenta dL/dv. It
// is symplectic however the mass matrix depends on position. For positions with no Lagrangian, it
// takes unit masses and the accelerations as forces, which is the implicit midpoint rule.
std::unique_ptr<Stepper> NewVariationalStepper(const System& system);

}  // namespace hooke
