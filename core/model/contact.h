// Where particles and bodies may touch the obstacles.
#pragma once

#include "core/model/world.h"

namespace hooke {

// Sets the system's `contact`, if there are obstacles. Fails if something starts inside one.
void TraceContact(Tracer& tracer, World& world);

}  // namespace hooke
