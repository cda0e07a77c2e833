#pragma once

#include <memory>
#include <vector>

#include "core/optimize/evaluate/evaluation.h"

namespace hooke {

// Why an evaluation failed. A sensitivity blows up faster than its state, and so gets the blame in
// a run that carries it. A run without derivatives tells whether the model itself is at fault.
class FailureCause {
 public:
  // `failure` is that of the evaluation at `point`.
  FailureCause(const std::shared_ptr<const Model>& model, std::vector<double> point,
               absl::Status failure);

  // Works for one slice. Returns false until it knows, and then the plain run's failure if it has
  // one, or else the evaluation's.
  absl::StatusOr<bool> Advance(const Slice& slice);

 private:
  absl::Status failure_;
  std::unique_ptr<Evaluation> plain_;
};

}  // namespace hooke
