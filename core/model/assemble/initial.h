// Starting values, and the closed forms that `exact` gives in the same way.
#pragma once

#include "core/model/equations/equations.h"
#include "core/model/mechanics/world.h"

namespace hooke {

// Sets the system's `initial` and the tracer's starting state. `world` may be null.
void TraceInitial(Tracer& tracer, const v1::Scene& scene, const Equations& equations, World* world);

void TraceExact(Tracer& tracer, const v1::Scene& scene);

}  // namespace hooke
