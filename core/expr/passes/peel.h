#pragma once

#include "core/expr/ir/program.h"

namespace hooke {

// Splits loops where a comparison of a counter with a constant changes, and drops the comparisons.
// The interior of a grid then runs without its boundary's branches, and so in vectors.
Function Peeled(const Function& function);

}  // namespace hooke
