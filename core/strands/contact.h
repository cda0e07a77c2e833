// Kernels for contact with one obstacle, inside the solve of a step.
//
// Contact is an augmented Lagrangian: a penalty on entering the obstacle and on slipping, about
// estimates of the forces. Updating the estimates, and stiffening the penalty, converges to no
// penetration and Coulomb's law. It adds only to the matrix's diagonal blocks.
//
// With the penalty k, the estimates N0 and F0, and the node's gap and slip, the forces are
//
//   N = max(N0 - k gap, 0),  F = F0 + k slip, shortened to a length of at most mu N0.
//
// The first is the slope of N^2 / 2k, and the second that of a Huber function. An update sets N0 =
// N and F0 = F.
#pragma once

#include "core/strands/tables.h"

namespace hooke::strands {

// The warm start: takes the estimates from the last step's forces, and reports a depth if any
// presses.
Statements TraceWarmStart(const Tables& tables, int obstacle);
// Reports how deep the trial shift enters.
Statements TraceDepth(const Tables& tables, int obstacle);

// Adds to the energies of the trial shift, and to the reports on its contacts.
Statements TraceContactEnergy(const Tables& tables, int obstacle);
// Notes which nodes press, stick and slip at the shift. Run it once for each shift.
Statements TraceContactModes(const Tables& tables, int obstacle);
// Adds to the gradient and to the local stiffness. The surface's curvature counts only if `exact`
// and the stiffness is not to be definite.
Statements TraceContactForces(const Tables& tables, int obstacle, bool exact);
// Replaces the estimates by the forces at the shift, if the control says so.
Statements TraceContactUpdate(const Tables& tables, int obstacle);
// Adds the rebound and the force to the outcome.
Statements TraceContactOutcome(const Tables& tables, int obstacle);

// For derivatives of a step that is solved, and whose own forces are the given ones. `modes` has
// kFrozenFields for each node, and says how it touches.
inline constexpr int kFrozenFields = 10;
Statement TraceFrozenModes(const Tables& tables, int obstacle, const View& modes);
// Adds the forces that keep those modes to the gradient.
Statement TraceFrozenForces(const Tables& tables, int obstacle, const View& modes);
// Adds the rebound to the outcome.
Statement TraceFrozenOutcome(const Tables& tables, int obstacle, const View& modes);

}  // namespace hooke::strands
