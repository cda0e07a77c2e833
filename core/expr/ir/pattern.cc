#include "core/expr/ir/pattern.h"

#include <algorithm>
#include <numeric>

namespace hooke {

std::vector<int32_t> Pattern::Rows() const {
  std::vector<int32_t> rows;
  rows.reserve(column.size());
  for (int32_t r = 0; r < height(); ++r) rows.resize(row_start[r + 1], r);
  return rows;
}

int32_t Pattern::Find(int32_t r, int32_t c) const {
  const std::span<const int32_t> row = Row(r);
  return row_start[r] +
         static_cast<int32_t>(std::lower_bound(row.begin(), row.end(), c) - row.begin());
}

Pattern Transposed(const Pattern& pattern) {
  Pattern result{.width = pattern.height(),
                 .row_start = std::vector<int32_t>(pattern.width + 1),
                 .column = std::vector<int32_t>(pattern.entries())};
  for (const int32_t c : pattern.column) ++result.row_start[c + 1];
  std::partial_sum(result.row_start.begin(), result.row_start.end(), result.row_start.begin());
  std::vector<int32_t> next = result.row_start;
  for (int32_t r = 0; r < pattern.height(); ++r) {
    for (const int32_t c : pattern.Row(r)) result.column[next[c]++] = r;
  }
  return result;
}

std::vector<int32_t> ConnectedBlocks(const Pattern& pattern) {
  std::vector<int32_t> parent(pattern.height());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](int32_t i) {
    while (parent[i] != i) i = parent[i] = parent[parent[i]];
    return i;
  };
  for (int32_t r = 0; r < pattern.height(); ++r) {
    for (const int32_t c : pattern.Row(r)) {
      const int32_t a = root(r);
      const int32_t b = root(c);
      parent[std::max(a, b)] = std::min(a, b);
    }
  }
  for (int32_t r = 0; r < pattern.height(); ++r) parent[r] = root(r);
  return parent;
}

}  // namespace hooke
