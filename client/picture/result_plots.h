// Charts of comparisons, optimizations and sweeps. They have no titles.
#pragma once

#include <string>
#include <vector>

#include "client/picture/chart.h"
#include "client/picture/row_reader.h"
#include "hooke/v1/results.pb.h"

namespace hooke::client {

Chart ComparisonChart(const v1::Comparison& comparison);

// For each series of a fit, samples of the fitted model. A series may have none.
using FitCurves = std::vector<std::vector<Point>>;

// The cost at each iteration of `history`, and for a fit the data, the model and the residuals.
Chart OptimumChart(const v1::Optimum& optimum, const std::vector<Point>& history,
                   const FitCurves& models);

// Adds to `chart` what a run shows `after` an optimization, over the same curves from `before` it.
void AddBeforeAndAfter(const Chart& before, Chart after, Chart& chart);

// Keeps the last samples of a sweep's members.
class SweepPlot {
 public:
  static constexpr int64_t kMostMembers = 4'000'000;

  // The first `axes` of the `columns` are the grid's, and `t` follows them. `outputs` are drawn in
  // preference to the other columns.
  SweepPlot(const std::vector<std::string>& columns, size_t axes,
            const std::vector<std::string>& outputs);

  void Add(Row row);

  // Requires a row.
  Chart Finish() const;

 private:
  struct Column {
    size_t number;
    std::string name;
    std::vector<double> values;
  };

  Panel PanelOf(const Column& result, const std::vector<std::vector<double>>& levels) const;

  std::vector<Column> axes_;
  // The last is `t`.
  std::vector<Column> results_;
  size_t left_out_ = 0;
};

}  // namespace hooke::client
