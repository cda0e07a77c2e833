// Band matrices: finding the band, and LU inside it.
#pragma once

#include <memory>
#include <vector>

#include "core/linear/linear_solver.h"

namespace hooke {

struct Band {
  std::vector<int32_t> position;  // Of each unknown, in the order that gives this band.
  int32_t below = 0;              // Diagonals below the main one.
  int32_t above = 0;
};

// The narrower band of the given order and the Cuthill-McKee order.
Band NarrowestBand(const Pattern& pattern);

FactorCost BandCost(const Band& band);

std::unique_ptr<LinearSolver> NewBandSolver(std::shared_ptr<const Pattern> pattern,
                                            std::shared_ptr<const Band> band);

}  // namespace hooke
