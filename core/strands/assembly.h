// Kernels for the energy that a step minimizes, and for its derivatives.
//
// That energy is each node's own, from its inertia and the forces applied to it, and that of the
// elements and links. A linearized step takes the last two to second order from the step's start.
#pragma once

#include "core/strands/tables.h"

namespace hooke::strands {

// Notes the strains of the pose, for damping to start from.
Statements TraceStrains(const Tables& tables);

// The energies of the trial shift.
Statements TraceEnergies(const Tables& tables, bool linearized);
// Reports their sum.
Statements TraceTotalEnergy(const Tables& tables);

// The slopes and the exact stiffness of the elements and links, at the shift.
Statements TraceElements(const Tables& tables);
// Takes that stiffness toward a definite one, as far as the control says.
Statements TraceDefinite(const Tables& tables);

// The gradient at the shift.
Statements TraceGradient(const Tables& tables, bool linearized);
// The matrix, up to `width` nodes from its diagonal. What links add off the diagonal is left in
// their stiffness.
Statements TraceBand(const Tables& tables, int width);
// Makes the gradient the product of the matrix and the direction, without forming the matrix.
Statements TraceProduct(const Tables& tables);
// Makes the gradient the force of the stretch that a move along the direction adds beyond first
// order. Solving for it bends the move so that segments and links turn without that stretch.
Statements TraceOverstretch(const Tables& tables);

}  // namespace hooke::strands
