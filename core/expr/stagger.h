#pragma once

#include "core/expr/program.h"

namespace hooke {

// `function` is one carried loop that counts from 0. The roots, divisions and library calls that do
// not depend on an earlier pass are computed a pass ahead, so that nothing waits for them. The bits
// stay the same.
Function Staggered(Function function);

}  // namespace hooke
