// The cost of an optimization, which may read the whole path of a run.
//
// `integral`, `at`, `highest` and `lowest` need states and events that a plain run should not have.
// So a scene with such a cost is traced twice: once as it is, which counts them, and once with
// them.
#pragma once

#include <string>

#include "core/model/language/tracer.h"
#include "core/model/objective/objective.h"

namespace hooke {

// Sets the system's cost, and what `objective` says of it. Everything else must be traced already.
void TraceCost(Tracer& tracer, const v1::Optimize& optimize, Objective& objective);

}  // namespace hooke
