#include "client/picture/result_plots.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/picture/scale.h"
#include "client/picture/thinning.h"

namespace hooke::client {
namespace {

constexpr size_t kMostResults = 6;
constexpr size_t kMostLabels = 8;
constexpr size_t kMostDots = 20'000;

// A row for each method, with a dot at its `measure`.
Panel MethodPanel(const std::vector<v1::MethodReport>& methods, const std::string& title, bool log,
                  const std::function<double(const v1::MethodReport&)>& measure) {
  Panel panel = {.title = title, .x = {.log = log}, .y = {.reversed = true}};
  Series& dots = panel.series.emplace_back(Series{.mark = Mark::kDots, .weight = 1.4});
  for (const v1::MethodReport& report : methods) {
    const double value = measure(report);
    dots.points.push_back({value, static_cast<double>(panel.y.categories.size())});
    panel.y.categories.push_back(report.method() + (log && value == 0 ? " (0)" : ""));
  }
  if (!log) panel.series.push_back({.points = {{0, 0}}, .opacity = 0});
  return panel;
}

// Through the fitted values too, since the data may be denser than the `samples`.
std::vector<Point> ModelLine(const v1::FittedSeries& fit, std::vector<Point> samples) {
  for (int i = 0; i < fit.times_size(); ++i) samples.push_back({fit.times(i), fit.fitted(i)});
  std::ranges::stable_sort(samples, {}, &Point::x);
  Envelope line;
  for (const Point& point : samples) line.Add(point);
  return line.Points();
}

void AddFitPanels(const v1::Optimum& optimum, const FitCurves& models, Chart& chart) {
  std::vector<std::string> names;
  for (const v1::FittedSeries& fit : optimum.series()) {
    if (std::ranges::count(names, fit.name()) == 0) names.push_back(fit.name());
  }
  names.resize(std::min(names.size(), kMostResults));
  for (const std::string& name : names) {
    Panel curves = {.title = name + ": measured (dots) and fitted", .x = {.label = "t"}};
    Panel residuals = {.title = name + ": measured − fitted", .x = {.label = "t"}};
    const auto count = std::ranges::count(optimum.series(), name, &v1::FittedSeries::name);
    for (int s = 0; s < optimum.series_size(); ++s) {
      const v1::FittedSeries& fit = optimum.series(s);
      if (fit.name() != name) continue;
      const std::string color = SeriesColor(residuals.series.size());
      Envelope measured;
      Envelope missed;
      for (int i = 0; i < fit.times_size(); ++i) {
        measured.Add({fit.times(i), fit.measured(i)});
        missed.Add({fit.times(i), fit.measured(i) - fit.fitted(i)});
      }
      const std::string label = static_cast<size_t>(count) <= kMostLabels ? fit.experiment() : "";
      const double weight = fit.times_size() > 100 ? 0.4 : 0.85;
      curves.series.push_back({label, measured.Points(), Mark::kDots, color, 0.7, weight});
      curves.series.push_back({"", ModelLine(fit, models[s]), Mark::kLine, color});
      residuals.series.push_back({"", missed.Points(), Mark::kDots, color, 0.7, weight});
    }
    chart.panels.push_back(std::move(curves));
    chart.panels.push_back(std::move(residuals));
  }
}

// Logarithmic for sorted `levels` that are spaced more like that than evenly.
Axis SweptAxis(const std::string& name, const std::vector<double>& levels) {
  const double middle = levels[levels.size() / 2];
  return {.label = name,
          .log = levels.size() > 2 && levels.front() > 0 && levels.back() >= 100 * levels.front() &&
                 middle < levels.back() / 5};
}

size_t LevelOf(const std::vector<double>& levels, double value) {
  return std::ranges::lower_bound(levels, value) - levels.begin();
}

}  // namespace

Chart ComparisonChart(const v1::Comparison& comparison) {
  std::vector<v1::MethodReport> ran;
  std::vector<std::string> failed;
  for (const v1::MethodReport& report : comparison.methods()) {
    report.failure().empty() ? ran.push_back(report) : failed.push_back(report.method());
  }
  std::ranges::stable_sort(ran, std::greater(), &v1::MethodReport::error);
  Chart chart = {.note = "Errors are measured against " + comparison.reference()};
  if (!failed.empty()) absl::StrAppend(&chart.note, ". Failed: ", absl::StrJoin(failed, ", "));
  chart.panels = {MethodPanel(ran, "largest error", true, &v1::MethodReport::error),
                  MethodPanel(ran, "evaluations", true, &v1::MethodReport::evaluations),
                  MethodPanel(ran, "observed order", false, [](const auto& report) {
                    return report.has_order() ? report.order() : NAN;
                  })};
  if (std::ranges::any_of(ran, &v1::MethodReport::has_drift)) {
    chart.panels.push_back(
        MethodPanel(ran, "relative drift of what is conserved", true, &v1::MethodReport::drift));
  }
  return chart;
}

Chart OptimumChart(const v1::Optimum& optimum, const std::vector<Point>& history,
                   const FitCurves& models) {
  Chart chart = {
      .note = absl::StrCat(
          "Cost ", LabelText(optimum.cost()), " after ", optimum.iterations(), " iterations. ",
          optimum.converged() ? "Converged: " : "Not converged: ", optimum.stop_reason())};
  Panel& cost =
      chart.panels.emplace_back(Panel{.title = "cost", .x = {.label = "iteration", .whole = true}});
  Envelope line;
  for (const Point& point : history) line.Add(point);
  if (!history.empty()) {
    const auto [low, high] = std::ranges::minmax(history, {}, &Point::y);
    cost.y.log = low.y >= 0 && high.y > 30 * low.y;
    if (cost.y.log && low.y == 0) cost.title += ", until it is 0";
  }
  cost.series.push_back({.points = line.Points()});
  if (history.size() <= 60)
    cost.series.push_back({"", history, Mark::kDots, SeriesColor(0), 1, 0.8});
  AddFitPanels(optimum, models, chart);
  // The first panel is the largest, and of a fit people want to see the data.
  if (chart.panels.size() > 1) std::swap(chart.panels[0], chart.panels[1]);
  return chart;
}

void AddBeforeAndAfter(const Chart& before, Chart after, Chart& chart) {
  after.panels.resize(std::min(after.panels.size(), kMostResults - 1));
  for (Panel& panel : after.panels) {
    const auto old = std::ranges::find(before.panels, panel.title, &Panel::title);
    if (old == before.panels.end() || panel.series.size() != 1 || old->series.size() != 1) {
      panel.title = "after: " + panel.title;
    } else {
      panel.series[0].label = "after";
      panel.series.insert(panel.series.begin(),
                          {"before", old->series[0].points, Mark::kDashes, kMutedColor});
    }
    chart.panels.push_back(std::move(panel));
  }
}

SweepPlot::SweepPlot(const std::vector<std::string>& columns, size_t axes,
                     const std::vector<std::string>& outputs) {
  for (size_t c = 0; c < columns.size(); ++c) {
    if (c != axes) (c < axes ? axes_ : results_).push_back({c, columns[c]});
  }
  if (results_.size() > kMostResults) {
    std::ranges::stable_partition(
        results_, [&](const Column& column) { return std::ranges::count(outputs, column.name); });
    left_out_ = results_.size() - kMostResults;
    results_.resize(kMostResults);
  }
  results_.push_back({axes, "t"});
}

void SweepPlot::Add(Row row) {
  for (Column& column : axes_) column.values.push_back(row[column.number]);
  for (Column& column : results_) column.values.push_back(row[column.number]);
}

Panel SweepPlot::PanelOf(const Column& result,
                         const std::vector<std::vector<double>>& levels) const {
  // The axes by their number of values, the longest first.
  std::vector<size_t> order(axes_.size());
  for (size_t a = 0; a < order.size(); ++a) order[a] = a;
  std::ranges::stable_sort(order, std::greater(), [&](size_t a) { return levels[a].size(); });
  const auto varied = std::ranges::count_if(levels, [](auto& level) { return level.size() > 1; });
  const size_t first = order[0];
  const size_t second = varied > 1 ? order[1] : first;
  const std::vector<double>& x = axes_[first].values;
  const std::vector<double>& y = axes_[second].values;
  Panel panel = {.title = result.name, .x = SweptAxis(axes_[first].name, levels[first])};
  if (varied > 2) {
    EvenSelection<Point> dots(kMostDots);
    for (size_t m = 0; m < x.size(); ++m) dots.Offer([&] { return Point{x[m], result.values[m]}; });
    panel.series.push_back({"", dots.EndingWith({x.back(), result.values.back()}), Mark::kDots,
                            SeriesColor(0), 0.6, 0.6});
    return panel;
  }
  Heatmap grid = {levels[first], varied > 1 ? levels[second] : std::vector<double>(1)};
  grid.values.assign(grid.x.size() * grid.y.size(), NAN);
  for (size_t m = 0; m < x.size(); ++m) {
    const size_t row = varied > 1 ? LevelOf(grid.y, y[m]) : 0;
    grid.values[row * grid.x.size() + LevelOf(grid.x, x[m])] = result.values[m];
  }
  if (grid.y.size() > kMostLabels) {
    panel.y = SweptAxis(axes_[second].name, levels[second]);
    panel.heatmap = std::move(grid);
    return panel;
  }
  for (size_t j = 0; j < grid.y.size(); ++j) {
    Envelope line;
    for (size_t i = 0; i < grid.x.size(); ++i)
      line.Add({grid.x[i], grid.values[j * grid.x.size() + i]});
    const std::string label =
        varied > 1 ? absl::StrCat(axes_[second].name, " = ", LabelText(grid.y[j])) : "";
    panel.series.push_back({label, line.Points(), Mark::kLine, SeriesColor(j)});
    if (grid.x.size() > 30) continue;
    panel.series.push_back({"", line.Points(), Mark::kDots, SeriesColor(j), 1, 0.8});
  }
  return panel;
}

Chart SweepPlot::Finish() const {
  std::vector<std::vector<double>> levels;
  levels.reserve(axes_.size());
  for (const Column& axis : axes_) levels.push_back(Distinct(axis.values));
  const std::vector<double>& ends = results_.back().values;
  std::vector<double> good;
  std::ranges::copy_if(ends, std::back_inserter(good), [](double t) { return !std::isnan(t); });
  Chart chart = {.note = absl::StrCat("The last sample of each of ", ends.size(), " runs")};
  if (good.size() < ends.size()) {
    absl::StrAppend(&chart.note, ". ", ends.size() - good.size(), " failed, and leave gaps");
  }
  if (left_out_ > 0) absl::StrAppend(&chart.note, ". --columns shows the other ", left_out_);
  // The end differs only where an event stops a run.
  const bool same_end = Distinct(good).size() <= 1 && results_.size() > 1;
  for (size_t r = 0; r + (same_end ? 1 : 0) < results_.size(); ++r) {
    chart.panels.push_back(PanelOf(results_[r], levels));
  }
  return chart;
}

}  // namespace hooke::client
