#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/integrate/driver/driver.h"
#include "core/optimize/evaluate/evaluation.h"

namespace hooke {

class AdjointRun;

// The cost and its gradient at one point: by forward sensitivities, a few parameters at a time, or
// by the adjoint.
class CostRun final : public Evaluation {
 public:
  CostRun(std::shared_ptr<const Model> model, std::vector<double> point, Need need);
  ~CostRun() override;

  absl::StatusOr<bool> Advance(const Slice& slice) override;

 private:
  // The adjoint is tried without guards and then with them, before it leaves the work to kForward.
  // A probe carries one sensitivity, to confirm that the motion is chaotic.
  enum class Stage : uint8_t { kUndecided, kAdjoint, kGuardedAdjoint, kProbe, kForward, kDone };

  std::string NameOf(size_t entry) const;
  bool PrefersAdjoint() const;
  RunRequest Request(int64_t directions) const;
  RunRequest ProbeRequest() const;
  absl::Status AdvanceAdjoint(const Slice& slice);
  void FinishAdjoint();
  void GiveUpAdjoint();
  absl::Status AdvanceProbe(const Slice& slice);
  absl::Status AdvanceForward(const Slice& slice);

  std::shared_ptr<const Model> model_;
  std::vector<double> point_;
  Need need_;
  const System* system_;
  std::vector<double> parameters_;
  std::vector<int64_t> offsets_;  // Of each entry of the point among the parameters.
  Stage stage_ = Stage::kUndecided;
  std::unique_ptr<AdjointRun> adjoint_;
  std::unique_ptr<Driver> driver_;
};

}  // namespace hooke
