#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/expr/ir/algebra.h"
#include "core/expr/ir/pattern.h"

namespace hooke {

// Gaussian elimination of a small matrix of expressions, as straight-line code that skips the
// entries known to be zero.
class Elimination {
 public:
  // Nothing if the matrix is too large for that to pay.
  static std::optional<Elimination> Of(const Pattern& pattern, std::span<const Expr> values,
                                       bool pivoting, bool transpose);

  // Replaces a right side by the solution.
  void Solve(std::vector<Expr>& x, bool unit_upper) const;

 private:
  // Swaps two rows if `factor` is true, or subtracts `factor` times row `pivot` from `row`.
  struct RowOperation {
    bool swap = false;
    size_t pivot = 0;
    size_t row = 0;
    Expr factor;
  };

  static void Apply(const RowOperation& operation, Expr& pivot, Expr& row);
  void Record(const RowOperation& operation);
  size_t SparsestPivot(const std::vector<size_t>& left) const;

  std::vector<std::vector<Expr>> a_;
  std::vector<RowOperation> operations_;
  std::vector<size_t> order_;
};

}  // namespace hooke
