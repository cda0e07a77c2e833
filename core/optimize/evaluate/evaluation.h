// A scene's cost or fit at one point, worked out a slice at a time.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/slice.h"
#include "core/model/model.h"
#include "core/optimize/problem/search_task.h"

namespace hooke {

// INVALID_ARGUMENT unless the scene has `optimize` and `until`.
absl::Status RequireObjective(const Model& model);

// About the relative error of a simulation's result, as a function of the parameters.
double AccuracyOf(const Model& model);

// Use it from one thread at a time. Any member may throw LimitExceeded.
class Evaluation {
 public:
  // `point` is one of the model's SearchSpace. Only a fit has residuals and an extent.
  static std::unique_ptr<Evaluation> Start(std::shared_ptr<const Model> model,
                                           std::vector<double> point, Need need,
                                           Extent extent = {});
  virtual ~Evaluation() = default;

  // Works for one slice, and returns whether the result is ready. ABORTED if a simulation fails, or
  // if the value or a derivative is not finite.
  virtual absl::StatusOr<bool> Advance(const Slice& slice) = 0;

  // All that was needed, but for its `point`. The value is the scene's own, even under `maximize`.
  Evaluated& result() { return result_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  // How the gradient was taken.
  GradientMode mode() const { return mode_; }
  // Of a fit that has ended or failed: about its steps times its states. Unlike a time, it is the
  // same on every run.
  double work() const { return work_; }

 protected:
  double work_ = 0;
  Evaluated result_;
  std::vector<std::string> warnings_;
  GradientMode mode_ = GradientMode::kForward;
};

}  // namespace hooke
