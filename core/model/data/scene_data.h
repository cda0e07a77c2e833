// The data files of a scene's tables, events and fit, with their times on one clock.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/data/data_file.h"

namespace hooke {

// A file, and the column that the others are read against: its time, or a table's argument.
struct DataSeries {
  DataFile file;
  int argument = 0;
  // That column's values, with NaN for a missing one. Dates and clock times count from the earliest
  // in any of the scene's files.
  std::vector<double> arguments;
  int value = 0;  // In a table, the column of its values.
};

// The scene must outlive it.
class SceneData {
 public:
  // Throws BadInput if a file does not show which columns are meant, or its times cannot be read.
  explicit SceneData(const v1::Scene& scene);

  // Of `tables[0]`, `events[0].at` or `optimize.fit`, which must have a `file` or `data`.
  const DataSeries& Of(const std::string& field) const { return series_.at(field); }

 private:
  std::map<std::string, DataSeries> series_;
};

}  // namespace hooke
