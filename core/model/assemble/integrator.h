// The scene's `integrator` and `time`.
#pragma once

#include <span>

#include "core/integrate/stepper.h"
#include "core/model/language/tracer.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

// Sets the system's engine and precision, and returns whether switches are located.
bool ReadOptions(Tracer& tracer, const v1::Integrator& integrator);

// Sets the system's settings and the tracer's starting time, and returns that as an expression.
Expr TraceSettings(Tracer& tracer, const v1::Scene& scene);

// Sets the system's step size, and returns the scene's method. The rates must be traced already.
Method ChooseMethod(Tracer& tracer, const v1::Scene& scene, std::span<const Method> own_methods);

}  // namespace hooke
