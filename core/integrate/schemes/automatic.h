#pragma once

#include "core/integrate/stepper.h"

namespace hooke {

// An explicit method while accuracy limits the step, and RODAS while stability would. The explicit
// one is dop853 for an `rtol` of 1e-9 or less, and otherwise dopri5.
//
// Every so many steps it estimates the spectral radius of the Jacobian, and calls the problem stiff
// if h times that is over half of the explicit method's stability limit.
std::unique_ptr<Stepper> NewAutomaticStepper(const System& system, double rtol);

}  // namespace hooke
