// One thread's memory for a batch, and the kernels that run on it.
#pragma once

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "core/strands/batches.h"
#include "core/system/system.h"

namespace hooke::strands {

// The kernels of a step. Those from kWarmStart on are for one obstacle.
enum class Pass : uint8_t {
  kLoad,
  kBegin,
  kStrains,
  kCurve,
  kMove,
  kHeldMove,
  kPose,
  kEnergies,
  kTotalEnergy,
  kElements,
  kDefinite,
  kGradient,
  kBand,
  kFactorAndSolve,
  kBandAndSolve,  // The last two in one loop.
  kWholeSolve,    // The same, with kElements and kGradient.
  kSolveAgain,
  kProduct,
  kOverstretch,
  kMeasure,
  kOutcome,
  kWarmStart,
  kDepth,
  kContactEnergy,
  kContactModes,
  kContactForces,
  kContactUpdate,
  kContactOutcome,
  kCount,
};

// The arguments that all lanes share, from Slot::kClock to Slot::kCommon.
using SharedArguments = std::array<const double*, Slot::kWhich>;

class Workspace {
 public:
  Workspace(const System& system, const Batch& solved, bool linearized_step);

  // Makes this bundle the one that the kernels work on.
  void Select(const SharedArguments& shared, int64_t bundle);
  void Run(Pass pass, int obstacle = 0);

  double* operator[](int slot) { return const_cast<double*>(slots_[slot]); }
  int64_t SizeOf(int slot) const { return tables[slot].array->size * lanes; }
  double& At(int slot, int field, int64_t row, int lane = 0) {
    return (*this)[slot][tables[slot].Offset(field, row) * lanes + lane];
  }
  double& control(int entry, int lane = 0) { return (*this)[Slot::kControl][entry * lanes + lane]; }
  double& report(int entry, int lane = 0) { return (*this)[Slot::kReport][entry * lanes + lane]; }

  // Both take tables of one shape. The second gives the memory that the slot had.
  void Swap(int a, int b) { std::swap(slots_[a], slots_[b]); }
  double* Replace(int slot, const double* memory) {
    return const_cast<double*>(std::exchange(slots_[slot], memory));
  }

  const Batch& batch;
  const Tables& tables;
  const int lanes;
  const bool linearized;

 private:
  Statements Trace(Pass pass, int obstacle) const;

  const System& system_;
  std::vector<double> memory_;
  std::array<const double*, Slot::kCount> slots_ = {};
  std::vector<std::unique_ptr<Machine>> machines_;
};

}  // namespace hooke::strands
