#pragma once

#include "core/integrate/stepper.h"

namespace hooke {

// Radau IIA with three stages, of order 5 and L-stable (Hairer and Wanner, Solving Ordinary
// Differential Equations II, section IV.8).
std::unique_ptr<Stepper> NewRadauStepper(const System& system);

}  // namespace hooke
