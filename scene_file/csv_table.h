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
  // One for each row: NaN for a missing cell, and for every cell of a column of text.
  std::vector<double> values;
  // Where the cell of each row starts in the file.
  std::vector<uint32_t> offsets;
  // For a column of text, its first cell that is no number. Otherwise empty.
  std::string text;
  // With Words::kKeep, if it holds any word: every cell as written, and empty for a missing one.
  std::vector<std::string> cells;
  // If its numbers may have been misread: the place of one, why, and the remedy. At most one column
  // of a table has it.
  std::string warning;
};

// What becomes of a word among numbers. kKeep leaves that to whoever knows if the column is read.
enum class Words : uint8_t { kRefuse, kKeep };

// Finds the delimiter, the decimal mark and the heading, if there is one, and skips titles, units,
// comments and blank lines. A column in which most cells are text is kept, so that the others keep
// their positions. INVALID_ARGUMENT, placed in `file`, for any other cell that is no number, for a
// number that could be read in two ways, and for a file with no numbers.
absl::StatusOr<std::vector<CsvColumn>> ReadCsvTable(const TextFile& file,
                                                    Words policy = Words::kRefuse);

}  // namespace hooke::client
