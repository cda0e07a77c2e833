// Reads a table of numbers from a file as people and spreadsheets save it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "scene_file/text_file.h"

namespace hooke::client {

struct CsvColumn {
  // Empty if it has no heading.
  std::string name;
  // One for each row. NaN for a cell that is not surely a number.
  std::vector<double> values;
  // Where the cell of each row starts in the file.
  std::vector<uint32_t> offsets;
  // If some cell is neither missing nor has a value: every cell as written, and empty for a missing
  // one. Whether that is a fault is left to whoever knows what the column is read as.
  std::vector<std::string> cells;
};

struct CsvTable {
  std::vector<CsvColumn> columns;
  // If rows of totals were left out: the place of the first, and why.
  std::string warning;
};

// Finds the delimiter, the decimal mark and the heading, if there is one, and skips titles, units,
// comments, blank lines and totals. INVALID_ARGUMENT, placed in `file`, for a row that is too long
// and for a file with no data.
absl::StatusOr<CsvTable> ReadCsvTable(const TextFile& file);

}  // namespace hooke::client
