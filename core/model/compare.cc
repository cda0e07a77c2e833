#include "core/model/compare.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/base/guarded.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/integrate/driver/driver.h"
#include "core/integrate/methods.h"

namespace hooke {
namespace {

constexpr double kSamples = 100;
constexpr double kDefaultSteps = 1000;
// The order is read from a second run with half the step, or with tolerances a hundred times
// tighter. If rounding hides its error, from a third one that is as much coarser.
constexpr double kFixedRefinement = 0.5;
constexpr double kAdaptiveRefinement = 0.01;
constexpr int64_t kTellingSteps = 30;
// The relative error below which a run cannot be told from the truth.
constexpr double kExactFloor = 1e-13;
constexpr double kReferenceFloor = 3e-12;

v1::Scene WithMethod(v1::Scene scene, const std::string& method) {
  if (method == "tableau") return scene;
  scene.mutable_integrator()->clear_tableau();
  scene.mutable_integrator()->set_method(method);
  return scene;
}

}  // namespace

// One run, and its samples.
class MethodComparison::Path {
 public:
  explicit Path(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) {}

  Driver& driver() { return *driver_; }

  absl::StatusOr<bool> Advance(const Slice& slice) {
    if (ended_) return true;
    HOOKE_ASSIGN_OR_RETURN(const Progress progress,
                           driver_->Advance(Goal::End(), {slice.deadline}, &rows_));
    return ended_ = progress == Progress::kEnded;
  }

  struct Error {
    double largest = 0;
    double scale = 0;  // Of the true states.
  };

  // Against `reference`, or if that is null against the closed forms.
  Error Measure(const Path* reference) const {
    const Run& run = driver_->run();
    const size_t width = driver_->sampler().row_size();
    std::vector<int64_t> column_of(run.system->states);
    int64_t column = 0;
    run.system->layout->ForEachColumn([&](Cell cell, const auto& /*name*/) {
      ++column;
      if (cell.region == Region::kState) column_of[cell.offset] = column;
    });
    Evaluator exact(run.system, "exact", run.system->exact);
    Error error;
    const auto note = [&](double value, double truth) {
      error.largest = std::isnan(truth) ? truth : std::max(error.largest, std::abs(value - truth));
      error.scale = std::max(error.scale, std::abs(truth));
    };
    for (size_t at = 0; at < rows_.size(); at += width) {
      const double* row = &rows_[at];
      if (reference == nullptr) {
        const std::vector<double>& truth =
            exact({row[0], run.state().z.data(), run.system->parameters.data()});
        for (const int64_t i : run.system->exact_states) note(row[column_of[i]], truth[i]);
      } else if (at < reference->rows_.size() &&
                 run.settings.timeline.Same(row[0], reference->rows_[at])) {
        for (const int64_t c : column_of) note(row[c], reference->rows_[at + c]);
      }
    }
    return error;
  }

