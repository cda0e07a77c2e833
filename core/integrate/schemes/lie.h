// Methods that turn quaternions by exact rotations, in place of adding to them.
#pragma once

#include "core/integrate/schemes/scheme.h"

namespace hooke {

// The commutator-free method of order four of Celledoni, Marthinsen and Owren (2003), Future Gener.
// Comput. Syst. 19(3). It is exact for a steady spin, and is `rk4` for every other state.
//
// With w1 to w4 the spins at the stages, the step turns a quaternion first by
// exp(h (3 w1 + 2 w2 + 2 w3 - w4) / 12), and then by exp(h (-w1 + 2 w2 + 2 w3 + 3 w4) / 12).
Scheme LieRk4Scheme(const System& system);

}  // namespace hooke
