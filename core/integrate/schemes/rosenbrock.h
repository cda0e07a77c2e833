// Linearly implicit methods: one Jacobian a step, and no iteration.
#pragma once

#include "core/integrate/schemes/scheme.h"

namespace hooke {

// (I - h J) dy = h f, with f and J at the step's start.
Scheme LinearizedBackwardEulerScheme(const System& system);

// RODAS, of order 4 and L-stable. Its memory is the derivative of the state.
Scheme RodasScheme(const System& system);

}  // namespace hooke
