#pragma once

#include <memory>

#include "core/linear/linear_solver.h"

namespace hooke {

// It counts the fill of pivots on the diagonal. Other pivots can add to that.
FactorCost SparseLuCost(const Pattern& pattern);

// Eigen's supernodal LU, with a fill-reducing order of the columns. It keeps `charge`.
std::unique_ptr<LinearSolver> NewSparseLu(const std::shared_ptr<const Pattern>& pattern,
                                          MemoryCharge charge);

}  // namespace hooke
