// Chooses what to draw of a run, and keeps that of its samples.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "client/picture/chart.h"
#include "client/picture/figure.h"
#include "client/picture/motion_panel.h"
#include "client/picture/thinning.h"

namespace hooke::client {

// Its memory does not grow with the length of the run.
class RunPlot {
 public:
  // `chosen` says that the user named the columns, and so wants a curve of each if they are few.
  // `figure` must outlive the plot.
  RunPlot(const v1::Scene& scene, const std::vector<std::string>& columns, bool chosen,
          const Figure& figure);

  void Add(Row row);

  // Has no title. Requires that `last` is the last row added.
  Chart Finish(Row last) const;

 private:
  // Columns against time, in one panel.
  struct Curves {
    std::string title;
    std::vector<std::string> labels;
    std::vector<size_t> columns;
    std::vector<Envelope> lines;
    // Whether it is left out if nothing in it changes.
    bool optional = false;

    void Include(const std::string& label, size_t column);
  };

  // The entries of an array, or one plain column.
  struct Family {
    std::string name;
    std::vector<size_t> columns;
    // For each column, its last index, and the one before that if there is one.
    std::vector<Point> indices;
    bool grid = false;
  };

  static std::vector<Family> FamiliesOf(const std::vector<std::string>& columns,
                                        const std::function<bool(size_t)>& wanted);
  void ChoosePlane(const std::vector<std::string>& columns);
  void ChooseMoverCurves();
  size_t PanelCount() const;
  static Panel ArrayPanel(const Family& array, const std::vector<std::vector<double>>& samples);

  const Figure& figure_;
  std::vector<Curves> curves_;
  std::vector<Family> arrays_;
  std::vector<std::string> left_out_;
  // The empty panel of one column against another, if there is one.
  std::optional<Panel> plane_;
  // The columns whose paths are drawn: those of `plane_`, or else the positions of `followed_`.
  std::vector<size_t> traced_;
  std::vector<size_t> followed_;
  EvenSelection<std::vector<double>> paths_;
  EvenSelection<std::vector<double>> samples_;
  size_t count_ = 0;
};

}  // namespace hooke::client
