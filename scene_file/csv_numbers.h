// Decides whether `,` and `.` in a table's numbers mark decimals or separate thousands.
#pragma once

#include <span>
#include <vector>

#include "scene_file/csv_cells.h"

namespace hooke::client {

// A cell for each row.
using CsvCells = std::vector<CsvCell>;

// The value of each cell of each column. It is NaN for what is no number, and for a number such as
// `1,234` where neither its column nor the rest of the table shows what it means.
std::vector<std::vector<double>> ReadNumbers(std::span<const CsvCells> columns, char delimiter);

}  // namespace hooke::client
