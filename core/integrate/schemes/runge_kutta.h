// Explicit Runge-Kutta methods.
#pragma once

#include "core/integrate/schemes/scheme.h"
#include "core/integrate/tableau.h"

namespace hooke {

// Traces one step of `tableau` into `result`. `k` holds the stages that are known already.
void TraceRungeKutta(Trace& trace, const Tableau& tableau, std::vector<View> k, const View& result);

// With a fixed step.
Scheme RungeKuttaScheme(std::string key, const Tableau& tableau);

// Adaptive. Its memory is the derivative of the state.
Scheme EmbeddedScheme(std::string key, const EmbeddedTableau& tableau, const System& system);

}  // namespace hooke
