#pragma once

#include "core/expr/ir/program.h"

namespace hooke {

// Loop fission. Splits loops of cheap additions where one pass adds to what its neighbour does, as
// the reverse of a stencil or of a matrix product does. Each of the loops can then run in vectors.
// The order of the additions changes, and with it their rounding.
Function Fissioned(const Function& function);

}  // namespace hooke
