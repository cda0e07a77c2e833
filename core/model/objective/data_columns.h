// Says what each column of a fit's data stands for.
#pragma once

#include <string>
#include <vector>

#include "core/model/data/scene_data.h"
#include "core/system/layout.h"

namespace hooke {

// A column, and the one number of the model that it holds.
struct ColumnMatch {
  int column = 0;
  std::string name;
  Selection selection;
  bool is_parameter = false;
  bool mapped = false;  // Whether `columns` says so, and not just its heading.
};

// Every column but the time's that `columns` maps, or that is named like a number of the model.
// Throws BadInput, placed in `optimize.fit`.
std::vector<ColumnMatch> MatchWithModel(const v1::Fit& fit, const DataSeries& series,
                                        const Layout& layout);

}  // namespace hooke
