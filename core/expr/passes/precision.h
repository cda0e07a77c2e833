#pragma once

#include "core/expr/ir/program.h"

namespace hooke {

// `function` in single precision: every value that it reads or computes is rounded to a float.
// Index arithmetic stays exact, and so does what is computed from the sources `exact` alone.
Function InSinglePrecision(const Function& function, Sources exact);

}  // namespace hooke
