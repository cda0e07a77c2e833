#include "core/optimize/evaluate/failure_cause.h"

#include <utility>

#include "core/base/guarded.h"

namespace hooke {

FailureCause::FailureCause(const std::shared_ptr<const Model>& model, std::vector<double> point,
                           absl::Status failure)
    : failure_(std::move(failure)),
      plain_(Evaluation::Start(model, std::move(point), Need::kValue)) {}

absl::StatusOr<bool> FailureCause::Advance(const Slice& slice) {
  if (!plain_) return failure_;
  const absl::StatusOr<bool> finished = Guarded([&] { return plain_->Advance(slice); });
  if (finished.ok() && !*finished) return false;
  if (absl::IsAborted(finished.status())) failure_ = finished.status();
  plain_.reset();
  return failure_;
}

}  // namespace hooke