 private:
  std::unique_ptr<Driver> driver_;
  std::vector<double> rows_;
  bool ended_ = false;
};

MethodComparison::MethodComparison(v1::Scene scene, std::vector<std::string> methods,
                                   const Limits& limits)
    : scene_(std::move(scene)), methods_(std::move(methods)), limits_(limits) {}
MethodComparison::~MethodComparison() = default;

absl::StatusOr<std::unique_ptr<MethodComparison>> MethodComparison::Start(
    const v1::Scene& scene, std::vector<std::string> methods, const Limits& limits) {
  std::unique_ptr<MethodComparison> comparison(
      new MethodComparison(scene, std::move(methods), limits));
  HOOKE_RETURN_IF_ERROR(Guarded([&] { return comparison->Prepare(); }));
  return comparison;
}

absl::Status MethodComparison::Prepare() {
  const bool has_energy = std::any_of(scene_.outputs().begin(), scene_.outputs().end(),
                                      [](const auto& o) { return o.name() == "energy"; });
  if (scene_.conserved().empty() && has_energy) scene_.add_conserved("energy");
  if (scene_.conserved().empty() && !scene_.particles().empty())
    scene_.add_conserved("world.energy");
  HOOKE_ASSIGN_OR_RETURN(
      const auto model,
      Model::Build(WithMethod(scene_, scene_.integrator().dt().empty() ? "auto" : "rk4"), limits_));
  HOOKE_RETURN_IF_ERROR(model->RequireEnd());

  std::vector<std::string> known;
  if (scene_.integrator().has_tableau()) known.emplace_back("tableau");
  const bool all = methods_.empty();
  if (all) methods_ = known;
  for (const Method& method : BuiltInMethods()) {
    known.push_back(method.name);
    if (all && Suits(method, **model->request().system)) methods_.push_back(method.name);
  }
  bool any_fixed = false;
  for (const std::string& name : methods_) {
    const Method* method = FindMethod(name);
    if (method == nullptr && name != known[0])
      return absl::InvalidArgumentError("unknown method " + Quoted(name) + Suggestion(name, known));
    any_fixed |= method == nullptr || !method->adaptive;
  }

  const v1::ModelDescription description = model->Describe();
  const double span = std::abs(description.until() - description.start());
  if (span == 0)
    return InputError({"time.until"},
                      "a comparison needs a span of time, but `until` is the start");
  const double dt = description.has_dt() ? description.dt() : span / kDefaultSteps;
  if (scene_.integrator().dt().empty() && any_fixed) {
    scene_.mutable_integrator()->set_dt(ExactText(dt));
    result_.add_warnings(absl::StrCat("the scene has no dt, so fixed-step methods take ", dt));
  }
  // Samples fall on steps, so that the error is the method's and not the interpolant's.
  every_ = dt * std::max(1.0, std::round(span / kSamples / dt));

  result_.set_reference("the closed forms under `exact`");
  if (!scene_.exact().empty()) return absl::OkStatus();
  result_.set_reference("`auto` at rtol 1e-13");
  v1::Scene fine = WithMethod(scene_, "auto");
  v1::Integrator& integrator = *fine.mutable_integrator();
  integrator.clear_precision();
  integrator.clear_switches();
  integrator.set_rtol("1e-13");
  if (!integrator.atol().empty())
    integrator.set_atol(absl::StrCat("1e-5*(", integrator.atol(), ")"));
  HOOKE_ASSIGN_OR_RETURN(reference_, StartPath(fine, 1));
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<MethodComparison::Path>> MethodComparison::StartPath(
    const v1::Scene& scene, double refinement) const {
  HOOKE_ASSIGN_OR_RETURN(const auto model, Model::Build(scene, limits_));
  RunRequest request = model->request();
  request.refinement = refinement;
  request.every = every_;
  HOOKE_ASSIGN_OR_RETURN(std::unique_ptr<Driver> driver, Driver::Create(std::move(request)));
  return std::make_unique<Path>(std::move(driver));
}

absl::StatusOr<bool> MethodComparison::AdvanceReference(const Slice& slice) {
  absl::StatusOr<bool> ended = reference_ ? reference_->Advance(slice) : true;
  if (ended.ok()) return ended;
  return absl::Status(ended.status().code(),
                      absl::StrCat("the reference run failed ", ended.status().message()));
}

// Returns whether the method's report has been added.
absl::StatusOr<bool> MethodComparison::AdvanceMethod(const Slice& slice) {
  const std::string& name = methods_[result_.methods_size()];
  if (paths_.empty()) {
    HOOKE_ASSIGN_OR_RETURN(paths_.emplace_back(), StartPath(WithMethod(scene_, name), 1));
  }
  const absl::StatusOr<bool> ended = paths_.back()->Advance(slice);
  if (ended.ok() ? !*ended : paths_.size() == 1) return ended;

  Driver& first = paths_[0]->driver();
  const bool adaptive = first.run().method.adaptive;
  const Path::Error error = paths_[0]->Measure(reference_.get());
  if (std::isnan(error.largest))
    return absl::AbortedError("a closed form under `exact` is not a number");
  const double floor = (reference_ ? kReferenceFloor : kExactFloor) * error.scale;
  const double other = ended.ok() ? paths_.back()->Measure(reference_.get()).largest : 0;
  const bool measurable = paths_.size() > 1 && std::min(error.largest, other) > floor;
  if (!measurable && paths_.size() < 3 && error.largest > floor) {
    const double refinement = adaptive ? kAdaptiveRefinement : kFixedRefinement;
    const double factor = paths_.size() == 1 ? refinement : 1 / refinement;
    HOOKE_ASSIGN_OR_RETURN(paths_.emplace_back(), StartPath(WithMethod(scene_, name), factor));
    return false;
  }

  const v1::RunStats stats = first.Stats();
  v1::MethodReport& report = *result_.add_methods();
  report.set_method(name);
  report.set_error(error.largest);
  report.set_evaluations(stats.evaluations());
  report.set_steps(stats.steps());
  report.set_seconds(stats.force_seconds() + stats.solve_seconds() + stats.step_seconds());
  if (first.drift()) report.set_drift(*first.drift());
  const Run& last = paths_.back()->driver().run();
  const double step_ratio =
      adaptive ? static_cast<double>(stats.steps()) / static_cast<double>(last.state().accepted)
               : last.settings.step_scale;
  // The first few steps of an adaptive method only feel their way, and `auto` has no one order.
  const bool telling = !adaptive || (stats.steps() >= kTellingSteps && name != "auto");
  if (measurable && telling && step_ratio != 1)
    report.set_order(std::log(other / error.largest) / std::log(step_ratio));
  return true;
}

absl::StatusOr<bool> MethodComparison::Advance(const Slice& slice) {
  HOOKE_ASSIGN_OR_RETURN(const bool ready, Guarded([&] { return AdvanceReference(slice); }));
  while (ready && result_.methods_size() < std::ssize(methods_)) {
    const absl::StatusOr<bool> reported = Guarded([&] { return AdvanceMethod(slice); });
    if (!reported.ok()) {
      v1::MethodReport& report = *result_.add_methods();
      report.set_method(methods_[result_.methods_size() - 1]);
      report.set_failure(std::string(reported.status().message()));
    }
    if (!reported.ok() || *reported) paths_.clear();
    if (slice.Expired()) break;
  }
  return result_.methods_size() == std::ssize(methods_);
}

}  // namespace hooke
