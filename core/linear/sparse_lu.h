#pragma once

#include <memory>

#include "core/linear/linear_solver.h"

namespace hooke {

// Eigen's supernodal LU, with a fill-reducing order of the columns.
std::unique_ptr<LinearSolver> NewSparseLu(const std::shared_ptr<const Pattern>& pattern);

}  // namespace hooke
