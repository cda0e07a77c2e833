#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/expr/ir/pattern.h"

namespace hooke {

// For each column, a row of its own that holds it, or -1, for as many columns as can have one.
// Earlier rows are preferred.
std::vector<int32_t> MatchRowsToColumns(const Pattern& pattern);

// The first row of a square matrix that the rows before it add up to, to within rounding, or -1.
// For a large matrix only an exactly singular one is found, and the row is 0.
int32_t DependentRow(const std::shared_ptr<const Pattern>& pattern,
                     const std::vector<double>& values);

}  // namespace hooke
