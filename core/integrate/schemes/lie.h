// Methods that turn quaternions by exact rotations, in place of adding to them.
#pragma once

#include "core/integrate/schemes/scheme.h"

namespace hooke {

// The commutator-free method of order four of Celledoni, Marthinsen and Owren (2003), Future Gener.
// Comput. Syst. 19(3). It is exact for a steady spin, and is `rk4` for every other state.
Scheme LieRk4Scheme(const System& system);

}  // namespace hooke
