#include "client/picture/chart.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/picture/scale.h"
#include "core/base/text.h"
#include "scene_file/text_file.h"

namespace hooke::client {
namespace {

// Lengths are in pixels.
constexpr double kPageWidth = 920;
constexpr double kHeaderHeight = 58;
constexpr double kLineHeight = 17;
// An estimate, since the reader's fonts are not known.
constexpr double kCharacterWidth = 6.8;
constexpr size_t kLongestLabel = 28;
constexpr size_t kMostCellsAcross = 160;
constexpr int kRampLevels = 64;
constexpr char kStrongText[] = R"( font-weight="600" fill="#111827")";

struct Frame {
  double left;
  double top;
  double width;
  double height;

  double right() const { return left + width; }
  double bottom() const { return top + height; }
};

std::string TextAt(double x, double y, const std::string& text, const char* anchor = "start",
                   const std::string& style = "") {
  if (text.empty()) return "";
  return absl::StrFormat("<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\"%s>%s</text>\n", x, y,
                         anchor, style, XmlText(text));
}

std::string RectangleAt(const Frame& frame, const std::string& style) {
  return absl::StrFormat("<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" %s/>\n",
                         frame.left, frame.top, frame.width, frame.height, style);
}

std::string PathOf(const Series& series, const std::string& steps) {
  const bool area = series.mark == Mark::kArea;
  const double width = series.mark == Mark::kDots ? 6.5 : area ? 0.8 : 1.7;
  return absl::StrFormat(
      "<path d=\"%s\" stroke=\"%s\" stroke-width=\"%.2f\" opacity=\"%.2f\" %s%s/>\n", steps,
      series.color, width * series.weight, series.opacity,
      area ? absl::StrCat("fill=\"", series.color, R"(" fill-opacity="0.25")") : "fill=\"none\"",
      series.mark == Mark::kDashes ? " stroke-dasharray=\"5 4\"" : "");
}

double WidthOf(const std::string& text) {
  return kCharacterWidth * static_cast<double>(CountCharacters(text));
}

// The edges of the cells around `centres`, of which only every `stride`th is drawn.
std::vector<double> CellEdges(const std::vector<double>& centres, size_t stride, bool log) {
  if (centres.size() == 1) return {centres[0] - 0.5, centres[0] + 0.5};
  const auto between = [&](size_t a, size_t b, double part) {
    return log ? centres[a] * std::pow(centres[b] / centres[a], part)
               : std::lerp(centres[a], centres[b], part);
  };
  std::vector<double> edges = {between(0, 1, -0.5)};
  for (size_t i = stride; i < centres.size(); i += stride) edges.push_back(between(i - 1, i, 0.5));
  edges.push_back(between(centres.size() - 2, centres.size() - 1, 1.5));
  return edges;
}

class PanelDrawing {
 public:
  PanelDrawing(const Panel& panel, const Frame& room, std::string& out)
      : panel_(panel), room_(room), x_(panel.x), y_(panel.y), bar_(panel.bar), out_(out) {}

