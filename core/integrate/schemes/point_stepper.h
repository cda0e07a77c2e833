// Backward Euler for a system whose particles have their own solver.
//
// The other states take the same method's step apart from the particles: first with the particles
// where their velocities lead, for the particles to see, and then with them where they ended.
#pragma once

#include <memory>

#include "core/integrate/stepper.h"

namespace hooke {

using StepperMaker = std::unique_ptr<Stepper> (*)(const System&);

// Requires Definition::points. `of_others` makes a stepper that has no memory.
std::unique_ptr<Stepper> NewPointStepper(const System& system, bool linearized,
                                         StepperMaker of_others);

}  // namespace hooke
