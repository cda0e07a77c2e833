// Finds the rows of a table that sum up others.
#pragma once

#include <span>
#include <vector>

#include "scene_file/csv_cells.h"

namespace hooke::client {

// For each of `rows`, whether it is a total or an average and no data. Such a row is labelled with
// a word such as `Total`, or is the last one and holds the sums of the rest under a label of its
// own. Rows that share a label, and do not sum those above them, are a series of that name.
std::vector<bool> FindTotals(std::span<const CsvRecord* const> rows);

}  // namespace hooke::client
