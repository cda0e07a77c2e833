// Newton's method for one step of a bundle of chains.
//
// It minimizes the step's energy (see assembly.h) with the exact stiffness, less its negative
// parts where that has a bad pivot, and searches along a curve that does not stretch segments. The
// lanes iterate together, but each decides for itself, so none affects another's result.
#pragma once

#include <memory>
#include <vector>

#include "core/strands/direction.h"

namespace hooke::strands {

// Use it from one thread at a time.
class ChainSolver {
 public:
  ChainSolver(const System& system, const Batch& batch, bool linearized);

  // Leaves the shift and the outcome in space(). False if some chain did not converge.
  bool Solve(const SharedArguments& shared, int64_t bundle);

  Workspace& space() { return space_; }
  SolverWork TakeWork() { return std::exchange(work_, {}); }

 private:
  struct Lane {
    bool done = false;
    bool failed = false;
    bool curved = false;
    bool pressed = false;  // Whether it touches an obstacle at the shift.
    bool closing = false;  // Whether the present move leaves an error within the tolerance.
    int iterations = 0;
    // A stage ends when the contacts change their forces or their stiffness.
    bool restaged = false;
    int stages = 0;
    int stage_start = 0;
    double size = 0;
    double rounding = 0;
    double tolerance = 0;
    double energy = 0;
    double next_share = 1;  // The first to try if the exact stiffness fails.
    double move = 0;
    double last_move = 0;  // 0 unless it was a whole one, with the exact stiffness.
  };

  void Begin();
  void Guess();
  void Linearize();
  bool LeaveOutMore();
  void FindDirection();
  void Bend();
  void Search();
  bool Backtrack(int k);
  bool Judge(int k);
  void Review();

  // Makes the trial shift; works out its energy; and makes it the shift.
  void Move();
  void Evaluate();
  void Accept();
  void RunForTouched(Pass pass);
  template <typename Test>
  bool AnyLane(const Test& test);

  Workspace space_;
  SolverWork work_;
  std::unique_ptr<DirectionSolver> direction_;
  const int obstacles_;
  std::vector<Lane> lanes_;
  std::vector<bool> touched_;  // For each obstacle, whether any lane has entered it in this step.
};

}  // namespace hooke::strands
