// The absolute tolerance of a scene that gives none.
//
// The default suits states of size 1 or more. While all of them have stayed smaller, it shrinks in
// proportion, so that a model in picofarads or nanomoles is solved as well as one in plain units.
#pragma once

#include <span>

#include "core/integrate/run/run.h"

namespace hooke {

// Sizes the run's record of peaks.
void PrepareTolerance(Run& run);

// Adds the present state to that record.
void NotePeaks(Run& run);

// For the next step. Until some state has left zero, `first_try` stands in for their size: the
// result of an attempt at this step, or empty before there is one.
double AbsoluteTolerance(const Run& run, std::span<const double> first_try = {});

// Warns of a state that has stayed too small, beside the others, for the tolerance to control it.
void WarnOfSmallStates(Run& run);

}  // namespace hooke
