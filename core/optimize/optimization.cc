#include "core/optimize/optimization.h"

#include "core/base/guarded.h"
#include "core/base/status_macros.h"
#include "core/integrate/settings.h"
#include "core/optimize/cost_run.h"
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

GradientRun::GradientRun(std::shared_ptr<const Model> model)
    : model_(std::move(model)), run_(std::make_unique<CostRun>(model_, StartingPoint(*model_))) {}
GradientRun::~GradientRun() = default;

absl::StatusOr<std::unique_ptr<GradientRun>> GradientRun::Start(
    std::shared_ptr<const Model> model) {
  HOOKE_RETURN_IF_ERROR(RequireObjective(*model));
  return std::unique_ptr<GradientRun>(new GradientRun(std::move(model)));
}

absl::StatusOr<bool> GradientRun::Advance(const Slice& slice) {
  return Guarded([&] { return run_->Advance(slice); });
}

v1::Gradient GradientRun::Result() const {
  v1::Gradient result;
  result.set_cost(run_->cost());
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
