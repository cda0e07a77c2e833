// Charts as plain data, and their drawing as SVG.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace hooke::client {

// One that an axis cannot show is left out, and breaks its line.
struct Point {
  double x = 0;
  double y = 0;
};

inline constexpr Point kLineBreak = {std::numeric_limits<double>::quiet_NaN(), 0};
inline constexpr char kMutedColor[] = "#9aa3af";

// One of a few colours that are told apart with any colour vision.
std::string SeriesColor(size_t index);

// From dark blue at 0 to yellow at 1, evenly in lightness.
std::string RampColor(double fraction);

enum class Mark : uint8_t {
  kLine,
  kDashes,
  kDots,
  // Each piece between two breaks is a filled polygon.
  kArea,
};

struct Series {
  // Empty keeps it out of the legend.
  std::string label;
  std::vector<Point> points;
  Mark mark = Mark::kLine;
  std::string color = SeriesColor(0);
  double opacity = 1;
  // Of a line's width or a dot's size, beside the usual one.
  double weight = 1;
  // Whether it is only cut to the room that the other series take.
  bool backdrop = false;
};

struct Axis {
  std::string label;
  bool log = false;
  bool reversed = false;
  // Whether its ticks are whole numbers.
  bool whole = false;
  // If any, the names of 0, 1 and so on, which are then its only ticks.
  std::vector<std::string> categories;
};

// Coloured cells around the points of a grid.
struct Heatmap {
  // Increasing.
  std::vector<double> x;
  std::vector<double> y;
  // The value at x[i] and y[j] is at j * x.size() + i. One that is not finite leaves a gap.
  std::vector<double> values;
};

// A legend for RampColor.
struct ColorBar {
  std::string label;
  double from = 0;
  double to = 1;
};

struct Panel {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
  std::optional<Heatmap> heatmap;
  std::optional<ColorBar> bar;
  // Whether a unit is as long on both axes.
  bool same_scale = false;
};

struct Chart {
  std::string title;
  std::string note;
  std::vector<Panel> panels;
};

// A whole SVG document. The chart's texts must be UTF-8, and stay text whatever they hold.
std::string Svg(const Chart& chart);

// `text` for use in an XML element or a quoted attribute.
std::string XmlText(const std::string& text);

}  // namespace hooke::client
