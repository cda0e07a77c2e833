// Where particles and bodies may touch the obstacles.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/mechanics/world.h"

namespace hooke {

// Sets the system's `contact`, if there are obstacles. Fails if something starts inside one.
void TraceContact(Tracer& tracer, World& world);

// A body that can hit an obstacle, and whose acceleration `value` reads. Contact must be traced
// already.
std::optional<std::string> StruckBodyIn(Tracer& tracer, const std::vector<Loop>& loops, Expr value);

}  // namespace hooke
