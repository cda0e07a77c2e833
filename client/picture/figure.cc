#include "client/picture/figure.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace hooke::client {
namespace {

using Texts = google::protobuf::RepeatedPtrField<std::string>;
using Form = Mesh::Form;

Eigen::Vector3d ToEigen(const Vector3& v) { return {v[0], v[1], v[2]}; }
Vector3 FromEigen(const Eigen::Vector3d& v) { return {v[0], v[1], v[2]}; }

Vector3 Pick(const std::array<size_t, 3>& columns, Row row) {
  Vector3 picked{};
  for (size_t k = 0; k < 3; ++k) picked[k] = columns[k] == 0 ? 0 : row[columns[k]];
  return picked;
}

// `hair` for `hair[2][7]`.
std::string StemOf(const std::string& name) { return name.substr(0, name.find('[')); }

// The 7 of `hair[2][7]`, or 0.
size_t LastIndexOf(const std::string& name) {
  const size_t bracket = name.rfind('[');
  return bracket == std::string::npos ? 0 : std::strtoul(&name[bracket + 1], nullptr, 10);
}

}  // namespace

class Figure::Builder {
 public:
  Builder(Figure& figure, const Evaluate& evaluate) : figure_(figure), evaluate_(evaluate) {}

  void FindMovers(const v1::Scene& scene, const std::vector<std::string>& columns) {
    absl::flat_hash_map<std::string, Part> parts;
    for (const v1::Particle& particle : scene.particles()) parts[particle.name()] = Part::kParticle;
    for (const v1::Strand& strand : scene.strands()) parts[strand.name()] = Part::kStrand;
    for (const v1::Body& body : scene.bodies()) parts[body.name()] = Part::kBody;
    if (parts.empty()) return;
    absl::flat_hash_map<absl::string_view, size_t> numbers;
    for (size_t c = 0; c < columns.size(); ++c) numbers[columns[c]] = c;
    for (const std::string& column : columns) {
      if (!column.ends_with(".x")) continue;
      const std::string name = column.substr(0, column.size() - 2);
      const auto part = parts.find(StemOf(name));
      if (part == parts.end() || !numbers.contains(name + ".y")) continue;
      const auto find = [&](const char* state) -> size_t {
        const auto found = numbers.find(absl::StrCat(name, ".", state));
        if (found == numbers.end()) return 0;
        figure_.covered_[found->second] = true;
        return found->second;
      };
      Mover mover = {name,
                     part->second,
                     {find("x"), find("y"), find("z")},
                     {find("vx"), find("vy"), find("vz")}};
      if (mover.part == Part::kBody) {
        mover.orientation = {find("qw"), find("qx"), find("qy"), find("qz")};
        mover.spin = {find("wx"), find("wy"), find("wz")};
      }
      figure_.flat_ &= mover.position[2] == 0;
      mover_named_[name] = figure_.movers_.size();
      figure_.movers_.push_back(std::move(mover));
    }
  }

  void AddMovers(const v1::Scene& scene) {
    const std::vector<Mover>& movers = figure_.movers_;
    absl::flat_hash_map<std::string, std::vector<size_t>> bodies;
    for (size_t m = 0; m < movers.size(); ++m) {
      if (movers[m].part == Part::kBody) {
        bodies[StemOf(movers[m].name)].push_back(m);
      } else {
        std::vector<Anchor> chain = {{m}};
        while (m + 1 < movers.size() && Follows(movers[m], movers[m + 1])) chain.push_back({++m});
        Add(chain.size() > 1 ? Form::kLine : Form::kPoint, movers[m].part, chain);
      }
      figure_.landmarks_.push_back(m);
    }
    for (const v1::Body& body : scene.bodies()) AddBodies(body, bodies[body.name()]);
  }

  void AddSprings(const v1::Spring& spring, int number) {
    if (spring.between_size() != 2) return;
    const Ranges ranges(spring.for_().begin(), spring.for_().end());
    std::array<std::vector<std::string>, 2> names;
    std::array<Vector3, 2> offsets{};
    for (int e = 0; e < 2; ++e) {
      names[e] = NamesOf(spring.between(e), ranges);
      if (names[e].empty()) return LeaveOut(absl::StrCat("springs[", number, "]"));
      if (e >= spring.at_size()) continue;
      Texts at;
      for (const v1::Value& item : spring.at(e).items()) *at.Add() = item.expression();
      offsets[e] = VectorOf(at).value_or(Vector3{});
    }
    for (size_t pass = 0; pass < std::max(names[0].size(), names[1].size()); ++pass) {
      const auto first = mover_named_.find(names[0][pass % names[0].size()]);
      const auto second = mover_named_.find(names[1][pass % names[1].size()]);
      if (first == mover_named_.end() || second == mover_named_.end()) continue;
      Add(Form::kLine, Part::kSpring, {{first->second, offsets[0]}, {second->second, offsets[1]}});
    }
  }

