// Exact sparse Jacobians.
#pragma once

#include <memory>

#include "core/expr/ir/program.h"

namespace hooke {

struct Jacobian {
  // A row for each entry of the result, and a column for each of the input.
  std::shared_ptr<const Pattern> pattern;
  // The arguments of the original, then the matrix's values. It computes the result too.
  Function function;
};

// The derivative of argument `result` by argument `input`. With `diagonal`, the pattern holds the
// diagonal even where it is zero. Throws LimitExceeded if the matrix would not fit in memory.
//
// Columns that share no row are differentiated together (Curtis, Powell and Reid, 1974), so a
// banded Jacobian costs a few evaluations whatever its size.
Jacobian JacobianOf(const Function& function, int input, int result, bool diagonal);

// The values of `shift*I - scale*J`, for a pattern that holds the diagonal. An entry of J that is
// not finite, as at the tip of a square root, counts as 0.
Array ShiftedValues(Builder& out, const Pattern& pattern, Array values, Expr shift, Expr scale);

}  // namespace hooke
