// Direct solvers for sparse square systems, chosen by the structure of the matrix.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/expr/ir/pattern.h"

namespace hooke {

// LU with partial pivoting for matrices of one pattern. Use it from one thread at a time.
class LinearSolver {
 public:
  virtual ~LinearSolver() = default;

  // `values` follow the pattern. False if the matrix is singular or not finite; Solve must then
  // not be called.
  [[nodiscard]] virtual bool Factor(const double* values) = 0;

  // Replaces the right side `x` by the solution, of the transposed system if asked.
  virtual void Solve(std::span<double> x, bool transpose) = 0;
};

// Makes solvers for one pattern, which it has analysed once. Safe to call from several threads.
using SolverFactory = std::function<std::unique_ptr<LinearSolver>()>;

// A band solver if some order of the unknowns gives a narrow band, as any order does for a small
// matrix, and otherwise a supernodal one.
SolverFactory AnalysePattern(const std::shared_ptr<const Pattern>& pattern);

}  // namespace hooke
