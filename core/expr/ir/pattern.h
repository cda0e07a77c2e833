#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hooke {

// Where a sparse matrix may be nonzero. Its values are stored row by row, in the order of `column`.
struct Pattern {
  int32_t height() const { return static_cast<int32_t>(row_start.size()) - 1; }
  int32_t entries() const { return row_start.back(); }
  // The columns of row `r`.
  std::span<const int32_t> Row(int32_t r) const {
    return {column.begin() + row_start[r], column.begin() + row_start[r + 1]};
  }
  // The row of each entry.
  std::vector<int32_t> Rows() const;
  // The position of an entry that the pattern holds.
  int32_t Find(int32_t r, int32_t c) const;
  // Closes the row whose columns were just appended.
  void EndRow() { row_start.push_back(static_cast<int32_t>(column.size())); }

  int32_t width = 0;
  std::vector<int32_t> row_start = {0};
  std::vector<int32_t> column;  // Increasing within a row.
};

Pattern Transposed(const Pattern& pattern);

// For a square pattern: for each row, the first row of the independent block that it belongs to.
std::vector<int32_t> ConnectedBlocks(const Pattern& pattern);

}  // namespace hooke
