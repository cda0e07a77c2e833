#include "core/optimize/optimization.h"

#include "core/base/guarded.h"
#include "core/base/status_macros.h"
#include "core/integrate/settings.h"
#include "core/optimize/cost_run.h"
#include "core/optimize/gradient_check.h"
#include "core/optimize/search.h"

namespace hooke {
namespace {

double SignOf(const Model& model) { return model.objective()->maximize ? -1 : 1; }

// About the relative error of a simulation's result, as a function of the parameters.
double AccuracyOf(const Model& model) {
  const RunRequest& request = model.request();
  const System& system = *request.system;
  const double rounding = system->single_precision ? 1e-6 : 1e-14;
  if (!request.method.adaptive) return rounding;
  const Run run{
      .system = system, .method = request.method, .state = {.parameters = system->parameters}};
  const absl::StatusOr<RunSettings> settings = ReadSettings(run);
  return std::max(rounding, settings.ok() ? settings->rtol : 0);
}

}  // namespace

GradientRun::GradientRun(std::shared_ptr<const Model> model, bool check)
    : model_(std::move(model)),
      check_(check),
      run_(std::make_unique<CostRun>(model_, StartingPoint(*model_))) {}
GradientRun::~GradientRun() = default;

absl::StatusOr<std::unique_ptr<GradientRun>> GradientRun::Start(std::shared_ptr<const Model> model,
                                                                bool check) {
  HOOKE_RETURN_IF_ERROR(RequireObjective(*model));
  return std::unique_ptr<GradientRun>(new GradientRun(std::move(model), check));
}

absl::StatusOr<bool> GradientRun::Advance(const Slice& slice) {
  return Guarded([&]() -> absl::StatusOr<bool> {
    HOOKE_ASSIGN_OR_RETURN(const bool ready, run_->Advance(slice));
    return ready && check_ ? Check(slice) : ready;
  });
}

absl::StatusOr<bool> GradientRun::Check(const Slice& slice) {
  if (!checker_) {
    checker_ = std::make_unique<GradientChecker>(StartingPoint(*model_), run_->cost(),
                                                 run_->gradient(), AccuracyOf(*model_),
                                                 [&](size_t k) { return run_->NameOf(k); });
  }
  while (!checker_->done()) {
    if (!beside_)
      beside_ = std::make_unique<CostRun>(model_, checker_->Wanted(), CostRun::Need::kValue);
    const absl::StatusOr<bool> ready = beside_->Advance(slice);
    if (ready.ok() && !*ready) break;
    checker_->Supply(ready.ok() ? beside_->cost() : kNan);
    beside_.reset();
    if (slice.Expired()) break;
  }
  return checker_->done();
}

v1::Gradient GradientRun::Result() const {
  v1::Gradient result;
  result.set_cost(run_->cost());
  if (checker_) *result.mutable_check() = checker_->result();
  result.set_mode(run_->mode() == GradientMode::kAdjoint ? "adjoint" : "forward");
  *result.mutable_gradient() = Named(*model_, run_->gradient());
  for (const std::string& warning : run_->warnings()) result.add_warnings(warning);
  return result;
}

Optimization::Optimization(std::shared_ptr<const Model> model) : model_(std::move(model)) {
  std::vector<double> lower;
  std::vector<double> upper;
  for (const Objective::Varied& varied : model_->objective()->varied) {
    lower.resize(lower.size() + varied.count, varied.min);
    upper.resize(upper.size() + varied.count, varied.max);
  }
  search_ = std::make_unique<Search>(StartingPoint(*model_), std::move(lower), std::move(upper),
                                     model_->objective()->iterations, AccuracyOf(*model_));
}
Optimization::~Optimization() = default;

absl::StatusOr<std::unique_ptr<Optimization>> Optimization::Start(
    std::shared_ptr<const Model> model) {
  HOOKE_RETURN_IF_ERROR(RequireObjective(*model));
  return std::unique_ptr<Optimization>(new Optimization(std::move(model)));
}

// Returns whether the search has been given its evaluation.
absl::StatusOr<bool> Optimization::Evaluate(const Slice& slice) {
  if (!run_) run_ = std::make_unique<CostRun>(model_, search_->wanted());
  absl::StatusOr<bool> finished = Guarded([&] { return run_->Advance(slice); });
  if (finished.ok() ? !*finished : !search_->best() || !absl::IsAborted(finished.status()))
    return finished;
  ++evaluations_;
  const std::unique_ptr<CostRun> run = std::move(run_);
  if (!finished.ok()) {
    search_->SupplyFailure();
    return true;
  }
  const double sign = SignOf(*model_);
  if (!search_->best() || sign * run->cost() <= search_->best()->value) warnings_ = run->warnings();
  std::vector<double> gradient = run->gradient();
  for (double& slope : gradient) slope *= sign;
  search_->Supply(sign * run->cost(), std::move(gradient));
  return true;
}

absl::StatusOr<bool> Optimization::Advance(const Slice& slice) {
  for (const int64_t iterations = search_->iterations();
       !search_->done() && search_->iterations() == iterations;) {
    HOOKE_ASSIGN_OR_RETURN(const bool evaluated, Evaluate(slice));
    if (!evaluated || slice.Expired()) break;
  }
  return search_->done();
}

v1::Optimum Optimization::Best() const {
  v1::Optimum best;
  best.set_iterations(search_->iterations());
  best.set_evaluations(evaluations_);
  best.set_converged(search_->converged());
  best.set_stop_reason(search_->stop_reason());
  if (const auto& point = search_->best()) {
    best.set_cost(SignOf(*model_) * point->value);
    *best.mutable_parameters() = Named(*model_, point->point);
  }
  for (const std::string& warning : warnings_) best.add_warnings(warning);
  if (search_->done() && !search_->converged())
    best.add_warnings("the optimizer did not converge: " + search_->stop_reason());
  if (search_->converged() && evaluations_ == 1)
    best.add_warnings("nothing was changed: " + search_->stop_reason());
  return best;
}

}  // namespace hooke
