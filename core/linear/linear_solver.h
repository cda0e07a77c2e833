// Direct solvers for sparse square systems, chosen by the structure of the matrix.
#pragma once

#include <memory>
#include <span>

#include "core/expr/ir/pattern.h"
#include "core/linear/factor_cost.h"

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

struct Band;

// How matrices of one pattern are factored, and what that takes. Safe to use from several threads.
struct PatternAnalysis {
  // Throws as AdmitFactorization does.
  std::unique_ptr<LinearSolver> NewSolver() const;

  std::shared_ptr<const Pattern> pattern;
  std::shared_ptr<const Band> band;  // Null for a supernodal solver.
  FactorCost cost;
};

// Chooses a band solver if some order of the unknowns gives a narrow band, as any order does for a
// small matrix, and otherwise a supernodal one. Throws as CheckOrderable does.
PatternAnalysis AnalysePattern(const std::shared_ptr<const Pattern>& pattern);

}  // namespace hooke
