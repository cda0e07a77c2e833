#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/integrate/driver/driver.h"
#include "core/model/model.h"

namespace hooke {

// INVALID_ARGUMENT unless the scene has `optimize` and `until`.
absl::Status RequireObjective(const Model& model);

// About the relative error of a simulation's result, as a function of the parameters.
double AccuracyOf(const Model& model);

// The scene's values of the varied parameters, one after another.
std::vector<double> StartingPoint(const Model& model);

// A value for each varied number, by parameter.
google::protobuf::RepeatedPtrField<v1::NamedValues> Named(const Model& model,
                                                          std::span<const double> values);

class AdjointRun;

// The cost and its gradient at one point: by forward sensitivities, a few parameters at a time, or
// by the adjoint. May throw LimitExceeded.
class CostRun {
 public:
  enum class Need : uint8_t { kValue, kGradient };

  CostRun(std::shared_ptr<const Model> model, std::vector<double> point,
          Need need = Need::kGradient);
  ~CostRun();

  // Works for one slice, and returns whether the result is ready. ABORTED if the simulation fails,
  // or the cost or its gradient is not finite.
  absl::StatusOr<bool> Advance(const Slice& slice);

  double cost() const { return cost_; }
  const std::vector<double>& gradient() const { return gradient_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  // Of an entry of the point.
  std::string NameOf(size_t entry) const;
  // How the gradient was taken.
  GradientMode mode() const { return mode_; }

 private:
  // The adjoint is tried without guards and then with them, before it leaves the work to kForward.
  // A probe carries one sensitivity, to confirm that the motion is chaotic.
  enum class Stage : uint8_t { kUndecided, kAdjoint, kGuardedAdjoint, kProbe, kForward, kDone };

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
  GradientMode mode_ = GradientMode::kForward;
  std::unique_ptr<AdjointRun> adjoint_;
  std::unique_ptr<Driver> driver_;
  double cost_ = 0;
  std::vector<double> gradient_;
  std::vector<std::string> warnings_;
};

}  // namespace hooke
