#include "core/expr/passes/elimination.h"

#include <algorithm>
#include <numeric>

namespace hooke {
namespace {

constexpr int32_t kLargestMatrix = 64;
// Choosing pivots without branches doubles the work and fills the block in.
constexpr int32_t kLargestPivotedBlock = 6;

}  // namespace

std::optional<Elimination> Elimination::Of(const Pattern& pattern, std::span<const Expr> values,
                                           bool pivoting, bool transpose) {
  const int32_t n = pattern.height();
  if (n > kLargestMatrix) return std::nullopt;
  const std::vector<int32_t> blocks = ConnectedBlocks(pattern);
  for (const int32_t block : blocks) {
    if (pivoting && std::count(blocks.begin(), blocks.end(), block) > kLargestPivotedBlock)
      return std::nullopt;
  }
  Elimination e;
  e.a_.assign(n, std::vector<Expr>(n));
  const std::vector<int32_t> rows = pattern.Rows();
  for (size_t k = 0; k < values.size(); ++k) {
    (transpose ? e.a_[pattern.column[k]][rows[k]] : e.a_[rows[k]][pattern.column[k]]) = values[k];
  }
  std::vector<size_t> left(n);
  std::iota(left.begin(), left.end(), 0);
  while (!left.empty()) {
    const size_t k = e.SparsestPivot(left);
    std::erase(left, k);
    e.order_.push_back(k);
    for (const size_t r : left) {
      if (pivoting && !e.a_[r][k].Is(0.0))
        e.Record({true, k, r, Less(Abs(e.a_[k][k]), Abs(e.a_[r][k]))});
    }
    for (const size_t r : left) {
      if (e.a_[r][k].Is(0.0)) continue;
      e.Record({false, k, r, e.a_[r][k] * (1 / e.a_[k][k])});
      e.a_[r][k] = 0;
    }
  }
  return e;
}

void Elimination::Solve(std::vector<Expr>& x, bool unit_upper) const {
  for (const RowOperation& operation : operations_)
    Apply(operation, x[operation.pivot], x[operation.row]);
  for (size_t i = order_.size(); i-- > 0;) {
    const size_t k = order_[i];
    const Expr inverse = 1 / a_[k][k];
    if (unit_upper) x[k] = x[k] * inverse;
    for (size_t j = order_.size() - 1; j > i; --j) {
      const Expr entry = a_[k][order_[j]];
      x[k] = unit_upper ? Make(Op::kFma, -(entry * inverse), x[order_[j]], x[k])
                        : x[k] - entry * x[order_[j]];
    }
    if (!unit_upper) x[k] = x[k] * inverse;
  }
}

void Elimination::Apply(const RowOperation& operation, Expr& pivot, Expr& row) {
  if (operation.swap) {
    const Expr chosen = Select(operation.factor, row, pivot);
    row = Select(operation.factor, pivot, row);
    pivot = chosen;
  } else {
    row = Make(Op::kFma, -operation.factor, pivot, row);
  }
}

void Elimination::Record(const RowOperation& operation) {
  operations_.push_back(operation);
  for (size_t c = 0; c < a_.size(); ++c)
    Apply(operation, a_[operation.pivot][c], a_[operation.row][c]);
}

// Markowitz's rule: the pivot that can fill in the fewest entries.
size_t Elimination::SparsestPivot(const std::vector<size_t>& left) const {
  const auto fill = [&](size_t k) {
    int in_row = 0;
    int in_column = 0;
    for (const size_t j : left) {
      in_row += static_cast<int>(j != k && !a_[k][j].Is(0.0));
      in_column += static_cast<int>(j != k && !a_[j][k].Is(0.0));
    }
    return in_row * in_column;
  };
  return *std::min_element(left.begin(), left.end(),
                           [&](size_t i, size_t j) { return fill(i) < fill(j); });
}

}  // namespace hooke
