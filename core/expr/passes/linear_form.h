#pragma once

#include <span>

#include "core/expr/ir/program.h"

namespace hooke {

// `statement` is linear in the entries of `unknowns`. This multiplies together the factors that
// each of their sums meets in turn, so that little is left to do once they are known. It rounds
// differently, and a value that a choice would have discarded is multiplied by 0 instead.
Statement WithFactorsCollected(Statement statement, std::span<const Array> unknowns);

}  // namespace hooke
