// The impulses that keep one particle or body out of obstacles, with Coulomb friction.
#pragma once

#include <vector>

#include "core/base/dual.h"
#include "core/base/vector3.h"

namespace hooke {

using Arrow = Vec3<Dual>;

inline double LengthOf(const Arrow& a) { return std::sqrt(Dot(a, a).value); }

// A velocity and a spin in the world's frame, or a small move and turn.
struct Motion {
  friend Motion operator+(const Motion& a, const Motion& b) {
    return {a.linear + b.linear, a.angular + b.angular};
  }
  friend Motion operator-(const Motion& a, const Motion& b) {
    return {a.linear - b.linear, a.angular - b.angular};
  }
  friend Motion operator*(Dual k, const Motion& a) { return {k * a.linear, k * a.angular}; }

  Arrow At(const Arrow& arm) const { return linear + Cross(angular, arm); }
  // About the greatest speed of a point this far from the centre.
  double Size(double reach) const { return LengthOf(linear) + reach * LengthOf(angular); }

  Arrow linear, angular;
};

// One point of touch.
struct Constraint {
  // The point's velocity past the surface.
  Arrow Passing(const Motion& motion) const { return motion.At(arm) - surface_velocity; }
  Dual Leaving(const Motion& motion) const { return Dot(normal, Passing(motion)); }
  Motion ResponseTo(const Arrow& impulse) const;
  Arrow Impulse() const { return normal_impulse * push + friction_impulse; }

  Arrow arm, normal, surface_velocity;
  Arrow push;  // The direction of the normal impulse. Friction acts across it.
  Dual inverse_mass;
  std::array<Arrow, 3> turns;  // The change of spin from a unit impulse along each axis.
  Dual friction;
  Dual least;         // The point must leave at least this fast,
  bool held = false;  // or with this, exactly.
  Arrow slip_before;  // Friction opposes the sum of this and the point's slip.

  // The solution, and the guess that a solve starts from.
  Dual normal_impulse;
  Arrow friction_impulse;
  bool slips = false;
};

// The motion that `free` becomes under the impulses, which are left in `constraints`.
//
// The normal impulses are solved together and exactly, so that a tall or flat box rests as well as
// a cube. They alternate with passes over the friction until neither they nor their derivatives
// change.
Motion SolveImpulses(std::vector<Constraint>& constraints, const Motion& free);

}  // namespace hooke
