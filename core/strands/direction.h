// The linear solvers that give Newton's direction.
#pragma once

#include <memory>

#include "core/strands/workspace.h"
#include "core/system/solver_work.h"

namespace hooke::strands {

// Both methods make the direction the solution for minus the gradient, which they keep.
class DirectionSolver {
 public:
  virtual ~DirectionSolver() = default;

  // For the present stiffness. Reports bad pivots where the matrix is not positive definite, and
  // then the direction means nothing.
  virtual void Solve() = 0;
  // For the same matrix as last time.
  virtual void SolveAgain() = 0;
};

// The one that the model asks for. Both arguments must outlive it.
std::unique_ptr<DirectionSolver> NewDirectionSolver(Workspace& space, SolverWork& work);

// A sparse L D L^T, for a network.
std::unique_ptr<DirectionSolver> NewSparseDirectionSolver(Workspace& space);

}  // namespace hooke::strands