  void AddWorld(const v1::World& world) {
    figure_.gravity_ = VectorOf(world.gravity()).value_or(Vector3{});
    if (world.has_ground()) {
      const auto point = VectorOf(world.ground().point());
      const auto normal = VectorOf(world.ground().normal());
      if (point && normal) figure_.ground_ = Plane{*point, *normal};
      if (!point || !normal) LeaveOut("world.ground");
    }
    if (world.has_walls()) {
      const auto low = VectorOf(world.walls().min());
      const auto high = VectorOf(world.walls().max());
      if (low && high) AddBox(Form::kLine, Part::kObstacle, std::nullopt, *low, *high);
      if (!low || !high) LeaveOut("world.walls");
    }
    for (int s = 0; s < world.spheres_size(); ++s) {
      const v1::Sphere& sphere = world.spheres(s);
      const auto centre = VectorOf(sphere.center());
      const std::vector<double> radius = Values(sphere.radius(), 0);
      const auto body = mover_named_.find(sphere.attach());
      const bool attached = body != mover_named_.end() && Turns(figure_.movers_[body->second]);
      if (!centre || radius.empty() || attached == sphere.attach().empty()) {
        LeaveOut(absl::StrCat("world.spheres[", s, "]"));
        continue;
      }
      AddBall(Part::kObstacle, {attached ? std::optional(body->second) : std::nullopt, *centre},
              radius[0]);
    }
  }

  static bool Turns(const Mover& mover) { return std::ranges::count(mover.orientation, 0) == 0; }

 private:
  static bool Follows(const Mover& before, const Mover& after) {
    return before.part == Part::kStrand &&
           after.name == absl::StrCat(before.name.substr(0, before.name.rfind('[')), "[",
                                      LastIndexOf(before.name) + 1, "]");
  }

  void LeaveOut(std::string path) { figure_.left_out_.push_back(std::move(path)); }

  // What an end such as `cloth[i][j + 1]` names in each pass, or in all of them.
  std::vector<std::string> NamesOf(const std::string& end, const Ranges& ranges) const {
    std::vector<std::string> names = {std::string(absl::StripAsciiWhitespace(StemOf(end)))};
    size_t opened = 0;
    int depth = 0;
    for (size_t at = 0; at < end.size(); ++at) {
      if (end[at] == '[' && depth++ == 0) opened = at + 1;
      if (end[at] != ']' || --depth > 0) continue;
      const std::string index = end.substr(opened, at - opened);
      double number = 0;
      const std::vector<double> indices =
          absl::SimpleAtod(index, &number) ? std::vector{number} : evaluate_(index, ranges);
      if (indices.empty()) return {};
      names.resize(std::max(names.size(), indices.size()), std::string(names[0]));
      for (size_t pass = 0; pass < names.size(); ++pass) {
        absl::StrAppend(&names[pass], "[", std::llround(indices[pass % indices.size()]), "]");
      }
    }
    return names;
  }

  // One value, or if `count` is not 0 those for `i` from 0 to `count - 1`.
  std::vector<double> Values(const std::string& expression, size_t count) const {
    double number = 0;
    if (expression.empty()) return {};
    if (!absl::SimpleAtod(expression, &number)) {
      return evaluate_(expression,
                       count == 0 ? Ranges() : Ranges{absl::StrCat("i in 0..", count - 1)});
    }
    std::vector<double> same(std::max<size_t>(count, 1), number);
    return same;
  }

  std::optional<Vector3> VectorOf(const Texts& texts) const {
    Vector3 vector{};
    for (int k = 0; k < std::min(texts.size(), 3); ++k) {
      const std::vector<double> values = Values(texts[k], 0);
      if (values.empty()) return std::nullopt;
      vector[k] = values[0];
    }
    return vector;
  }

  void Add(Form form, Part part, const std::vector<Anchor>& anchors) {
    figure_.pieces_.push_back({form, part, figure_.anchors_.size(), anchors.size()});
    figure_.anchors_.insert(figure_.anchors_.end(), anchors.begin(), anchors.end());
  }

  void AddBodies(const v1::Body& body, const std::vector<size_t>& movers) {
    size_t count = 0;
    for (const size_t m : movers) count = std::max(count, LastIndexOf(figure_.movers_[m].name) + 1);
    if (count == 0) return;
    const std::vector<double> radii = Values(body.shape().sphere(), count);
    std::vector<std::vector<double>> edges;
    for (const std::string& edge : body.shape().box()) {
      if (auto values = Values(edge, count); !values.empty()) edges.push_back(std::move(values));
    }
    for (const size_t m : movers) {
      const size_t i = LastIndexOf(figure_.movers_[m].name);
      if (!radii.empty()) {
        AddBall(Part::kBody, {m}, radii[i]);
      } else if (edges.size() == 3 && Turns(figure_.movers_[m])) {
        const Vector3 corner = {edges[0][i] / 2, edges[1][i] / 2, edges[2][i] / 2};
        AddBox(Form::kPolygon, Part::kBody, m, FromEigen(-ToEigen(corner)), corner);
      } else {
        if (body.has_shape() && m == movers[0]) LeaveOut("the shape of " + body.name());
        Add(Form::kPoint, Part::kBody, {{m}});
      }
    }
  }

