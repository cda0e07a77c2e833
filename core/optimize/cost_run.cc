#include "core/optimize/cost_run.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/system/sensitivity.h"

namespace hooke {
namespace {

constexpr int64_t kMostDirections = 16;

// Derivatives are taken by relative changes of a parameter. They are then in the states' own units,
// so that the states' tolerances suit them. A power of two scales without rounding.
double ScaleOf(double value) { return value == 0 ? 1 : std::ldexp(1, std::ilogb(value)); }

}  // namespace

absl::Status RequireObjective(const Model& model) {
  if (model.objective()) return model.RequireEnd();
  return InputError(
      {"optimize"},
      "the scene has no `optimize`, which says what to `vary` and what to `minimize`");
}

std::vector<double> StartingPoint(const Model& model) {
  std::vector<double> point;
  for (const Objective::Varied& varied : model.objective()->varied) {
    const auto first = (*model.request().system)->parameters.begin() + varied.offset;
    point.insert(point.end(), first, first + varied.count);
  }
  return point;
}

google::protobuf::RepeatedPtrField<v1::NamedValues> Named(const Model& model,
                                                          std::span<const double> values) {
  google::protobuf::RepeatedPtrField<v1::NamedValues> named;
  for (const Objective::Varied& varied : model.objective()->varied) {
    v1::NamedValues& entry = *named.Add();
    entry.set_name(varied.name);
    entry.mutable_shape()->Add(varied.shape.begin(), varied.shape.end());
    entry.mutable_values()->Add(values.begin(), values.begin() + varied.count);
    values = values.subspan(varied.count);
  }
  return named;
}

CostRun::CostRun(std::shared_ptr<const Model> model, std::vector<double> point)
    : model_(std::move(model)),
      point_(std::move(point)),
      parameters_((*model_->request().system)->parameters) {
  for (const Objective::Varied& varied : model_->objective()->varied) {
    for (int64_t k = 0; k < varied.count; ++k) {
      parameters_[varied.offset + k] = point_[offsets_.size()];
      offsets_.push_back(varied.offset + k);
      if (varied.set_flags) parameters_[*varied.set_flags + k] = 1;
    }
  }
}

absl::Status CostRun::StartBatch() {
  const int64_t count = std::ssize(point_);
  const int64_t batches = (count + kMostDirections - 1) / kMostDirections;
  const SensitivityLayout layout{std::ssize(parameters_), (count + batches - 1) / batches};
  RunRequest request = model_->request();
  request.system = {request.system, &request.system->Sensitive(layout.directions)};
  request.parameters = parameters_;
  request.parameters.resize(layout.size());
  for (int64_t d = 0, k = std::ssize(gradient_); d < layout.directions && k < count; ++d, ++k) {
    request.parameters[layout.Derivative(offsets_[k], d)] = ScaleOf(point_[k]);
  }
  HOOKE_ASSIGN_OR_RETURN(driver_, Driver::Create(std::move(request)));
  return absl::OkStatus();
}

absl::Status CostRun::FinishBatch() {
  const std::vector<double> result = driver_->FinalCost();
  cost_ = result[0];
  if (!std::isfinite(cost_))
    return driver_->run().Failure(
        absl::StrCat("the cost is ", cost_, ", which is not a finite number"));
  for (size_t d = 1; d < result.size() && gradient_.size() < point_.size(); ++d) {
    const size_t k = gradient_.size();
    if (!std::isfinite(gradient_.emplace_back(result[d] / ScaleOf(point_[k]) + 0.0))) {
      const std::string name =
          driver_->run().system->layout->NameOf({Region::kParameter, offsets_[k]});
      return driver_->run().Failure("the cost has no finite derivative by " + Quoted(name));
    }
  }
  warnings_ = driver_->TakeWarnings();
  driver_.reset();
  return absl::OkStatus();
}

absl::StatusOr<bool> CostRun::Advance(const Slice& slice) {
  while (gradient_.size() < point_.size()) {
    if (!driver_) HOOKE_RETURN_IF_ERROR(StartBatch());
    HOOKE_ASSIGN_OR_RETURN(const Progress progress, driver_->Advance(Goal::End(), slice, nullptr));
    if (progress == Progress::kUnfinished) return false;
    HOOKE_RETURN_IF_ERROR(FinishBatch());
    if (gradient_.size() < point_.size() && slice.Expired()) return false;
  }
  return true;
}

}  // namespace hooke
