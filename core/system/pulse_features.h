// The places in a system's rates where a smooth pulse can hide between the stages of a step.
//
// A Gaussian, a steep sigmoid or a high power is flat nearly everywhere, so an error estimate that
// samples it there sees nothing. Each gets a feature: a number that changes by about 1 where the
// function changes by a factor of e, and that is held at a bound where the function is flat.
#pragma once

#include "core/system/definition.h"

namespace hooke {

// A function with the arguments of `rates`, whose results are its features. It may have none.
Function PulseFeatures(const Function& rates, int64_t states);

}  // namespace hooke
