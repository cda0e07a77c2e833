#include "core/model/mechanics/space/surroundings.h"

#include <algorithm>

#include "core/model/language/expression.h"

namespace hooke {

bool HasObstacles(const v1::Scene& scene) {
  const v1::World& world = scene.world();
  return world.has_ground() || world.has_walls() || !world.spheres().empty();
}

Vector GravityAt(Tracer& tracer, const v1::World& world, int dimensions, const Scope& scope) {
  const Tracer::Working working(tracer, &world, "world.gravity", {"world.gravity"});
  return ReadVector(tracer, "world.gravity", world.gravity(), dimensions, true, scope);
}

Drag::Drag(Tracer& tracer, const v1::World& world, int dimensions, const Scope& scope)
    : rate_(EvaluateField(tracer, "world.drag", world.drag(), 0, scope)),
      wind_(ReadVector(tracer, "world.wind", world.wind(), dimensions, true, scope)) {
  if (rate_.levels() == 0 && !(tracer.Values({&rate_, 1})[0] >= 0))
    throw BadInput({"world.drag"}, "`drag` must not be negative");
  const std::string idle = "`wind` acts through `drag`, which is 0";
  std::vector<std::string>& warnings = tracer.warnings;
  if (!acts() && !world.wind().empty() &&
      std::find(warnings.begin(), warnings.end(), idle) == warnings.end()) {
    warnings.push_back(idle);
  }
}

Expr Drag::Acceleration(int axis, Expr velocity, Expr undamped) const {
  return undamped - rate_ * (velocity - wind_[axis]);
}

Expr Drag::Kicked(int axis, Expr velocity, Expr undamped, Expr h) const {
  return wind_[axis] + Exp(-(rate_ * h)) * (velocity - wind_[axis]) + h * undamped;
}

}  // namespace hooke
