#pragma once

#include "core/model/language/tracer.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

// Sets the system's events, conditions and schedule. `start` is the scene's starting time.
void TraceEvents(Tracer& tracer, const v1::Scene& scene, Expr start);

}  // namespace hooke
