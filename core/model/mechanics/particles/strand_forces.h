// A strand's own forces and energy as part of the system's functions, for every method but the two
// that have their own solver.
#pragma once

#include "core/model/mechanics/particles/particles.h"

namespace hooke {

// Adds to an array with a vector for each particle.
Statement AddStrandForces(Strand& strand, const Particles& particles, Array forces);
// Adds to the first entry of `total`.
Statement AddStrandEnergy(Strand& strand, const Particles& particles, Array total);

}  // namespace hooke
