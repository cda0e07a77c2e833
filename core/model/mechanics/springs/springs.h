#pragma once

#include <vector>

#include "core/model/mechanics/particles/particles.h"
#include "core/model/mechanics/springs/spring_law.h"

namespace hooke {

// The springs that join two particles, as one loop.
class Springs {
 public:
  // See SpringLaw.
  Springs(Tracer& tracer, const v1::Scene& scene, const SpringList& list,
          const Particles& particles);

  // Adds their forces to an array with a vector for each particle.
  Statement AddForces(Array forces) const;
  Statement AddEnergy(Array total) const { return law_.AddEnergy(total); }
  Links links() const { return {numbers_, law_.traits()}; }

 private:
  const Particles& particles_;
  std::vector<LinkEnds> numbers_;
  std::array<Expr, 2> ends_;
  SpringLaw law_;
};

}  // namespace hooke
