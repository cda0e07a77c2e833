#pragma once

#include "core/integrate/stepper.h"

namespace hooke {

// The Adams-Bashforth predictor and Adams-Moulton corrector of order 4, with an evaluation after
// each. Three steps of RK4 start it. Its weights follow the step sizes when those differ.
std::unique_ptr<Stepper> NewAdamsStepper(const System& system);

}  // namespace hooke
