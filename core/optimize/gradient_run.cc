// GradientRun, which optimization.h declares.

#include "absl/strings/str_replace.h"
#include "core/base/guarded.h"
#include "core/base/status_macros.h"
#include "core/optimize/evaluate/evaluation.h"
#include "core/optimize/evaluate/failure_cause.h"
#include "core/optimize/evaluate/gradient_check.h"
#include "core/optimize/evaluate/search_space.h"
#include "core/optimize/optimization.h"

namespace hooke {

GradientRun::GradientRun(std::shared_ptr<const Model> model, bool check)
    : model_(std::move(model)),
      check_(check),
      space_(std::make_unique<SearchSpace>(*model_)),
      evaluation_(Evaluation::Start(model_, space_->given(), Need::kGradient)) {}
GradientRun::~GradientRun() = default;

absl::StatusOr<std::unique_ptr<GradientRun>> GradientRun::Start(std::shared_ptr<const Model> model,
                                                                bool check) {
  HOOKE_RETURN_IF_ERROR(RequireObjective(*model));
  return Guarded([&]() -> absl::StatusOr<std::unique_ptr<GradientRun>> {
    return std::unique_ptr<GradientRun>(new GradientRun(std::move(model), check));
  });
}

absl::StatusOr<bool> GradientRun::Advance(const Slice& slice) {
  return Guarded([&]() -> absl::StatusOr<bool> {
    if (checker_) return Check(slice);
    if (cause_) return cause_->Advance(slice);
    absl::StatusOr<bool> ready = evaluation_->Advance(slice);
    if (absl::IsAborted(ready.status())) {
      cause_ = std::make_unique<FailureCause>(model_, space_->given(), ready.status());
      return cause_->Advance(slice);
    }
    return ready.value_or(false) && check_ ? Check(slice) : ready;
  });
}

absl::StatusOr<bool> GradientRun::Check(const Slice& slice) {
  if (!checker_) {
    const Evaluated& found = evaluation_->result();
    checker_ = std::make_unique<GradientChecker>(
        space_->given(), found.value, found.gradient, AccuracyOf(*model_), [&](size_t k) {
          return absl::StrReplaceAll(space_->NameOf(k), {{"`", ""}});
        });
  }
  while (!checker_->done()) {
    if (!beside_) beside_ = Evaluation::Start(model_, checker_->Wanted(), Need::kValue);
    const absl::StatusOr<bool> ready = beside_->Advance(slice);
    if (ready.ok() && !*ready) break;
    checker_->Supply(ready.ok() ? beside_->result().value : kNan);
    beside_.reset();
    if (slice.Expired()) break;
  }
  return checker_->done();
}

v1::Gradient GradientRun::Result() const {
  v1::Gradient result;
  if (checker_) *result.mutable_check() = checker_->result();
  result.set_cost(evaluation_->result().value);
  result.set_mode(evaluation_->mode() == GradientMode::kAdjoint ? "adjoint" : "forward");
  *result.mutable_gradient() = space_->Named(evaluation_->result().gradient);
  for (const std::string& warning : evaluation_->warnings()) result.add_warnings(warning);
  return result;
}

}  // namespace hooke
