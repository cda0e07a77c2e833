// Chooses the steps of an adaptive method.
#pragma once

#include <span>

#include "core/integrate/run/run.h"

namespace hooke {

// A first step that changes the state by about a hundredth, given its `rates`. Signed.
double FirstStep(const Run& run, std::span<const double> rates);

// Sets state.h for the step after one of `h` that was accepted. One that was `shortened` to land
// on an instant does not hold back the next.
void AfterAcceptance(Run& run, const Trial& trial, double h, bool shortened, bool after_rejection);

// The step to try in place of one of `h` that failed or was too inaccurate.
double AfterRejection(const Trial& trial, double h);

}  // namespace hooke
