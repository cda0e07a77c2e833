#pragma once

#include "core/expr/ir/program.h"

namespace hooke {

// Splits loops of cheap additions where one pass adds to what its neighbour does, as the reverse of
// a stencil or of a matrix product does. Each of the loops can then run in vectors. The order of
// the additions changes, and with it their rounding.
Function Separated(const Function& function);

}  // namespace hooke
