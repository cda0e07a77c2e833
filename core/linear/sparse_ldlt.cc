#include "core/linear/sparse_ldlt.h"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <numeric>
#include <utility>

#include "core/linear/factor_cost.h"

namespace hooke {

SparseLdlt::SparseLdlt(const Pattern& triangle, std::string_view alternative)
    : n_(triangle.height()),
      parent_(n_, -1),
      reached_in_(n_),
      path_(n_),
      begin_(n_ + 1),
      diagonal_(n_),
      work_(n_) {
  CheckOrderable(triangle, alternative);
  Reorder(triangle);
  FactorCost cost{.unknowns = n_};
  for (int32_t k = 0; k < n_ && cost.operations <= kMostFactorOperations; ++k) {
    PollInterruption();
    for (const int32_t column : ColumnsOfRow(k)) {
      cost.operations += 2 * static_cast<double>(++begin_[column + 1]);
      cost.bytes += sizeof(double) + sizeof(int32_t);
    }
  }
  AdmitFactorization(cost, alternative);  // From here on, `new` charges the memory.
  std::partial_sum(begin_.begin(), begin_.end(), begin_.begin());
  end_.resize(n_);
  row_.resize(begin_.back());
  value_.resize(begin_.back());
}

void SparseLdlt::Reorder(const Pattern& triangle) {
  const std::vector<float> ones(triangle.entries(), 1);
  const Eigen::SparseMatrix<float> matrix = Eigen::Map<const Eigen::SparseMatrix<float>>(
      n_, n_, triangle.entries(), triangle.row_start.data(), triangle.column.data(), ones.data());
  Eigen::AMDOrdering<int32_t>::PermutationType order;
  Eigen::AMDOrdering<int32_t>()(matrix, order);
  unknown_at_.assign(order.indices().begin(), order.indices().end());
  std::vector<int32_t> position(n_);
  for (int32_t k = 0; k < n_; ++k) position[unknown_at_[k]] = k;

  const std::vector<int32_t> rows = triangle.Rows();
  const auto row_of = [&](int32_t e) {
    return std::max(position[rows[e]], position[triangle.column[e]]);
  };
  lower_ = {n_, std::vector<int32_t>(n_ + 1), std::vector<int32_t>(triangle.entries())};
  source_.resize(triangle.entries());
  for (int32_t e = 0; e < triangle.entries(); ++e) ++lower_.row_start[row_of(e) + 1];
  std::partial_sum(lower_.row_start.begin(), lower_.row_start.end(), lower_.row_start.begin());
  std::vector<int32_t> next = lower_.row_start;
  for (int32_t e = 0; e < triangle.entries(); ++e) {
    const int32_t place = next[row_of(e)]++;
    lower_.column[place] = std::min(position[rows[e]], position[triangle.column[e]]);
    source_[place] = e;
  }
}

// They are the nodes on the tree's paths from the matrix's own entries up to k. Each new path is
// gathered at the front of `path_`, and then put before the earlier ones at its back.
std::span<const int32_t> SparseLdlt::ColumnsOfRow(int32_t k) {
  auto first = path_.end();
  reached_in_[k] = k;
  for (const int32_t start : lower_.Row(k)) {
    auto last = path_.begin();
    for (int32_t node = start; std::exchange(reached_in_[node], k) != k; node = parent_[node]) {
      if (parent_[node] < 0) parent_[node] = k;
      *last++ = node;
    }
    first = std::copy_backward(path_.begin(), last, first);
  }
  return {first, path_.end()};
}

// With a the matrix's row k, solving L y = a over the earlier rows gives l_ki = y_i / d_i and
// d_k = a_k - sum_i l_ki y_i.
bool SparseLdlt::Factor(const double* values) {
  std::copy_n(begin_.begin(), n_, end_.begin());
  double* const y = work_.data();
  for (int32_t k = 0; k < n_; ++k) {
    PollInterruption();
    for (int32_t e = lower_.row_start[k]; e < lower_.row_start[k + 1]; ++e)
      y[lower_.column[e]] = values[source_[e]];
    double pivot = std::exchange(y[k], 0);
    for (const int32_t i : ColumnsOfRow(k)) {
      const double solved = std::exchange(y[i], 0);
      const int64_t end = end_[i]++;
      for (int64_t e = begin_[i]; e < end; ++e) y[row_[e]] -= value_[e] * solved;
      row_[end] = k;
      value_[end] = solved / diagonal_[i];
      pivot -= value_[end] * solved;
    }
    if (!(pivot > 0)) return false;
    diagonal_[k] = pivot;
  }
  return true;
}

void SparseLdlt::Solve(std::span<double> x) {
  double* const y = work_.data();
  for (int32_t k = 0; k < n_; ++k) y[k] = x[unknown_at_[k]];
  for (int32_t k = 0; k < n_; ++k) {
    const double solved = y[k];
    for (int64_t e = begin_[k]; e < end_[k]; ++e) y[row_[e]] -= value_[e] * solved;
  }
  for (int32_t k = n_ - 1; k >= 0; --k) {
    double sum = y[k] / diagonal_[k];
    for (int64_t e = begin_[k]; e < end_[k]; ++e) sum -= value_[e] * y[row_[e]];
    y[k] = sum;
  }
  for (int32_t k = 0; k < n_; ++k) x[unknown_at_[k]] = std::exchange(y[k], 0);
}

}  // namespace hooke
