// Changes to a system's rates that an adaptive method needs, to get past what rounding or a
// direction that has no value would otherwise stop it at.
#pragma once

#include "core/system/definition.h"

namespace hooke {

// Has each difference between the time and a constant also add the second clock entry. A method
// puts there what rounding took from a stage's time, so t - t0 keeps its digits however late t0 is.
void CompensateTime(Definition& system);

// The number of lengths, such as hypot(v, w), that the rates divide by.
int64_t CountDividingNorms(const Definition& system);

// Has the rates divide by sqrt(v² + w² + ε²) in their place, with each ε a parameter from `first`
// on, and fills in Definition::smoothed_norms. See FrictionSmoothing.
void SmoothDividingNorms(Definition& system, int64_t first);

}  // namespace hooke
