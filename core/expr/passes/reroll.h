#pragma once

#include <span>
#include <vector>

#include "core/expr/ir/program.h"

namespace hooke {

// Statements that do what `stores` do, with each large group of stores that differ only in their
// constants as one loop over tables of those constants. So ten thousand springs typed one by one
// compile as fast as one. The stores must be outside any loop, and to different entries unless they
// add.
std::vector<Statement> Rerolled(std::span<const Store> stores);

}  // namespace hooke
