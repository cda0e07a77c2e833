#include "core/optimize/evaluate/evaluation.h"

#include "core/base/input_error.h"
#include "core/integrate/run/settings.h"
#include "core/optimize/evaluate/cost_run.h"
#include "core/optimize/evaluate/fit_run.h"

namespace hooke {

absl::Status RequireObjective(const Model& model) {
  if (model.objective()) return model.RequireEnd();
  return InputError(
      {"optimize"},
      "the scene has no `optimize`, which says what to `vary` and what to `minimize`");
}

double AccuracyOf(const Model& model) {
  const RunRequest& request = model.request();
  const System& system = *request.system;
  const double rounding = system->single_precision ? 1e-6 : 1e-14;
  if (!request.method.adaptive) return rounding;
  Run run(system, request.method);
  run.Discontinuity().parameters = system->parameters;
  const absl::StatusOr<RunSettings> settings = ReadSettings(run);
  return std::max(rounding, settings.ok() ? settings->rtol : 0);
}

std::unique_ptr<Evaluation> Evaluation::Start(std::shared_ptr<const Model> model,
                                              std::vector<double> point, Need need, Extent extent) {
  if (model->objective()->fit)
    return std::make_unique<FitRun>(std::move(model), std::move(point), need, extent);
  return std::make_unique<CostRun>(std::move(model), std::move(point), need);
}

}  // namespace hooke
