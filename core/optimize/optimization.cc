#include "core/optimize/optimization.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/guarded.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/optimize/evaluate/evaluation.h"
#include "core/optimize/evaluate/failure_cause.h"
#include "core/optimize/evaluate/fit_report.h"
#include "core/optimize/optimizers/descent.h"
#include "core/optimize/optimizers/global_search.h"
#include "core/optimize/optimizers/lbfgs_driver.h"
#include "core/optimize/optimizers/levenberg_marquardt.h"
#include "core/optimize/optimizers/multistart_fit.h"
#include "core/optimize/optimizers/saddle_escape.h"

namespace hooke {
namespace {

// Raise it with any change to what an optimizer saves.
constexpr uint64_t kProgressFormat = 2;

double SignOf(const Model& model) { return model.objective()->maximize ? -1 : 1; }

// One descent of `method`. Under `global` it is that of the default method.
std::unique_ptr<Optimizer> DescentFor(const SearchOptions& options, SearchTask task) {
  using Kind = SearchOptions::Method;
  switch (options.method) {
    case Kind::kAdam:
      return std::make_unique<Descent>(std::move(task), Descent::Rule::kAdam, options.rate);
    case Kind::kGradientDescent:
      return std::make_unique<Descent>(std::move(task), Descent::Rule::kPlain, options.rate);
    case Kind::kDefault:
    case Kind::kGlobal:
    case Kind::kLevenbergMarquardt:
      if (!task.data || std::ssize(task.start) > kMostFittedValues) break;
      return std::make_unique<LevenbergMarquardt>(std::move(task));
    case Kind::kLbfgs:
      break;
  }
  return std::make_unique<LbfgsDriver>(std::move(task));
}

std::unique_ptr<Optimizer> OptimizerFor(const SearchOptions& options, SearchTask task) {
  const OptimizerFactory descent = std::bind_front(DescentFor, options);
  if (options.method == SearchOptions::Method::kGlobal)
    return std::make_unique<GlobalSearch>(std::move(task), options.seed, descent);
  // A given rate suits only the scale of the given start.
  if (task.data && !options.rate) return std::make_unique<MultistartFit>(std::move(task), descent);
  return std::make_unique<SaddleEscape>(std::move(task), descent);
}

// For a cost, whose optimum has one entry for each varied parameter.
void WarnOfBounds(const Objective& objective, v1::Optimum& best) {
  std::vector<std::string> held;
  for (int v = 0; v < best.parameters_size(); ++v) {
    const Objective::Varied& varied = objective.varied[v];
    const auto& values = best.parameters(v).values();
    const auto count = std::ranges::count_if(
        values, [&](double value) { return value <= varied.min || value >= varied.max; });
    if (count == 0 || varied.min == varied.max) continue;
    held.push_back(
        values.size() > 1
            ? absl::StrCat(count, " of the ", values.size(), " entries of ", Quoted(varied.name))
            : absl::StrCat(Quoted(varied.name), " at its ",
                           values[0] >= varied.max ? "`max`" : "`min`", " of ", values[0]));
  }
  if (held.empty()) return;
  best.add_warnings(absl::StrCat("the search ends on a bound, and may do better with a wider one: ",
                                 Shortened(absl::StrJoin(held, ", "), 300)));
}

}  // namespace

Optimization::Optimization(std::shared_ptr<const Model> model)
    : model_(std::move(model)),
      space_(std::make_unique<SearchSpace>(*model_)),
      accuracy_(AccuracyOf(*model_)),
      optimizer_(NewOptimizer()) {}
Optimization::~Optimization() = default;

absl::StatusOr<std::unique_ptr<Optimization>> Optimization::Start(
    std::shared_ptr<const Model> model) {
  HOOKE_RETURN_IF_ERROR(RequireObjective(*model));
  return Guarded([&]() -> absl::StatusOr<std::unique_ptr<Optimization>> {
    return std::unique_ptr<Optimization>(new Optimization(std::move(model)));
  });
}

std::unique_ptr<Optimizer> Optimization::NewOptimizer() const {
  SearchTask task = space_->task();
  task.accuracy = accuracy_;
  return OptimizerFor(model_->objective()->search, std::move(task));
}

// Returns whether the optimizer has been given its evaluation.
absl::StatusOr<bool> Optimization::Evaluate(const Slice& slice) {
  const std::vector<double> point = space_->PointAt(optimizer_->wanted());
  const Extent extent = optimizer_->extent();
  const absl::StatusOr<bool> finished = Guarded([&] {
    if (!evaluation_) evaluation_ = Evaluation::Start(model_, point, optimizer_->need(), extent);
    return evaluation_->Advance(slice);
  });
  if (finished.ok() ? !*finished : !absl::IsAborted(finished.status())) return finished;
  ++evaluations_;
  const std::unique_ptr<Evaluation> evaluation = std::move(evaluation_);
  optimizer_->Charge(evaluation ? evaluation->work() : 0);
  if (!finished.ok()) {
    first_failure_.Update(finished.status());
    optimizer_->SupplyFailure();
    return true;
  }
  Evaluated found = std::move(evaluation->result());
  const double sign = SignOf(*model_);
  found.value *= sign;
  for (double& slope : found.gradient) slope *= sign;
  const std::vector<double> variables = found.point = optimizer_->wanted();
  space_->ToVariables(point, found);
  optimizer_->Supply(std::move(found));
  const std::optional<Evaluated>& best = optimizer_->best();
  if (extent.window == 1 && best && best->point == variables) warnings_ = evaluation->warnings();
  return true;
}

// Runs a finished fit once more, for its residuals and standard errors.
absl::StatusOr<bool> Optimization::Report(const Slice& slice) {
  const std::vector<double> point = space_->PointAt(optimizer_->best()->point);
  report_has_errors_ &= std::ssize(point) <= kMostFittedValues;
  if (!report_run_) {
    report_run_ = std::make_unique<FitRun>(model_, point,
                                           report_has_errors_ ? Need::kResiduals : Need::kValue);
  }
  const absl::StatusOr<bool> finished = Guarded([&] { return report_run_->Advance(slice); });
  if (finished.ok() && !*finished) return false;
  const std::unique_ptr<FitRun> run = std::move(report_run_);
  if (!finished.ok()) return std::exchange(report_has_errors_, false) ? false : finished;
  report_ = ReportFit(*model_->objective()->fit, *space_, point, *run, accuracy_);
  return true;
}

bool Optimization::Over() const {
  return optimizer_->done() && (report_ || !model_->objective()->fit);
}

absl::StatusOr<bool> Optimization::Advance(const Slice& slice) {
  const int64_t iterations = optimizer_->iterations();
  const bool had_a_point = optimizer_->best().has_value();
  while (!optimizer_->done() && optimizer_->iterations() == iterations &&
         optimizer_->best().has_value() == had_a_point) {
    HOOKE_ASSIGN_OR_RETURN(const bool evaluated, Evaluate(slice));
    if (!evaluated || slice.Expired()) break;
  }
  if (!optimizer_->done()) return false;
  if (!optimizer_->best()) {
    first_failure_.Update(absl::AbortedError("no point could be simulated"));
    if (!cause_) {
      cause_ = std::make_unique<FailureCause>(model_, space_->PointAt(space_->task().start),
                                              first_failure_);
    }
    return cause_->Advance(slice);
  }
  return Over() ? true : Report(slice);
}

v1::Optimum Optimization::Best() const {
  v1::Optimum best;
  best.set_iterations(optimizer_->iterations());
  best.set_evaluations(evaluations_);
  if (const auto& found = optimizer_->best()) {
    best.set_cost(SignOf(*model_) * found->value);
    *best.mutable_parameters() = space_->Named(space_->PointAt(found->point));
  }
  for (const std::string& warning : warnings_) best.add_warnings(warning);
  if (!Over()) return best;
  // A fit's report knows better than its optimizer why it has not converged.
  const bool spent =
      space_->task().iterations_given && best.iterations() >= space_->task().iterations;
  const bool explained =
      !optimizer_->converged() && !spent && report_ && !report_->stop_reason().empty();
  const std::string& reason = explained ? report_->stop_reason() : optimizer_->stop_reason();
  best.set_converged(optimizer_->converged());
  if (!best.converged()) best.add_warnings("the optimizer did not converge: " + reason);
  if (best.converged() && optimizer_->best()->point == space_->task().start)
    best.add_warnings("nothing was changed: " + reason);
  if (!model_->objective()->fit) WarnOfBounds(*model_->objective(), best);
  if (report_) best.MergeFrom(*report_);
  best.set_stop_reason(reason);
  return best;
}

uint64_t Optimization::Fingerprint(uint64_t format) const {
  SearchTask task = space_->task();
  SearchOptions options = model_->objective()->search;
  std::vector<double> parameters = (*model_->request().system)->parameters;
  Archive archive;
  archive(task.start, task.lower, task.upper, task.iterations, options.method, options.seed,
          parameters);
  return Seal(archive.bytes(), format);
}

std::string Optimization::Save() const {
  int64_t evaluations = evaluations_;
  std::vector<std::string> warnings = warnings_;
  Archive archive;
  archive(evaluations, warnings, *optimizer_);
  uint64_t seal = Seal(archive.bytes(), Fingerprint(kProgressFormat));
  archive(seal);
  return archive.bytes();
}

absl::Status Optimization::Restore(std::string_view saved) {
  const absl::Status refusal =
      absl::DataLossError("the saved progress is damaged, or belongs to another scene or release");
  uint64_t seal = 0;
  if (saved.size() < sizeof(seal)) return refusal;
  const std::string_view body = saved.substr(0, saved.size() - sizeof(seal));
  Archive{saved.substr(body.size())}(seal);
  const bool current = seal == Seal(body, Fingerprint(kProgressFormat));
  if (!current && seal != Seal(body, Fingerprint(1))) return refusal;
  int64_t evaluations = 0;
  std::vector<std::string> warnings;
  std::unique_ptr<Optimizer> optimizer = NewOptimizer();
  Archive archive(body);
  archive(evaluations, warnings);
  current ? optimizer->Persist(archive) : optimizer->RestoreFormat1(archive);
  if (!archive.complete()) return refusal;
  evaluations_ = evaluations;
  warnings_ = std::move(warnings);
  optimizer_ = std::move(optimizer);
  return absl::OkStatus();
}

}  // namespace hooke
