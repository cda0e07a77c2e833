// Tells the scenes whose energy should stay constant, or at least never grow.
#pragma once

#include "core/model/mechanics/world.h"

namespace hooke {

// Sets the system's `energy` if nothing but events can feed the scene, and it lists nothing under
// `conserved` itself.
void TraceEnergyWatch(Tracer& tracer, const v1::Scene& scene, World& world);

}  // namespace hooke
