// Explicit Runge-Kutta methods (Hairer, Nørsett and Wanner, Solving Ordinary Differential Equations
// I, sections II.1 and II.4 to II.6):
//
//   k_i = f(t + c_i h, y + h sum_{j<i} a_ij k_j),  y1 = y + h sum_i b_i k_i.
#pragma once

#include "core/integrate/schemes/scheme.h"
#include "core/integrate/tableau.h"

namespace hooke {

// Traces one step of `tableau` into `result`. `k` holds the stages that are known already.
void TraceRungeKutta(StepTracer& trace, const Tableau& tableau, std::vector<View> k,
                     const View& result);

// With a fixed step.
Scheme RungeKuttaScheme(std::string key, const Tableau& tableau);

// An embedded pair, whose error estimate is h sum_i e_i k_i, with dense output. Its memory is the
// derivative of the state: the last stage of one step is the first of the next (FSAL).
Scheme EmbeddedScheme(std::string key, const EmbeddedTableau& tableau, const System& system);

}  // namespace hooke
