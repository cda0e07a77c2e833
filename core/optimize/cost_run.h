#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/integrate/driver.h"
#include "core/model/model.h"

namespace hooke {

// INVALID_ARGUMENT unless the scene has `optimize` and `until`.
absl::Status RequireObjective(const Model& model);

// The scene's values of the varied parameters, one after another.
std::vector<double> StartingPoint(const Model& model);

// A value for each varied number, by parameter.
google::protobuf::RepeatedPtrField<v1::NamedValues> Named(const Model& model,
                                                          std::span<const double> values);

// The cost and its gradient at one point, by forward sensitivities for a few parameters at a time.
// May throw LimitExceeded.
class CostRun {
 public:
  CostRun(std::shared_ptr<const Model> model, std::vector<double> point);

  // Works for one slice, and returns whether the result is ready. ABORTED if the simulation fails,
  // or the cost or its gradient is not finite.
  absl::StatusOr<bool> Advance(const Slice& slice);

  double cost() const { return cost_; }
  const std::vector<double>& gradient() const { return gradient_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  absl::Status StartBatch();
  absl::Status FinishBatch();

  std::shared_ptr<const Model> model_;
  std::vector<double> point_;
  std::vector<double> parameters_;
  std::vector<int64_t> offsets_;  // Of each entry of the point among the parameters.
  std::unique_ptr<Driver> driver_;
  double cost_ = 0;
  std::vector<double> gradient_;
  std::vector<std::string> warnings_;
};

}  // namespace hooke
