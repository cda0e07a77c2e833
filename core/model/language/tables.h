// Functions of one argument that are given by points.
#pragma once

#include "core/model/language/tracer.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

// Declares the scene's tables. The result checks and builds any that nothing has called by then.
std::function<void()> DeclareTables(Tracer& tracer, const v1::Scene& scene);

}  // namespace hooke
