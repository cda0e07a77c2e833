// Newton's method for one step of a bundle of chains.
//
// A backward Euler step of length h moves the nodes by the shift d that minimizes the incremental
// potential (see assembly.h)
//
//   E(d) = sum_i m_i |d_i - h v_i|^2 / (2 h^2) - f . d + U(x + d),
//
// where f are the applied forces and U holds the elastic energy, damping and contact. Each
// iteration solves (M/h^2 + U'') p = -E'(d) for a direction p. Where that matrix has a pivot that
// is not positive, the negative parts of U'' are left out, as little as will do. A backtracking
// line search then runs along a curve that does not stretch segments, until Armijo's condition
// holds: E(d + a p) <= E(d) + 1e-4 a E'(d) . p.
//
// The lanes iterate together, but each decides for itself, so none affects another's result.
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
  void LineSearch();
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
