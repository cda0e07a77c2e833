// What acts alike on particles and bodies: gravity, drag, and whether there are obstacles.
#pragma once

#include "core/model/mechanics/space/vectors.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

// Whether the scene has a ground, walls or spheres.
bool HasObstacles(const v1::Scene& scene);

// `scope` says what `here` is.
Vector GravityAt(Tracer& tracer, const v1::World& world, int dimensions, const Scope& scope);

class Drag {
 public:
  Drag(Tracer& tracer, const v1::World& world, int dimensions, const Scope& scope);

  Expr rate() const { return rate_; }
  const Vector& wind() const { return wind_; }
  bool acts() const { return !rate_.Is(0.0); }
  // Along an axis, given the velocity and the acceleration from everything else.
  Expr Acceleration(int axis, Expr velocity, Expr undamped) const;
  // The velocity after a time `h`, with the drag integrated exactly. See Definition::kick.
  Expr Kicked(int axis, Expr velocity, Expr undamped, Expr h) const;

 private:
  Expr rate_;
  Vector wind_;
};

}  // namespace hooke
