// Reads a column of dates or clock times as instants.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "core/model/data/data_file.h"

namespace hooke {

struct CalendarColumn {
  // Instants can be compared only with those of their own kind. Elapsed times count from the
  // Unix epoch, which stands for 0.
  enum class Kind : uint8_t { kClockOnly, kLocal, kZoned, kElapsed };

  // For each row; nothing where the cell is missing.
  std::vector<std::optional<absl::Time>> instants;
  Kind kind = Kind::kLocal;
  bool only_dates = true;
  int first_row = 0;  // The first that has an instant.
};

// Nothing for a column of plain numbers. Clock times take their dates from a column `date`, if
// there is one. `groups` is the column that names the experiments, each of which has its own times.
// Throws BadInput for a cell that is not like the rest, or could be read in two ways.
std::optional<CalendarColumn> ReadCalendarColumn(const DataFile& file, int column,
                                                 std::optional<int> groups);

}  // namespace hooke
