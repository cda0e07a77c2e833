#include "core/optimize/evaluate/cost_run.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/optimize/adjoint/adjoint_run.h"
#include "core/system/sensitivity.h"

namespace hooke {
namespace {

// With a fixed step, the adjoint costs about as much as this many sensitivities.
constexpr int64_t kDirectionsPerAdjoint = 2;

absl::Status CheckCost(const Objective& objective, const Run& run, double cost) {
  if (std::isfinite(cost)) return absl::OkStatus();
  for (const auto& [text, flags, count] : objective.waypoints) {
    const auto first = run.state().parameters.begin() + flags;
    if (std::find(first, first + count, 0) == first + count) continue;
    return run.Failure(absl::StrCat("the run has ended without passing the time in ", Quoted(text),
                                    ", so the cost has no value"));
  }
  return run.Failure(absl::StrCat("the cost is ", cost, ", which is not a finite number"));
}

}  // namespace

CostRun::CostRun(std::shared_ptr<const Model> model, std::vector<double> point, Need need)
    : model_(std::move(model)),
      point_(std::move(point)),
      need_(need),
      system_(model_->cost_request().system.get()),
      parameters_((*system_)->parameters) {
  for (const Objective::Varied& varied : model_->objective()->varied) {
    for (int64_t k = 0; k < varied.count; ++k) {
      parameters_[varied.offset + k] = point_[offsets_.size()];
      offsets_.push_back(varied.offset + k);
      if (varied.set_flags) parameters_[*varied.set_flags + k] = 1;
    }
  }
  if (std::ranges::none_of(offsets_, [&](int64_t offset) { return (*system_)->IsHandle(offset); }))
    system_ = &system_->Unhandled();
}

CostRun::~CostRun() = default;

std::string CostRun::NameOf(size_t entry) const {
  return (*model_->request().system)->layout->NameOf({Region::kParameter, offsets_[entry]});
}

bool CostRun::PrefersAdjoint() const {
  const RunRequest& request = model_->cost_request();
  // Contact and substeps keep part of their work outside the traced step.
  if ((*request.system)->contact || (*request.system)->substeps.count > 1) return false;
  const GradientMode asked = model_->objective()->gradient;
  if (need_ == Need::kValue || asked != GradientMode::kAuto)
    return need_ != Need::kValue && asked == GradientMode::kAdjoint;
  if (request.method.adaptive) return std::ssize(point_) > kMostDirections;
  // Only the adjoint differentiates the lengths of the steps.
  return std::ssize(point_) > kDirectionsPerAdjoint || AdjointRun::MovesTimes(*system_, offsets_);
}

RunRequest CostRun::Request(int64_t directions) const {
  RunRequest request = model_->cost_request();
  request.system = {request.system, directions > 0 ? &system_->Sensitive(directions) : system_};
  request.parameters = parameters_;
  request.parameters.resize(SensitivityLayout{std::ssize(parameters_), directions}.size());
  return request;
}

// One sensitivity along a fixed random direction, which any of the parameters shows in.
RunRequest CostRun::ProbeRequest() const {
  RunRequest request = Request(1);
  const SensitivityLayout layout{std::ssize(parameters_), 1};
  for (size_t k = 0; k < point_.size(); ++k) {
    const double spread = Make(Op::kHash, 0, static_cast<double>(k)).value() - 0.5;
    request.parameters[layout.Derivative(offsets_[k], 0)] =
        (std::copysign(0.5, spread) + spread) * DirectionLength(point_[k]);
  }
  return request;
}

absl::Status CostRun::AdvanceAdjoint(const Slice& slice) {
  const RunRequest& plain = model_->cost_request();
  if (!adjoint_) {
    adjoint_ = std::make_unique<AdjointRun>(
        *system_, plain.method.adaptive ? ProbeRequest() : Request(0), offsets_,
        stage_ == Stage::kAdjoint ? Guards::kNone : Guards::kAll);
  }
  HOOKE_ASSIGN_OR_RETURN(const AdjointRun::Status status, adjoint_->Advance(slice));
  if (status == AdjointRun::Status::kEnded) {
    result_.value = adjoint_->cost();
    warnings_ = adjoint_->driver().TakeWarnings();
    return CheckCost(*model_->objective(), adjoint_->driver().run(), result_.value);
  }
  if (status == AdjointRun::Status::kUnsuited) {
    GiveUpAdjoint();
  } else if (status != AdjointRun::Status::kUnfinished) {
    FinishAdjoint();
  }
  return absl::OkStatus();
}

void CostRun::FinishAdjoint() {
  const ReverseSweep& sweep = adjoint_->sweep();
  result_.gradient.resize(offsets_.size());
  for (size_t k = 0; k < offsets_.size(); ++k)
    result_.gradient[k] = sweep.by_parameter()[offsets_[k]] + 0.0;
  if (sweep.finite() && AllFinite(result_.gradient)) {
    mode_ = GradientMode::kAdjoint;
    stage_ =
        sweep.suspect() && !model_->cost_request().method.adaptive ? Stage::kProbe : Stage::kDone;
  } else if (stage_ == Stage::kAdjoint) {
    stage_ = Stage::kGuardedAdjoint;
  } else {
    GiveUpAdjoint();
  }
  adjoint_.reset();
}

void CostRun::GiveUpAdjoint() {
  adjoint_.reset();
  result_.gradient.clear();
  warnings_.clear();
  stage_ = Stage::kForward;
}

absl::Status CostRun::AdvanceProbe(const Slice& slice) {
  if (!driver_) {
    HOOKE_ASSIGN_OR_RETURN(driver_, Driver::Create(ProbeRequest()));
  }
  const absl::StatusOr<Progress> progress = driver_->Advance(Goal::End(), slice, nullptr);
  const std::vector<std::string> warnings = driver_->TakeWarnings();
  const bool chaotic = std::find(warnings.begin(), warnings.end(), kChaosWarning) != warnings.end();
  if (chaotic) warnings_.emplace_back(kChaosWarning);
  if (chaotic || !progress.ok() || *progress != Progress::kUnfinished) stage_ = Stage::kDone;
  return absl::OkStatus();
}

absl::Status CostRun::AdvanceForward(const Slice& slice) {
  const size_t first = result_.gradient.size();
  const SensitivityLayout layout{std::ssize(parameters_),
                                 need_ == Need::kValue ? 0 : DirectionsFor(std::ssize(point_))};
  const size_t end = std::min(point_.size(), first + layout.directions);
  if (!driver_) {
    RunRequest request = Request(layout.directions);
    for (size_t k = first; k < end; ++k)
      request.parameters[layout.Derivative(offsets_[k], static_cast<int64_t>(k - first))] =
          DirectionLength(point_[k]);
    HOOKE_ASSIGN_OR_RETURN(driver_, Driver::Create(std::move(request)));
  }
  HOOKE_ASSIGN_OR_RETURN(const Progress progress, driver_->Advance(Goal::End(), slice, nullptr));
  if (progress == Progress::kUnfinished) return absl::OkStatus();

  const std::vector<double> result = driver_->FinalCost();
  const Run& run = driver_->run();
  result_.value = result[0];
  HOOKE_RETURN_IF_ERROR(CheckCost(*model_->objective(), run, result_.value));
  for (size_t k = first; k < end; ++k) {
    if (std::isfinite(result_.gradient.emplace_back(
            result[1 + k - first] / DirectionLength(point_[k]) + 0.0)))
      continue;
    return run.Failure("the cost has no finite derivative by " + Quoted(NameOf(k)));
  }
  // Of the later runs' warnings, only that of chaos is news.
  for (std::string& warning : driver_->TakeWarnings()) {
    if (first == 0 || (warning == kChaosWarning &&
                       std::find(warnings_.begin(), warnings_.end(), warning) == warnings_.end()))
      warnings_.push_back(std::move(warning));
  }
  driver_.reset();
  if (need_ == Need::kGradient && end < point_.size()) return absl::OkStatus();
  if (need_ == Need::kGradient && model_->objective()->gradient == GradientMode::kAdjoint)
    warnings_.emplace_back("the adjoint cannot follow this run, so the gradient was taken forward");
  stage_ = Stage::kDone;
  return absl::OkStatus();
}

absl::StatusOr<bool> CostRun::Advance(const Slice& slice) {
  if (stage_ == Stage::kUndecided) stage_ = PrefersAdjoint() ? Stage::kAdjoint : Stage::kForward;
  while (stage_ != Stage::kDone) {
    if (stage_ == Stage::kForward) {
      HOOKE_RETURN_IF_ERROR(AdvanceForward(slice));
    } else {
      HOOKE_RETURN_IF_ERROR(stage_ == Stage::kProbe ? AdvanceProbe(slice) : AdvanceAdjoint(slice));
    }
    if (slice.Expired()) break;
  }
  return stage_ == Stage::kDone;
}

}  // namespace hooke
