// Lets some bodies take the scene's step whole while everything else takes substeps.
//
// The driver's steps are the substeps. At the first of them the slow bodies take their step, and
// the others then read their interpolant. If the slow ones read the others too, a trial run of the
// substeps gives them a parabola to read, which makes the coupling of third order.
#pragma once

#include <memory>

#include "core/integrate/stepper.h"

namespace hooke {

// The stepper of `method` for a system: one of its own, or two of them if the system has slow
// bodies.
std::unique_ptr<Stepper> NewStepper(const Method& method, const System& system, double rtol);

}  // namespace hooke
