// GradientRun, which optimization.h declares.

#include "absl/strings/str_replace.h"
#include "core/base/guarded.h"
#include "core/base/status_macros.h"
#include "core/optimize/evaluate/cost_run.h"
#include "core/optimize/evaluate/failure_cause.h"
#include "core/optimize/evaluate/fit_run.h"
#include "core/optimize/evaluate/gradient_check.h"
#include "core/optimize/evaluate/search_space.h"
#include "core/optimize/optimization.h"

namespace hooke {

GradientRun::GradientRun(std::shared_ptr<const Model> model, bool check)
    : model_(std::move(model)), check_(check) {
  if (model_->objective()->fit) {
    space_ = std::make_unique<SearchSpace>(*model_);
    fit_run_ = std::make_unique<FitRun>(model_, space_->given(), Optimizer::Need::kGradient);
  } else {
    run_ = std::make_unique<CostRun>(model_, StartingPoint(*model_));
  }
}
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
    absl::StatusOr<bool> ready = run_ ? run_->Advance(slice) : fit_run_->Advance(slice);
    if (absl::IsAborted(ready.status())) {
      cause_ = std::make_unique<FailureCause>(
          model_, run_ ? StartingPoint(*model_) : space_->given(), ready.status());
      return cause_->Advance(slice);
    }
    return ready.value_or(false) && check_ ? Check(slice) : ready;
  });
}

absl::StatusOr<bool> GradientRun::AdvanceBeside(const Slice& slice) {
  if (run_ && !beside_)
    beside_ = std::make_unique<CostRun>(model_, checker_->Wanted(), CostRun::Need::kValue);
  if (fit_run_ && !fit_beside_)
    fit_beside_ = std::make_unique<FitRun>(model_, checker_->Wanted(), Optimizer::Need::kValue);
  return run_ ? beside_->Advance(slice) : fit_beside_->Advance(slice);
}

absl::StatusOr<bool> GradientRun::Check(const Slice& slice) {
  if (!checker_ && run_) {
    checker_ = std::make_unique<GradientChecker>(StartingPoint(*model_), run_->cost(),
                                                 run_->gradient(), AccuracyOf(*model_),
                                                 [&](size_t k) { return run_->NameOf(k); });
  } else if (!checker_) {
    const Optimizer::Evaluation& found = fit_run_->evaluation();
    checker_ = std::make_unique<GradientChecker>(
        space_->given(), found.value, found.gradient, AccuracyOf(*model_), [&](size_t k) {
          return absl::StrReplaceAll(space_->NameOf(k), {{"`", ""}});
        });
  }
  while (!checker_->done()) {
    const absl::StatusOr<bool> ready = AdvanceBeside(slice);
    if (ready.ok() && !*ready) break;
    checker_->Supply(!ready.ok() ? kNan : run_ ? beside_->cost() : fit_beside_->evaluation().value);
    beside_.reset();
    fit_beside_.reset();
    if (slice.Expired()) break;
  }
  return checker_->done();
}

v1::Gradient GradientRun::Result() const {
  v1::Gradient result;
  if (checker_) *result.mutable_check() = checker_->result();
  if (fit_run_) {
    result.set_cost(fit_run_->evaluation().value);
    result.set_mode("forward");
    *result.mutable_gradient() = space_->Named(fit_run_->evaluation().gradient);
    for (const std::string& warning : fit_run_->warnings()) result.add_warnings(warning);
    return result;
  }
  result.set_cost(run_->cost());
  result.set_mode(run_->mode() == GradientMode::kAdjoint ? "adjoint" : "forward");
  *result.mutable_gradient() = Named(*model_, run_->gradient());
  for (const std::string& warning : run_->warnings()) result.add_warnings(warning);
  return result;
}

}  // namespace hooke
