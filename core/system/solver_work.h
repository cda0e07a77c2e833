#pragma once

#include <algorithm>
#include <cstdint>

namespace hooke {

// What the implicit solver for particles has done.
struct SolverWork {
  SolverWork& operator+=(const SolverWork& other) {
    chain_steps += other.chain_steps;
    newton_iterations += other.newton_iterations;
    most_newton_iterations = std::max(most_newton_iterations, other.most_newton_iterations);
    linear_iterations += other.linear_iterations;
    linear_residual = std::max(linear_residual, other.linear_residual);
    unconverged_solves += other.unconverged_solves;
    return *this;
  }

  int64_t chain_steps = 0;  // One for each step of a strand, a lone particle or a network.
  int64_t newton_iterations = 0;
  int64_t most_newton_iterations = 0;
  int64_t linear_iterations = 0;
  double linear_residual = 0;  // The largest, as a share of the right side.
  int64_t unconverged_solves = 0;
};

}  // namespace hooke
