// The things of a scene that have a place, and their shape in a sample.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/picture/row_reader.h"
#include "hooke/v1/scene.pb.h"

namespace hooke::client {

// The last entry is 0 in a flat scene.
using Vector3 = std::array<double, 3>;

// Exported files hold these numbers.
enum class Part : uint8_t { kParticle = 0, kSpring = 1, kStrand = 2, kBody = 3, kObstacle = 4 };

struct Mesh {
  enum class Form : uint8_t { kPoint, kLine, kPolygon };

  // Joins a run of the points.
  struct Piece {
    Form form;
    Part part;
    size_t first;
    size_t count;
  };

  std::vector<Vector3> points;
  // For each point. It is 0 on obstacles and where the sample lacks it.
  std::vector<Vector3> velocities;
  std::vector<Piece> pieces;
};

// The values of an expression of the scene's parameters, in each pass of `ranges` such as
// `i in 0..9`. Empty if it reads anything else.
using Ranges = std::vector<std::string>;
using Evaluate =
    std::function<std::vector<double>(const std::string& expression, const Ranges& ranges)>;

class Figure {
 public:
  // A particle or a body.
  struct Mover {
    std::string name;
    Part part = Part::kParticle;
    // Columns. 0, which is the time's, stands for one that is absent.
    std::array<size_t, 3> position{};
    std::array<size_t, 3> velocity{};
    std::array<size_t, 4> orientation{};
    std::array<size_t, 3> spin{};
  };

  // Holds what `columns` place. An obstacle that `evaluate` cannot size, such as a moving one, is
  // left out, and such a body is a point.
  Figure(const v1::Scene& scene, const std::vector<std::string>& columns, const Evaluate& evaluate);

  bool empty() const { return movers_.empty(); }
  const std::vector<Mover>& movers() const { return movers_; }

  // The movers that stand for the rest: all but the particles before the tip of a strand.
  const std::vector<size_t>& landmarks() const { return landmarks_; }

  // The paths in the scene of what could not be placed or sized.
  const std::vector<std::string>& left_out() const { return left_out_; }

  // Whether `column` is a state of a mover.
  bool Covers(size_t column) const { return covered_[column]; }

  // 0 if the scene has none, or it is not constant.
  const Vector3& gravity() const { return gravity_; }

  static Vector3 PositionOf(const Mover& mover, Row row);

  // Its pieces are the same for every row. The ground is not among them.
  Mesh At(Row row) const;

  // A square of the ground, if there is one, that reaches past all of `mesh`.
  void AddGround(Mesh& mesh) const;

 private:
  class Builder;

  // A point that is fixed in the frame of a mover, or else in the world.
  struct Anchor {
    std::optional<size_t> mover;
    Vector3 offset{};
  };

  struct Plane {
    Vector3 point;
    Vector3 normal;
  };

  std::vector<Mover> movers_;
  std::vector<size_t> landmarks_;
  std::vector<bool> covered_;
  std::vector<std::string> left_out_;
  Vector3 gravity_{};
  std::optional<Plane> ground_;
  bool flat_ = true;
  std::vector<Anchor> anchors_;
  std::vector<Mesh::Piece> pieces_;
};

}  // namespace hooke::client
