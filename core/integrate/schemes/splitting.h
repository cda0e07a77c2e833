// Methods for second-order systems that alternate between moving positions and velocities.
//
// Where forces read velocities, a kick is implicit. It is then solved by as many fixed-point
// iterations as keep the method's order and, to that order, its symmetry in time. A drift lets
// bodies turn as they would with no torque, which keeps their angular momentum.
#pragma once

#include "core/integrate/schemes/scheme.h"

namespace hooke {

// Kick, then drift: v1 = v0 + h a(q0), q1 = q0 + h v1. Any first-order states take an Euler step.
Scheme SemiImplicitEulerScheme();

// Half a kick, a drift, and half a kick (Hairer, Lubich and Wanner, Geometric Numerical
// Integration, section I.1):
//
//   u = v0 + h a(q0)/2,  q1 = q0 + h u,  v1 = u + h a(q1)/2.
Scheme VerletScheme(const System& system);

// Three drift-kick-drift steps, the middle one backward (Forest and Ruth, 1990; Yoshida, 1990).
// Their lengths are w h, (1 - 2w) h and w h, where w = 1 / (2 - 2^(1/3)). In this form no force is
// evaluated outside the step's span of time.
Scheme Yoshida4Scheme(const System& system);

}  // namespace hooke
