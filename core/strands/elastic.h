// The energies of strands and springs. Every force and stiffness is derived from them.
#pragma once

#include <span>
#include <vector>

#include "core/system/points.h"

namespace hooke::strands {

// The straight line from one particle to another.
struct Segment {
  // One that has all but collapsed, beside the length `usual`, loses its direction gradually.
  static Segment Of(const Vector& span, Expr usual);

  Vector direction;
  Expr length;
  Expr inverse;  // Of the length.
};

// A few segments that share an energy. Expressions are written in stand-ins for them, so that the
// derivatives hold all else fixed, whatever else reads the same particles.
class Element {
 public:
  Element(Graph& graph, std::span<const Segment> segments);

  int size() const { return static_cast<int>(stand_ins_.size()); }
  const Segment& operator[](int k) const { return stand_ins_[k]; }

  // The derivatives of `e` by each coordinate of each segment's span.
  Vector Slopes(Expr e) const;
  // `e` for the segments themselves.
  Expr Actual(Expr e) { return put_back_(e); }

 private:
  Array array_;
  std::vector<Segment> stand_ins_;
  Rewriter put_back_;
};

// A measure of deformation, and how strongly it is resisted.
struct Strain {
  Expr weight, value;
};

struct Potential {
  // Adds the energy that damping takes over a step of `h` from the strains `before`.
  void AddDamping(std::span<const Expr> before, Expr h);

  Expr energy;
  // Gauss and Newton's stiffness of these is that of the energy without its negative parts.
  std::vector<Strain> squares;
  // Each is resisted by its weight times its rate.
  std::vector<Strain> damped;
};

// How many segments the elements of a set have: 1 to stretch, 2 to bend, and 3 to hold a curl in
// space.
int SegmentsOf(const ChainSet& set, int dimensions);

// The stretch of an element's first segment, the bend of the joint after it, and the twist about
// the second segment, as far as the element reaches.
Potential RodPotential(const Element& element, const Rod& rod, bool curled);
// Sets the angles at which `rod` has no energy to those between three directions.
void SetRestShape(Rod& rod, std::span<const Vector> directions);

// With l = distance + softening, its slope is stiffness * (l - rest) * distance / l.
Expr SpringEnergy(Expr distance, const LinkTraits& spring);
Potential SpringPotential(const Element& element, const LinkTraits& spring);

// Where entry (row, column) of a symmetric matrix is kept in its lower triangle.
constexpr int InTriangle(int row, int column) {
  return row >= column ? row * (row + 1) / 2 + column : InTriangle(column, row);
}

// The second derivatives of the energy by the spans, as a lower triangle.
Vector ExactStiffness(const Element& element, const Potential& potential);
// The same, made positive semidefinite.
Vector DefiniteStiffness(const Element& element, const Potential& potential);
// What resists each coordinate of each span as they change at these rates.
Vector Resistance(const Element& element, const Potential& potential, const Vector& rates);

}  // namespace hooke::strands