  // Each face goes round counterclockwise, seen from outside.
  void AddBox(Form form, Part part, std::optional<size_t> mover, const Vector3& low,
              const Vector3& high) {
    for (size_t face = figure_.flat_ ? 5 : 0; face < 6; ++face) {
      const size_t axis = face / 2;
      const bool far = face % 2 == 1;
      std::vector<Anchor> corners(form == Form::kLine ? 5 : 4, {mover, far ? high : low});
      for (size_t c = 0; c < corners.size(); ++c) {
        const size_t u = (axis + (far ? 1 : 2)) % 3;
        const size_t v = (axis + (far ? 2 : 1)) % 3;
        corners[c].offset[u] = (c == 1 || c == 2 ? high : low)[u];
        corners[c].offset[v] = (c == 2 || c == 3 ? high : low)[v];
      }
      Add(form, part, corners);
    }
  }

  void AddBall(Part part, const Anchor& centre, double radius) {
    const int around = part == Part::kObstacle ? 32 : 16;
    // Both count steps of the same angle: from the pole, and around it.
    const auto at = [&](int down, int along) {
      const double polar = 2 * std::numbers::pi * down / around;
      const double turn = 2 * std::numbers::pi * along / around;
      const Eigen::Vector3d out(std::sin(polar) * std::cos(turn), std::sin(polar) * std::sin(turn),
                                figure_.flat_ ? 0 : std::cos(polar));
      return Anchor{centre.mover, FromEigen(ToEigen(centre.offset) + radius * out)};
    };
    std::vector<Anchor> rim;
    for (int k = 0; k < around; ++k) {
      rim.push_back(at(around / 4, k));
      for (int d = 0; d < around / 2 && !figure_.flat_; ++d) {
        Add(Form::kPolygon, part, {at(d, k), at(d + 1, k), at(d + 1, k + 1), at(d, k + 1)});
      }
    }
    if (figure_.flat_) Add(Form::kPolygon, part, rim);
  }

  Figure& figure_;
  const Evaluate& evaluate_;
  absl::flat_hash_map<std::string, size_t> mover_named_;
};

Figure::Figure(const v1::Scene& scene, const std::vector<std::string>& columns,
               const Evaluate& evaluate)
    : covered_(columns.size()) {
  Builder builder(*this, evaluate);
  builder.FindMovers(scene, columns);
  if (empty()) return;
  builder.AddWorld(scene.world());
  for (int s = 0; s < scene.springs_size(); ++s) builder.AddSprings(scene.springs(s), s);
  builder.AddMovers(scene);
}

Vector3 Figure::PositionOf(const Mover& mover, Row row) { return Pick(mover.position, row); }

Mesh Figure::At(Row row) const {
  Mesh mesh = {.pieces = pieces_};
  mesh.points.reserve(anchors_.size());
  mesh.velocities.reserve(anchors_.size());
  for (const Anchor& anchor : anchors_) {
    Eigen::Vector3d point = ToEigen(anchor.offset);
    Eigen::Vector3d velocity = Eigen::Vector3d::Zero();
    if (anchor.mover) {
      const Mover& mover = movers_[*anchor.mover];
      if (Builder::Turns(mover)) {
        const std::array<size_t, 4>& q = mover.orientation;
        const Eigen::Quaterniond turn(row[q[0]], row[q[1]], row[q[2]], row[q[3]]);
        velocity = turn * ToEigen(Pick(mover.spin, row)).cross(point);
        point = turn * point;
      }
      point += ToEigen(PositionOf(mover, row));
      velocity += ToEigen(Pick(mover.velocity, row));
    }
    mesh.points.push_back(FromEigen(point));
    mesh.velocities.push_back(FromEigen(velocity));
  }
  return mesh;
}

void Figure::AddGround(Mesh& mesh) const {
  if (!ground_) return;
  Eigen::AlignedBox3d box;
  for (const Vector3& point : mesh.points) box.extend(ToEigen(point));
  const Eigen::Vector3d normal = ToEigen(ground_->normal).normalized();
  const double height = normal.dot(box.center() - ToEigen(ground_->point));
  const Eigen::Vector3d centre = box.center() - height * normal;
  const double reach = std::max(box.diagonal().norm(), std::abs(height));
  const Eigen::Vector3d u = reach * normal.unitOrthogonal();
  const Eigen::Vector3d v = flat_ ? Eigen::Vector3d::Zero() : normal.cross(u);
  const size_t count = flat_ ? 2 : 4;
  mesh.pieces.push_back(
      {flat_ ? Form::kLine : Form::kPolygon, Part::kObstacle, mesh.points.size(), count});
  for (size_t c = 0; c < count; ++c) {
    const double along = c == 1 || c == 2 ? 1 : -1;
    mesh.points.push_back(FromEigen(centre + along * u + (c < 2 ? -1.0 : 1.0) * v));
    mesh.velocities.emplace_back();
  }
}

}  // namespace hooke::client
