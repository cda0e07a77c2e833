// Puts the derivative of the state together from the equations and the mechanics.
#pragma once

#include "core/model/equations/equations.h"
#include "core/model/mechanics/world.h"

namespace hooke {

// Sets the system's rates, and its other functions that say how the state moves. `world` may be
// null.
void TraceRates(Tracer& tracer, Equations& equations, World* world);

}  // namespace hooke
