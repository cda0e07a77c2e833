// One strand under other libraries. It starts level along x, with two particles held and z up.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace hooke::peers {

struct Rope {
  int particles = 500;
  double length = 0.8;
  double mass = 0.01;
  double stretch = 1e4;
  double bend = 1e-4;
  double gravity = 9.81;
  double frame = 1.0 / 60;
};

// A linearized backward Euler step with forces written by hand, and Eigen's SimplicialLDLT in the
// natural order, which suits a band best. The pattern is analysed once.
class EigenRope {
 public:
  explicit EigenRope(const Rope& rope);
  ~EigenRope();

  // A state is all positions, and then all velocities.
  void Step(const std::vector<double>& state, std::vector<double>& next);

 private:
  struct Matrices;
  Rope rope_;
  std::unique_ptr<Matrices> matrices_;
};

// An engine whose rope keeps its length through constraints, and has no bending.
class RopeEngine {
 public:
  virtual ~RopeEngine() = default;
  virtual void Frame() = 0;
  virtual double Length() const = 0;
};

std::unique_ptr<RopeEngine> BulletRope(const Rope& rope, int substeps, int iterations);
std::unique_ptr<RopeEngine> MujocoRope(const Rope& rope, int substeps, const std::string& solver);

}  // namespace hooke::peers
