// Derivatives of a chain's step, by the implicit function theorem.
//
// The solved shift d brings the step's equations r(d, x) to zero, with each contact keeping its
// mode. One more Newton move, d - r_d^-1 r, changes nothing. With d and r_d held constant, its
// derivative by the inputs x is -r_d^-1 r_x, which is that of the solution.
#pragma once

#include <memory>
#include <vector>

#include "core/strands/workspace.h"

namespace hooke::strands {

// The derivatives of the shared arguments that have them, with entry i's direction d at
// i*directions + d.
struct SharedTangents {
  const double* state = nullptr;
  const double* parameters = nullptr;
  const double* others = nullptr;
  const double* common = nullptr;
};

// Use it from one thread at a time.
class ChainTangent {
 public:
  // Requires a batch with one lane.
  ChainTangent(const System& system, const Batch& batch, bool linearized, int64_t directions);

  // For the step that `space` has just solved; `shared` holds that step's own contact forces. The
  // result is laid out like Slot::kOutcome, and is valid until the next call.
  const double* Of(Workspace& space, const SharedArguments& shared, const SharedTangents& tangents);

 private:
  struct Kernels;
  const Kernels& kernels_;
  Machine freeze_, move_;
  std::vector<double> modes_, matrix_, outcome_, tangent_;
};

}  // namespace hooke::strands
