// The motions of a quaternion and a spin that the methods for rotations are made of.
#pragma once

#include "core/model/mechanics/space/frame.h"

namespace hooke {

// The turn by the length of `vector` about its direction.
Quaternion<Expr> TurnBy(const Vec3<Expr>& vector);

// `frame` after a time `h` with no torque, to second order. The map is symplectic and symmetric in
// time, and keeps the angular momentum exactly. It is exact for a principal frame in which two
// moments are equal.
Frame Coasted(Frame frame, const Symmetric3<Expr>& inertia, const Symmetric3<Expr>& inverse,
              Expr h);

}  // namespace hooke
