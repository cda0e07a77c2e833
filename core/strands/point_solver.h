// One implicit step of all of a system's particles.
#pragma once

#include <memory>

#include "core/system/solver_work.h"
#include "core/system/system.h"

namespace hooke::strands {

// What a step reads and writes. The states are whole ones, of which it writes the particles' part.
// A derivative has entry i's direction d at i*directions + d.
struct PointStep {
  double end = 0;
  double h = 0;
  const double* modes = nullptr;
  // The values, and then their derivatives if there are directions.
  std::array<const double*, 2> state = {};
  std::array<const double*, 2> parameters = {};
  std::array<const double*, 2> others = {};  // At the step's end. See StateSplit.
  std::array<double*, 2> next = {};
  // What obstacles put on each coordinate in the last step and in this one, if there are any.
  const double* forces = nullptr;
  double* next_forces = nullptr;
};

// Spreads bundles of chains over threads. Each chain's result is the same for any number of
// threads. Use it from one thread at a time.
class PointSolver {
 public:
  // `system` has points and no sensitivities, and must outlive it.
  PointSolver(const System& system, bool linearized, int64_t directions);
  ~PointSolver();

  // False if some chain did not converge.
  bool Step(const PointStep& step);
  SolverWork TakeWork();

 private:
  class Crew;
  std::unique_ptr<Crew> crew_;
};

}  // namespace hooke::strands
