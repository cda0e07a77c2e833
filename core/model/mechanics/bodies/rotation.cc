#include "core/model/mechanics/bodies/rotation.h"

#include "core/model/mechanics/bodies/body_entry.h"

namespace hooke {
namespace {

// Below this square of an angle, two terms of each series are exact to rounding.
constexpr double kSmallSquare = 1e-8;

// A term weight*(axis . m)^2/2 of the kinetic energy, where m is the momentum in the body's frame.
// Alone, it turns the body steadily about that axis.
struct Rotor {
  Vec3<Expr> axis;
  Expr weight;
};

// From the LDL' factors of `inverse` less `shift` times the identity.
std::array<Rotor, 3> RotorsOf(const Symmetric3<Expr>& inverse, Expr shift) {
  const auto at = [&](int row, int column) { return inverse.At(row, column); };
  const Expr l10 = at(1, 0) / at(0, 0);
  const Expr l20 = at(2, 0) / at(0, 0);
  const Expr d1 = at(1, 1) - l10 * at(1, 0);
  const Expr l21 = (at(2, 1) - l20 * at(1, 0)) / d1;
  return {Rotor{{{1, l10, l20}}, at(0, 0) - shift}, Rotor{{{0, 1, l21}}, d1 - shift},
          Rotor{{{0, 0, 1}}, at(2, 2) - l20 * at(2, 0) - l21 * l21 * d1 - shift}};
}

}  // namespace

Quaternion<Expr> TurnBy(const Vec3<Expr>& vector) {
  const Expr square = Dot(vector, vector);
  const Expr small = Less(square, kSmallSquare);
  const Expr angle = Sqrt(Select(small, 1, square));
  return {Select(small, 1 - 0.125 * square, Cos(0.5 * angle)),
          Select(small, 0.5 - square * (1.0 / 48), Sin(0.5 * angle) / angle) * vector};
}

// A splitting of the kinetic energy, after McLachlan (1993), Phys. Rev. Lett. 71(19). A multiple of
// |m|^2 commutes with the rest, so taking out the middle moment leaves less to split.
Frame Coasted(Frame frame, const Symmetric3<Expr>& inertia, const Symmetric3<Expr>& inverse,
              Expr h) {
  Vec3<Expr> momentum = inertia * frame.spin;
  const auto turn = [&](const Vec3<Expr>& vector) {
    const Quaternion<Expr> by = TurnBy(vector);
    frame.orientation = frame.orientation * by;
    return by;
  };
  const auto& j = inverse.entries;
  const Expr middle = IsDiagonal(inverse) ? Max(Min(j[0], j[1]), Min(Max(j[0], j[1]), j[2])) : 0;
  turn((h * middle) * momentum);
  const std::array<Rotor, 3> rotors = RotorsOf(inverse, middle);
  for (const int k : {0, 1, 2, 1, 0}) {
    const auto& [axis, weight] = rotors[k];
    if (weight.Is(0.0)) continue;
    const Expr time = k == 2 ? h : 0.5 * h;
    momentum = turn((time * weight * Dot(axis, momentum)) * axis).Conjugate().Rotate(momentum);
  }
  frame.spin = inverse * momentum;
  return frame;
}

}  // namespace hooke
