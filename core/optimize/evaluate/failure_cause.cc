#include "core/optimize/evaluate/failure_cause.h"

#include <utility>

#include "core/base/guarded.h"

namespace hooke {

FailureCause::FailureCause(const std::shared_ptr<const Model>& model, std::vector<double> point,
                           absl::Status failure)
    : failure_(std::move(failure)) {
  if (model->objective()->fit) {
    fit_run_ = std::make_unique<FitRun>(model, std::move(point), Optimizer::Need::kValue);
  } else {
    run_ = std::make_unique<CostRun>(model, std::move(point), CostRun::Need::kValue);
  }
}

absl::StatusOr<bool> FailureCause::Advance(const Slice& slice) {
  if (!run_ && !fit_run_) return failure_;
  const absl::StatusOr<bool> finished =
      Guarded([&] { return run_ ? run_->Advance(slice) : fit_run_->Advance(slice); });
  if (finished.ok() && !*finished) return false;
  if (absl::IsAborted(finished.status())) failure_ = finished.status();
  run_.reset();
  fit_run_.reset();
  return failure_;
}

}  // namespace hooke
