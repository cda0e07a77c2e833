#pragma once

#include "core/integrate/stepper.h"

namespace hooke {

// An explicit method while accuracy limits the step, and RODAS while stability would. The explicit
// one is dop853 for an `rtol` of 1e-9 or less, and otherwise dopri5.
std::unique_ptr<Stepper> NewAutomaticStepper(const System& system, double rtol);

}  // namespace hooke
