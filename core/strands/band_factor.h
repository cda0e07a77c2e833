// Kernels that solve with a chain's block-banded matrix, as L D L^T, in time linear in its nodes.
//
// A held node has an infinite pivot, which takes it out of the system. `width` is how many nodes
// before each one the matrix reaches; with 0, they solve with its diagonal blocks alone.
#pragma once

#include "core/strands/tables.h"

namespace hooke::strands {

// Factors the matrix and reports its pivots that are not positive. Makes the direction the
// solution for minus the gradient.
Statements TraceFactorAndSolve(const Tables& tables, int width);

// The same solution, with the factors that are there.
Statements TraceSolveAgain(const Tables& tables, int width);

}  // namespace hooke::strands
