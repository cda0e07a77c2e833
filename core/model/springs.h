#pragma once

#include <vector>

#include "core/model/particles.h"

namespace hooke {

// All the springs of a scene, as one loop. Their force is derived from their energy.
class Springs {
 public:
  // The starting state, and the system's `initial`, must be known.
  Springs(Tracer& tracer, const v1::Scene& scene, const Particles& particles);

  // Adds their forces to an array with a vector for each particle.
  Statement AddForces(Array forces) const;
  // Adds their energy to the first entry of `total`.
  Statement AddEnergy(Array total) const;

 private:
  // The energy of one as a function of the distance between its ends.
  Expr Energy(Expr distance) const;
  Vector Span() const;

  const Particles& particles_;
  std::vector<Loop> loops_;
  std::array<Expr, 2> ends_;
  Expr stiffness_, rest_, damping_, softening_;
};

}  // namespace hooke
