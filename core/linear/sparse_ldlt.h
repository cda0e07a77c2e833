// The factorization A = L D L' of a sparse, symmetric, positive definite matrix.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/expr/ir/pattern.h"

namespace hooke {

// Computes L a row at a time, in an order that keeps it sparse, and polls between rows. Use it from
// one thread at a time.
class SparseLdlt {
 public:
  // `triangle` holds the diagonal, and one of each pair of entries beside it. Throws as
  // AdmitFactorization does.
  SparseLdlt(const Pattern& triangle, std::string_view alternative);

  // `values` follow the triangle. False unless the matrix is positive definite; Solve must then not
  // be called.
  [[nodiscard]] bool Factor(const double* values);

  // Replaces the right side `x` by the solution.
  void Solve(std::span<double> x);

 private:
  void Reorder(const Pattern& triangle);
  // The columns of row `k` of L, each before those that it changes. It must be called for each row
  // in turn, and the first such round builds the elimination tree.
  std::span<const int32_t> ColumnsOfRow(int32_t k);

  int32_t n_;
  std::vector<int32_t> unknown_at_;  // For each position in the order of elimination.
  Pattern lower_;                // The matrix's lower triangle in that order, with rows unsorted.
  std::vector<int32_t> source_;  // The place of each of its entries among the values.
  std::vector<int32_t> parent_;  // In the elimination tree.
  std::vector<int32_t> reached_in_, path_;

  // L without its diagonal, by columns.
  std::vector<int64_t> begin_, end_;
  std::vector<int32_t> row_;
  std::vector<double> value_;
  std::vector<double> diagonal_;
  std::vector<double> work_;  // All zero between calls.
};

}  // namespace hooke
