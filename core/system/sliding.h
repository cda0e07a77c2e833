#pragma once

#include "core/system/definition.h"

namespace hooke {

// The same model for when some of its modes are flagged as sliding. Its functions first solve for
// the values of those modes, between their two sides, that keep the state on their surfaces
// (Filippov, 1988; Utkin's equivalent control).
Definition SlidingDefinition(const Definition& plain);

}  // namespace hooke
