// Where a body is and how it moves, as expressions.
#pragma once

#include "core/model/mechanics/space/vectors.h"

namespace hooke {

struct Frame {
  // The place and the velocity in the world of a point that is fixed in the body.
  Vec3<Expr> PointAt(const Vec3<Expr>& local) const { return position + orientation.Rotate(local); }
  Vec3<Expr> VelocityAt(const Vec3<Expr>& local) const {
    return velocity + orientation.Rotate(Cross(spin, local));
  }
  Vector PointAt(const Vector& local) const { return InScene(PointAt(InSpace(local)), 3); }
  Vector VelocityAt(const Vector& local) const { return InScene(VelocityAt(InSpace(local)), 3); }
  // A direction of the world, in the body's frame.
  Vec3<Expr> ToBody(const Vec3<Expr>& direction) const {
    return orientation.Conjugate().Rotate(direction);
  }

  Vec3<Expr> position, velocity;
  Quaternion<Expr> orientation;  // Within a step, its length is only near 1.
  Vec3<Expr> spin;               // In the body's frame.
};

inline Quaternion<Expr> Normalized(const Quaternion<Expr>& q) {
  return (1 / Sqrt(q.SquaredLength())) * q;
}

}  // namespace hooke