  void Draw(size_t number) {
    FitScales();
    double left = 62;
    for (const std::string& name : panel_.y.categories) left = std::max(left, WidthOf(name) + 24);
    if (!panel_.y.label.empty()) left += 12;
    out_ += TextAt(room_.left + left, room_.top + 16, Shortened(panel_.title, 56), "start",
                   absl::StrCat(" font-size=\"13\"", kStrongText));
    const double top = DrawLegend(room_.left + left, room_.top + 16) + 9;
    plot_ = {room_.left + left, top, room_.width - left - (bar_ ? 84 : 20),
             room_.bottom() - 44 - top};
    if (panel_.same_scale) {
      const long double unit = std::max(x_.span() / plot_.width, y_.span() / plot_.height);
      x_.Widen(unit * plot_.width);
      y_.Widen(unit * plot_.height);
    }
    DrawAxes();
    absl::StrAppend(&out_, "<clipPath id=\"p", number, "\">", RectangleAt(plot_, ""),
                    "</clipPath>\n<g clip-path=\"url(#p", number, ")\">\n");
    if (panel_.heatmap) DrawCells();
    for (const Series& series : panel_.series) DrawSeries(series);
    out_ += "</g>\n";
    out_ += RectangleAt(plot_, R"(fill="none" stroke="#c7ccd4")");
    if (bar_) DrawBar();
  }

 private:
  double X(double value) const {
    return plot_.left + plot_.width * std::clamp(x_.Fraction(value), -1e4, 1e4);
  }
  double Y(double value) const {
    return plot_.bottom() - plot_.height * std::clamp(y_.Fraction(value), -1e4, 1e4);
  }
  bool CanShow(const Point& point) const { return x_.CanShow(point.x) && y_.CanShow(point.y); }
  static size_t Stride(size_t cells) { return (cells - 1) / kMostCellsAcross + 1; }

  void Include(const Point& point) {
    if (!CanShow(point)) return;
    x_.Include(point.x);
    y_.Include(point.y);
  }

  void FitScales() {
    bool dots = panel_.same_scale;
    for (const Series& series : panel_.series) {
      if (series.backdrop) continue;
      dots |= series.mark == Mark::kDots;
      for (const Point& point : series.points) Include(point);
    }
    if (const std::optional<Heatmap>& map = panel_.heatmap) {
      x_edges_ = CellEdges(map->x, Stride(map->x.size()), panel_.x.log);
      y_edges_ = CellEdges(map->y, Stride(map->y.size()), panel_.y.log);
      Include({x_edges_.front(), y_edges_.front()});
      Include({x_edges_.back(), y_edges_.back()});
      bar_ = ColorBar{.from = NAN, .to = NAN};
      for (const double value : map->values) {
        if (!std::isfinite(value)) continue;
        bar_->from = std::fmin(bar_->from, value);
        bar_->to = std::fmax(bar_->to, value);
      }
    }
    x_.Close(dots ? 0.05 : 0);
    y_.Close(panel_.heatmap ? 0 : 0.06);
  }

  // Returns the baseline of its last line, or `baseline` if it is empty.
  double DrawLegend(double left, double baseline) {
    double at = room_.right();
    for (const Series& series : panel_.series) {
      if (series.label.empty()) continue;
      const std::string label = Shortened(series.label, kLongestLabel);
      if (at + WidthOf(label) + 30 > room_.right()) {
        at = left;
        baseline += kLineHeight;
      }
      const bool dot = series.mark == Mark::kDots;
      out_ += PathOf(
          series, absl::StrFormat("M%.1f %.1fh%d", at + (dot ? 9 : 1), baseline - 4, dot ? 0 : 14));
      out_ += TextAt(at + 20, baseline, label);
      at += WidthOf(label) + 32;
    }
    return baseline;
  }

  void DrawAxes() {
    std::string grid;
    for (const Scale::Tick& tick : x_.Ticks(static_cast<int>(plot_.width / 58))) {
      absl::StrAppendFormat(&grid, "M%.1f %.1fv%.1f", X(tick.value), plot_.top, plot_.height);
      out_ += TextAt(X(tick.value), plot_.bottom() + 16, tick.text, "middle");
    }
    for (const Scale::Tick& tick : y_.Ticks(std::max(4, static_cast<int>(plot_.height / 30)))) {
      absl::StrAppendFormat(&grid, "M%.1f %.1fh%.1f", plot_.left, Y(tick.value), plot_.width);
      out_ += TextAt(plot_.left - 6, Y(tick.value) + 4, tick.text, "end");
    }
    absl::StrAppend(&out_, "<path d=\"", grid, "\" stroke=\"#eceef1\"/>\n");
    const auto beyond = [](const Scale& scale) {
      return scale.offset() == 0 ? "" : "from " + LabelText(scale.offset(), 15);
    };
    out_ += TextAt(
        plot_.left + plot_.width / 2, plot_.bottom() + 33,
        Shortened(panel_.x.label, kLongestLabel) + (x_.offset() == 0 ? "" : ", " + beyond(x_)),
        "middle");
    out_ += TextAt(plot_.right(), plot_.top - 9, beyond(y_), "end");
    const double x = room_.left + 22;
    const double y = plot_.top + plot_.height / 2;
    out_ += TextAt(x, y, Shortened(panel_.y.label, kLongestLabel), "middle",
                   absl::StrFormat(" transform=\"rotate(-90 %.1f %.1f)\"", x, y));
  }

  void DrawSeries(const Series& series) {
    std::string steps;
    std::string previous;
    for (const Point& point : series.points) {
      if (!CanShow(point)) {
        previous.clear();
        continue;
      }
      std::string place = absl::StrFormat("%.1f %.1f", X(point.x), Y(point.y));
      if (place == previous) continue;
      // A step of no length is drawn as its round cap.
      const bool starts = previous.empty() || series.mark == Mark::kDots;
      absl::StrAppend(&steps, starts ? "M" : "L", place, starts ? "h0" : "");
      // XML parsers refuse a very long attribute.
      if (steps.size() > 500'000) {
        out_ += PathOf(series, steps);
        steps = "M" + place;
      }
      previous = std::move(place);
    }
    if (!steps.empty()) out_ += PathOf(series, steps);
  }

  void DrawCells() {
    const Heatmap& map = *panel_.heatmap;
    std::array<std::string, kRampLevels + 1> cells;
    const double span = bar_->to / 2 - bar_->from / 2;
    for (size_t j = 0; j + 1 < y_edges_.size(); ++j) {
      for (size_t i = 0; i + 1 < x_edges_.size(); ++i) {
        const double value =
            map.values[j * Stride(map.y.size()) * map.x.size() + i * Stride(map.x.size())];
        if (!std::isfinite(value)) continue;
        const double fraction = span > 0 ? (value / 2 - bar_->from / 2) / span : 0.5;
        absl::StrAppendFormat(&cells[std::lround(fraction * kRampLevels)],
                              "M%.1f %.1fH%.1fV%.1fH%.1fz", X(x_edges_[i]), Y(y_edges_[j]),
                              X(x_edges_[i + 1]), Y(y_edges_[j + 1]), X(x_edges_[i]));
      }
    }
    for (int level = 0; level <= kRampLevels; ++level) {
      if (cells[level].empty()) continue;
      absl::StrAppend(&out_, "<path d=\"", cells[level], R"(" shape-rendering="crispEdges" fill=")",
                      RampColor(1.0 * level / kRampLevels), "\"/>\n");
    }
  }

  void DrawBar() {
    const Frame bar = {plot_.right() + 10, plot_.top, 9, plot_.height};
    if (std::isnan(bar_->from)) return;
    out_ += RectangleAt(bar, "fill=\"url(#ramp)\"");
    out_ += TextAt(bar.right() + 4, bar.top + 9, LabelText(bar_->to, 3));
    out_ += TextAt(bar.right() + 4, bar.top + bar.height / 2 + 4, bar_->label);
    out_ += TextAt(bar.right() + 4, bar.bottom(), LabelText(bar_->from, 3));
  }

  const Panel& panel_;
  Frame room_;
  Frame plot_{};
  Scale x_;
  Scale y_;
  std::optional<ColorBar> bar_;
  std::vector<double> x_edges_;
  std::vector<double> y_edges_;
  std::string& out_;
};

double HeightOf(const Panel& panel, bool alone) {
  const double rows = 22 * static_cast<double>(panel.y.categories.size());
  if (rows > 0) return rows + 80;
  const bool map = panel.same_scale || panel.heatmap;
  return alone ? (map ? 480 : 360) : (map ? 360 : 250);
}

}  // namespace

// From Okabe and Ito's palette.
std::string SeriesColor(size_t index) {
  constexpr std::array kColors = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                  "#e69f00", "#56b4e9", "#374151", "#b8ae1f"};
  return kColors[index % kColors.size()];
}

// Through five points of viridis.
std::string RampColor(double fraction) {
  constexpr std::array<std::array<double, 3>, 5> kStops = {
      {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
  const double place = std::clamp(fraction, 0.0, 1.0) * (kStops.size() - 1);
  const size_t below = std::min(static_cast<size_t>(place), kStops.size() - 2);
  std::string color = "#";
  for (size_t c = 0; c < 3; ++c) {
    const double part = place - static_cast<double>(below);
    absl::StrAppendFormat(&color, "%02x",
                          std::lround(std::lerp(kStops[below][c], kStops[below + 1][c], part)));
  }
  return color;
}

std::string XmlText(const std::string& text) {
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"},
                                               {"<", "&lt;"},
                                               {">", "&gt;"},
                                               {"\"", "&quot;"},
                                               {"\xEF\xBF\xBE", " "},
                                               {"\xEF\xBF\xBF", " "}});
}

std::string Svg(const Chart& chart) {
  std::string body;
  double top = kHeaderHeight;
  // Two to a row; of an odd number, the first has a row to itself.
  for (size_t first = 0, across = 0; first < chart.panels.size(); first += across) {
    across = (chart.panels.size() - first) % 2 == 1 ? 1 : 2;
    double height = 0;
    for (size_t p = first; p < first + across; ++p) {
      height = std::max(height, HeightOf(chart.panels[p], across == 1));
    }
    const double width = kPageWidth / static_cast<double>(across);
    for (size_t p = first; p < first + across; ++p) {
      const Frame room = {p == first ? 0 : width, top, width, height};
      PanelDrawing(chart.panels[p], room, body).Draw(p);
    }
    top += height;
  }
  std::string stops;
  for (const double at : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    absl::StrAppend(&stops, "<stop offset=\"", at, "\" stop-color=\"", RampColor(at), "\"/>");
  }
  const double height = top + 6;
  return absl::StrCat(
      absl::StrFormat(R"(<svg xmlns="http://www.w3.org/2000/svg" width="%1$g" height="%2$g" )"
                      R"(viewBox="0 0 %1$g %2$g" role="img" font-size="11.5" fill="#4b5563" )"
                      R"(font-family="system-ui, Helvetica, Arial, sans-serif" )"
                      R"(stroke-linecap="round" stroke-linejoin="round">)",
                      kPageWidth, height),
      "\n<title>", XmlText(chart.title), "</title>\n",
      R"(<linearGradient id="ramp" x1="0" y1="1" x2="0" y2="0">)", stops, "</linearGradient>\n",
      RectangleAt({0, 0, kPageWidth, height}, "fill=\"#fff\""),
      TextAt(18, 27, Shortened(chart.title, 84), "start",
             absl::StrCat(" font-size=\"17\"", kStrongText)),
      TextAt(18, 46, Shortened(chart.note, 140)), body, "</svg>\n");
}

}  // namespace hooke::client
