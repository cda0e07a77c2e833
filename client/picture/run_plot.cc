#include "client/picture/run_plot.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/picture/scale.h"

namespace hooke::client {
namespace {

constexpr size_t kMostPanels = 8;
constexpr size_t kMostChosenPanels = 16;
constexpr size_t kMostLines = 7;
constexpr size_t kMostPathPoints = 16'000;
constexpr size_t kMostFlashes = 16;

// A column that is absent has the time's number, and the value 0.
std::vector<double> Selected(Row row, const std::vector<size_t>& columns) {
  std::vector<double> values;
  values.reserve(columns.size());
  for (const size_t column : columns) values.push_back(column == 0 ? 0 : row[column]);
  return values;
}

bool IsLevel(const Envelope& line) {
  const std::vector<Point> points = line.Points();
  return std::ranges::all_of(points, [&](const Point& point) { return point.y == points[0].y; });
}

std::vector<double> Levels(const std::vector<Point>& points, double Point::*coordinate) {
  std::vector<double> values;
  values.reserve(points.size());
  for (const Point& point : points) values.push_back(point.*coordinate);
  return Distinct(std::move(values));
}

}  // namespace

void RunPlot::Curves::Include(const std::string& label, size_t column) {
  labels.push_back(label);
  columns.push_back(column);
  lines.emplace_back();
}

std::vector<RunPlot::Family> RunPlot::FamiliesOf(const std::vector<std::string>& columns,
                                                 const std::function<bool(size_t)>& wanted) {
  std::vector<Family> families;
  std::map<std::string, size_t> numbers;
  for (size_t c = 1; c < columns.size(); ++c) {
    if (!wanted(c)) continue;
    // `u[3][4]'` is of the family `u[i][j]'`.
    std::string name;
    Point index;
    int rank = 0;
    for (const char* at = columns[c].c_str(); *at != '\0'; ++at) {
      name += *at;
      if (*at != '[') continue;
      char* end = nullptr;
      index = {static_cast<double>(std::strtoll(at + 1, &end, 10)), index.x};
      name += rank++ == 0 ? "i" : "j";
      at = end - 1;
    }
    const auto [entry, fresh] = numbers.emplace(name, families.size());
    if (fresh) families.push_back({.name = name, .grid = rank > 1});
    families[entry->second].columns.push_back(c);
    families[entry->second].indices.push_back(index);
  }
  return families;
}

RunPlot::RunPlot(const v1::Scene& scene, const std::vector<std::string>& columns, bool chosen,
                 const Figure& figure)
    : figure_(figure), paths_(kMostPathPoints), samples_(kMostFlashes) {
  const bool each = chosen && columns.size() <= kMostChosenPanels + 1;
  std::vector<Family> families =
      FamiliesOf(columns, [&](size_t column) { return each || !figure.Covers(column); });
  if (figure.empty() && !chosen) ChoosePlane(columns);
  if (figure.landmarks().size() <= kMostLines) followed_ = figure.landmarks();
  for (const size_t m : followed_) {
    const std::array<size_t, 3>& position = figure.movers()[m].position;
    traced_.insert(traced_.end(), position.begin(), position.end());
  }
  const size_t most = chosen ? kMostChosenPanels : kMostPanels;
  if (PanelCount() + families.size() > most) {
    // What the scene reports goes first, and derivatives last.
    std::ranges::stable_sort(families, {}, [&](const Family& family) {
      const auto is_it = [&](const v1::Assignment& output) { return output.name() == family.name; };
      return std::ranges::any_of(scene.outputs(), is_it) ? 0 : family.name.ends_with('\'') ? 2 : 1;
    });
  }
  for (Family& family : families) {
    if (PanelCount() >= most && !each) {
      left_out_.push_back(family.name);
    } else if (family.columns.size() > kMostLines) {
      arrays_.push_back(std::move(family));
    } else {
      const bool one = family.columns.size() == 1;
      Curves& curves = curves_.emplace_back(Curves{one ? columns[family.columns[0]] : family.name});
      for (const size_t column : family.columns) curves.Include(one ? "" : columns[column], column);
    }
  }
  if (!each) ChooseMoverCurves();
}

size_t RunPlot::PanelCount() const {
  return (plane_ || !figure_.empty() ? 1 : 0) + curves_.size() + arrays_.size();
}

// The path of `x` and `y`, or the phase portrait of a scene with one second-order state.
void RunPlot::ChoosePlane(const std::vector<std::string>& columns) {
  const auto find = [&](const std::string& name) -> size_t {
    return std::ranges::find(columns, name) - columns.begin();
  };
  const auto is_rate = [](const std::string& name) { return name.ends_with('\''); };
  const bool path = std::max(find("x"), find("y")) < columns.size();
  if (path) {
    traced_ = {find("x"), find("y")};
  } else if (std::ranges::count_if(columns, is_rate) == 1 &&
             find(columns[1] + "'") < columns.size()) {
    traced_ = {1, find(columns[1] + "'")};
  } else {
    return;
  }
  plane_ = Panel{.title = absl::StrCat(columns[traced_[1]], " against ", columns[traced_[0]]),
                 .x = {.label = columns[traced_[0]]},
                 .y = {.label = columns[traced_[1]]},
                 .same_scale = path && find("x'") < columns.size() && find("y'") < columns.size()};
}

void RunPlot::ChooseMoverCurves() {
  std::array<Curves, 4> panels = {{{"x"}, {"y"}, {"z"}}};
  for (const size_t m : followed_) {
    const Figure::Mover& mover = figure_.movers()[m];
    for (size_t k = 0; k < 3; ++k) {
      if (mover.position[k] != 0) panels[k].Include(mover.name, mover.position[k]);
      if (mover.spin[k] == 0 || panels[3].columns.size() > k) continue;
      panels[3].title = "angular velocity of " + mover.name;
      panels[3].Include(std::string("w") + "xyz"[k], mover.spin[k]);
    }
  }
  for (Curves& curves : panels) {
    curves.optional = true;
    if (!curves.columns.empty() && PanelCount() < kMostPanels) curves_.push_back(std::move(curves));
  }
}

void RunPlot::Add(Row row) {
  ++count_;
  for (Curves& curves : curves_) {
    for (size_t c = 0; c < curves.columns.size(); ++c) {
      curves.lines[c].Add({row[0], row[curves.columns[c]]});
    }
  }
  paths_.Offer([&] { return Selected(row, traced_); });
  samples_.Offer([&] { return std::vector<double>(row.begin(), row.end()); });
}

Panel RunPlot::ArrayPanel(const Family& array, const std::vector<std::vector<double>>& samples) {
  Panel panel = {.title = array.name, .x = {.label = "i", .whole = true}};
  if (array.grid) {
    panel.title += " at t = " + LabelText(samples.back()[0]);
    panel.y = {.label = "j", .whole = true};
    Heatmap& map = panel.heatmap.emplace(
        Heatmap{Levels(array.indices, &Point::y), Levels(array.indices, &Point::x)});
    map.values.assign(map.x.size() * map.y.size(), kLineBreak.x);
    for (size_t c = 0; c < array.columns.size(); ++c) {
      const size_t i = std::ranges::lower_bound(map.x, array.indices[c].y) - map.x.begin();
      const size_t j = std::ranges::lower_bound(map.y, array.indices[c].x) - map.y.begin();
      map.values[j * map.x.size() + i] = samples.back()[array.columns[c]];
    }
    return panel;
  }
  const ColorBar bar = panel.bar.emplace(ColorBar{"t", samples.front()[0], samples.back()[0]});
  for (const std::vector<double>& sample : samples) {
    Envelope line;
    for (size_t c = 0; c < array.columns.size(); ++c) {
      line.Add({array.indices[c].x, sample[array.columns[c]]});
    }
    const double age = bar.to == bar.from ? 0 : (sample[0] - bar.from) / (bar.to - bar.from);
    panel.series.push_back({.points = line.Points(), .color = RampColor(age)});
  }
  return panel;
}

Chart RunPlot::Finish(Row last) const {
  const auto samples = samples_.EndingWith({last.begin(), last.end()});
  const auto paths = paths_.EndingWith(Selected(last, traced_));
  const Mark mark = count_ == 1 ? Mark::kDots : Mark::kLine;
  Chart chart = {.note = absl::StrCat(count_, count_ == 1 ? " sample" : " samples")};
  if (!left_out_.empty()) {
    absl::StrAppend(&chart.note, ". --columns shows the others: ", absl::StrJoin(left_out_, ", "));
  }
  if (plane_) {
    Series& series = chart.panels.emplace_back(*plane_).series.emplace_back(Series{.mark = mark});
    series.points.reserve(paths.size());
    for (const std::vector<double>& at : paths) series.points.push_back({at[0], at[1]});
    if (paths.size() > 1000) series.weight = 0.45;
  } else if (!figure_.empty()) {
    std::vector<Trail> trails;
    for (const size_t m : followed_) {
      const size_t k = 3 * trails.size();
      Trail& trail = trails.emplace_back(Trail{figure_.movers()[m].name});
      trail.points.reserve(paths.size());
      for (const std::vector<double>& at : paths)
        trail.points.push_back({at[k], at[k + 1], at[k + 2]});
    }
    chart.panels.push_back(MotionPanel(figure_, samples, trails));
  }
  for (const Family& array : arrays_) chart.panels.push_back(ArrayPanel(array, samples));
  for (const Curves& curves : curves_) {
    if (curves.optional && std::ranges::all_of(curves.lines, IsLevel)) continue;
    Panel& panel = chart.panels.emplace_back(Panel{.title = curves.title, .x = {.label = "t"}});
    for (size_t c = 0; c < curves.lines.size(); ++c) {
      // A labelled line has the colour of the same thing's trail.
      const size_t color = curves.labels[c].empty() ? 0 : c + 1;
      panel.series.push_back(
          {curves.labels[c], curves.lines[c].Points(), mark, SeriesColor(color)});
    }
  }
  return chart;
}

}  // namespace hooke::client
