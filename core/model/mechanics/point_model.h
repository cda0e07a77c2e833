// Describes a scene's particles to their own implicit solver.
#pragma once

#include "core/model/mechanics/world.h"

namespace hooke {

// Sets Definition::points if the scene has strands, repeated springs, obstacles for its particles
// or a `solver`. Other particles are few and smooth enough for the solver of all equations, which
// also takes their applied forces implicitly. `world` may be null.
void TracePoints(Tracer& tracer, const v1::Scene& scene, World* world);

}  // namespace hooke
