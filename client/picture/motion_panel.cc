#include "client/picture/motion_panel.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "absl/strings/str_cat.h"
#include "client/picture/scale.h"

namespace hooke::client {
namespace {

// With more points than the first, a scene is drawn at its end alone, and past the second only some
// of its strands are.
constexpr size_t kMostFlashedPoints = 1500;
constexpr size_t kMostDrawnPoints = 24'000;

struct View {
  size_t across = 0;
  size_t up = 1;

  Point Of(const Vector3& point) const { return {point[across], point[up]}; }
};

Vector3 ExtentOf(std::span<const Mesh> meshes) {
  Vector3 extent{};
  for (size_t k = 0; k < 3; ++k) {
    double low = std::numeric_limits<double>::infinity();
    double high = -low;
    for (const Mesh& mesh : meshes) {
      for (const Vector3& point : mesh.points) {
        low = std::min(low, point[k]);
        high = std::max(high, point[k]);
      }
    }
    extent[k] = high - low;
  }
  return extent;
}

// How far any piece of `mesh` reaches from its first point.
double LargestPiece(const Mesh& mesh) {
  double longest = 0;
  for (const Mesh::Piece& piece : mesh.pieces) {
    const Vector3& a = mesh.points[piece.first];
    for (size_t p = 1; p < piece.count; ++p) {
      const Vector3& b = mesh.points[piece.first + p];
      longest = std::max(longest, std::hypot(b[0] - a[0], b[1] - a[1], b[2] - a[2]));
    }
  }
  return longest;
}

Mesh Centres(const Figure& figure, Row row) {
  Mesh mesh;
  for (const Figure::Mover& mover : figure.movers()) {
    mesh.pieces.push_back({Mesh::Form::kPoint, mover.part, mesh.points.size(), 1});
    mesh.points.push_back(Figure::PositionOf(mover, row));
  }
  return mesh;
}

View BestView(const Vector3& gravity, Vector3 extent) {
  const size_t down =
      std::ranges::max_element(gravity, {}, [](double g) { return std::abs(g); }) - gravity.begin();
  if (gravity[down] != 0) extent[down] = std::numeric_limits<double>::infinity();
  size_t hidden = 2;
  for (const size_t k : {1, 0}) {
    if (extent[k] < 0.8 * extent[hidden]) hidden = k;
  }
  View view = {hidden == 0 ? 1U : 0U, hidden == 2 ? 1U : 2U};
  if (gravity[down] != 0 && view.across == down) std::swap(view.across, view.up);
  return view;
}

void AddPiece(const Mesh& mesh, const Mesh::Piece& piece, const View& view, Series& series) {
  for (size_t p = 0; p < piece.count; ++p) {
    series.points.push_back(view.Of(mesh.points[piece.first + p]));
  }
  if (piece.form == Mesh::Form::kPolygon)
    series.points.push_back(view.Of(mesh.points[piece.first]));
  series.points.push_back(kLineBreak);
}

// Twice the area that a polygon shows; negative if it is seen from its other side.
double ShownArea(const Mesh& mesh, const Mesh::Piece& piece, const View& view) {
  const Point origin = view.Of(mesh.points[piece.first]);
  double area = 0;
  for (size_t p = 2; p < piece.count; ++p) {
    const Point a = view.Of(mesh.points[piece.first + p - 1]);
    const Point b = view.Of(mesh.points[piece.first + p]);
    area += (a.x - origin.x) * (b.y - origin.y) - (a.y - origin.y) * (b.x - origin.x);
  }
  return area;
}

// Adds the obstacles of `mesh`, or else all the rest, in the colour and opacity of `style`.
void AddMesh(const Mesh& mesh, bool obstacles, const View& view, const Series& style,
             Panel& panel) {
  const size_t stride = mesh.points.size() / kMostDrawnPoints + 1;
  std::array<Series, 3> by_form = {style, style, style};
  Series& dots = by_form[static_cast<size_t>(Mesh::Form::kPoint)];
  Series& lines = by_form[static_cast<size_t>(Mesh::Form::kLine)];
  dots.mark = Mark::kDots;
  by_form[static_cast<size_t>(Mesh::Form::kPolygon)].mark = Mark::kArea;
  if (!obstacles && mesh.points.size() > kMostFlashedPoints) dots.weight = lines.weight = 0.25;
  size_t strands = 0;
  for (const Mesh::Piece& piece : mesh.pieces) {
    if ((piece.part == Part::kObstacle) != obstacles) continue;
    if (piece.part == Part::kStrand && strands++ % stride != 0) continue;
    // The faces of a solid are quadrilaterals, and half of them are hidden.
    if (piece.form == Mesh::Form::kPolygon && piece.count == 4 &&
        ShownArea(mesh, piece, view) < 0) {
      continue;
    }
    AddPiece(mesh, piece, view, by_form[static_cast<size_t>(piece.form)]);
  }
  panel.series.insert(panel.series.end(), by_form.rbegin(), by_form.rend());
}

// The ground, if it is seen edge-on, or in a flat scene.
void AddGroundLine(const Figure& figure, const std::vector<Mesh>& meshes, const View& view,
                   Panel& panel) {
  Mesh all;
  for (const Mesh& mesh : meshes) {
    all.points.insert(all.points.end(), mesh.points.begin(), mesh.points.end());
  }
  figure.AddGround(all);
  if (all.pieces.empty()) return;
  Series line = {.color = kMutedColor, .weight = 1.5, .backdrop = true};
  AddPiece(all, all.pieces.back(), view, line);
  const Point a = line.points[0];
  const Point b = line.points[line.points.size() / 2 - (line.points.size() > 3 ? 1 : 0)];
  const double length = std::hypot(b.x - a.x, b.y - a.y);
  if (std::abs(ShownArea(all, all.pieces.back(), view)) > 1e-6 * length * length) return;
  const auto along = [&](double f) {
    return Point{std::lerp(a.x, b.x, f), std::lerp(a.y, b.y, f)};
  };
  line.points = {along(-5), along(6)};
  panel.series.push_back(line);
  // Makes room for it.
  panel.series.push_back({.points = {along(0.5)}, .opacity = 0});
}

}  // namespace

Panel MotionPanel(const Figure& figure, const std::vector<std::vector<double>>& samples,
                  const std::vector<Trail>& trails) {
  std::vector<Mesh> meshes = {figure.At(samples.back())};
  const auto moving = [](const Mesh::Piece& piece) { return piece.part != Part::kObstacle; };
  size_t points = 0;
  for (const Mesh::Piece& piece : meshes[0].pieces) points += moving(piece) ? piece.count : 0;
  for (size_t s = 0; s + 1 < samples.size() && points <= kMostFlashedPoints; ++s) {
    meshes.insert(meshes.end() - 1, figure.At(samples[s]));
  }
  const Vector3 extent = ExtentOf(meshes);
  const View view = BestView(figure.gravity(), extent);
  const auto [narrow, wide] = std::minmax(extent[view.across], extent[view.up]);
  // Things too small to see, such as an aircraft on its path, are dots, which have no shape to
  // keep.
  const bool specks = LargestPiece(meshes.back()) < wide / 300;
  for (size_t m = 0; specks && m < meshes.size(); ++m) {
    meshes[m] = Centres(figure, m + 1 == meshes.size() ? samples.back() : samples[m]);
  }
  Panel panel = {
      .title = absl::StrCat(meshes.size() > 1 ? "motion, from pale to t = " : "at t = ",
                            LabelText(samples.back()[0])),
      .x = {.label = std::string(1, "xyz"[view.across])},
      .y = {.label = std::string(1, "xyz"[view.up]), .reversed = figure.gravity()[view.up] > 0},
      .same_scale = !specks || wide < 10 * narrow};
  AddGroundLine(figure, meshes, view, panel);
  AddMesh(meshes.back(), /*obstacles=*/true, view, {.color = kMutedColor}, panel);
  for (size_t t = 0; t < trails.size(); ++t) {
    Series& series = panel.series.emplace_back(
        Series{.label = trails[t].name, .color = SeriesColor(t + 1), .weight = 0.6});
    series.points.reserve(trails[t].points.size());
    for (const Vector3& point : trails[t].points) series.points.push_back(view.Of(point));
  }
  for (size_t m = 0; m < meshes.size(); ++m) {
    const double age = static_cast<double>(m) / static_cast<double>(meshes.size());
    AddMesh(meshes[m], /*obstacles=*/false, view,
            {.opacity = m + 1 == meshes.size() ? 1 : 0.14 + 0.36 * age}, panel);
  }
  return panel;
}

}  // namespace hooke::client
