// Solves for the highest derivatives that equations give only implicitly.
#pragma once

#include <vector>

#include "core/model/equations/lagrangian.h"

namespace hooke {

// Defines equations.unknowns() as the solution of the implicit equations and those of `lagrangian`,
// which may be null. `rates` store the derivative of the whole state, and may read the unknowns.
// The starting state must be known. Fails if the equations are too few, too many, not linear in the
// unknowns or singular at the start.
void DefineUnknowns(Tracer& tracer, const Equations& equations, const Lagrangian* lagrangian,
                    Array result, const std::vector<Statement>& rates);

}  // namespace hooke
