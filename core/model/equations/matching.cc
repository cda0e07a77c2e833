#include "core/model/equations/matching.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/linear/linear_solver.h"

namespace hooke {
namespace {

constexpr int32_t kLargestDense = 300;
constexpr double kCancelled = 1e-13;

}  // namespace

std::vector<int32_t> MatchRowsToColumns(const Pattern& pattern) {
  std::vector<int32_t> row_of(pattern.width, -1);
  std::vector<int32_t> column_of(pattern.height(), -1);
  std::vector<int32_t> reached_from(pattern.width);
  std::vector<int32_t> reached_in(pattern.width, -1);
  std::vector<int32_t> rows;
  for (int32_t start = 0; start < pattern.height(); ++start) {
    PollInterruption();
    // Breadth first along alternating paths, to a column that is free.
    int32_t free = -1;
    rows.assign(1, start);
    for (size_t next = 0; next < rows.size() && free < 0; ++next) {
      for (const int32_t c : pattern.Row(rows[next])) {
        if (std::exchange(reached_in[c], start) == start) continue;
        reached_from[c] = rows[next];
        if (row_of[c] >= 0) {
          rows.push_back(row_of[c]);
        } else if (free < 0 || c == start) {
          free = c;
        }
      }
    }
    while (free >= 0) {
      row_of[free] = reached_from[free];
      std::swap(free, column_of[row_of[free]]);
    }
  }
  return row_of;
}

int32_t DependentRow(const std::shared_ptr<const Pattern>& pattern,
                     const std::vector<double>& values) {
  const int32_t n = pattern->height();
  if (n > kLargestDense) return AnalysePattern(pattern).NewSolver()->Factor(values.data()) ? -1 : 0;
  std::vector<std::vector<double>> reduced;
  std::vector<size_t> pivots;
  for (int32_t r = 0; r < n; ++r) {
    std::vector<double> row(n);
    std::vector<double> terms(n);  // The size of all that went into each entry.
    for (int32_t e = pattern->row_start[r]; e < pattern->row_start[r + 1]; ++e) {
      terms[pattern->column[e]] = std::abs(row[pattern->column[e]] = values[e]);
    }
    for (size_t k = 0; k < pivots.size(); ++k) {
      const double factor = row[pivots[k]] / reduced[k][pivots[k]];
      for (int32_t c = 0; c < n && factor != 0; ++c) {
        row[c] -= factor * reduced[k][c];
        terms[c] += std::abs(factor * reduced[k][c]);
      }
    }
    for (int32_t c = 0; c < n; ++c) row[c] = std::abs(row[c]) <= kCancelled * terms[c] ? 0 : row[c];
    const auto largest = std::max_element(
        row.begin(), row.end(), [](double a, double b) { return std::abs(a) < std::abs(b); });
    if (*largest == 0) return r;
    pivots.push_back(largest - row.begin());
    reduced.push_back(std::move(row));
  }
  return -1;
}

}  // namespace hooke
