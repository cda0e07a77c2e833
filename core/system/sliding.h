#pragma once

#include "core/system/definition.h"

namespace hooke {

// The same model for when some of its modes are flagged as sliding (Filippov, 1988; Utkin's
// equivalent control).
//
// With modes m, the rates are f(t, y, m), which blends the two sides of a switch for a mode between
// -1 and 1. The state stays on the surfaces g(t, y) = 0 of the flagged switches if
//
//   dg/dt = g_t + g_y f(t, y, m) = 0.
//
// Each function first solves that for their modes, by Newton's method. For one surface this gives
// f = a f+ + (1 - a) f-, where a = g'- / (g'- - g'+) and g'+ and g'- are dg/dt on the two sides.
Definition SlidingDefinition(const Definition& plain);

}  // namespace hooke
