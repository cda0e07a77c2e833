// Changes that come from outside a run.
#include "core/base/status_macros.h"
#include "core/integrate/driver/driver.h"

namespace hooke {

absl::Status Driver::Set(std::span<const Change> changes) {
  if (pending_ && !shown_)
    return absl::FailedPreconditionError("the simulation is in the middle of a step");
  HOOKE_ASSIGN_OR_RETURN(const std::vector<CellValue> values,
                         ResolveChanges(*run_.system->layout, changes));
  if (values.empty()) return absl::OkStatus();
  if (!started_) HOOKE_RETURN_IF_ERROR(Start(nullptr));
  // A pending step is dropped, so that the change acts on a restored run in the same way.
  const std::string before = Snapshot();
  if (pending_ && !has_observers_) HOOKE_RETURN_IF_ERROR(Resume(before));
  pending_ = false;
  before_step_.clear();
  const bool truncates = ShowsAhead();
  TruncateAtShown();
  if (const absl::Status status = Apply(values); !status.ok()) {
    HOOKE_RETURN_IF_ERROR(Resume(before));
    HOOKE_RETURN_IF_ERROR(CatchUp());
    return absl::InvalidArgumentError(status.message());
  }
  shown_.reset();
  failure_ = absl::OkStatus();
  steps_.AfterChange(truncates);
  watchdog_.Reset();
  return absl::OkStatus();
}

void Driver::TruncateAtShown() {
  if (ShowsAhead()) {
    RunState& state = run_.Discontinuity();
    std::ranges::copy(shown_->state, state.z.begin());
    state.t = shown_->time;
    ++state.accepted;
  }
  run_.Continuation().now = time();
}

absl::Status Driver::Apply(std::span<const CellValue> values) {
  Impacts::Gaps gaps = ContactGaps();
  modes_.BeginInstant({});
  RunState& state = run_.Discontinuity();
  for (const auto& [cell, value] : values)
    (cell.region == Region::kState ? state.z : state.parameters)[cell.offset] = value;
  HOOKE_RETURN_IF_ERROR(events_.Changed());
  HOOKE_RETURN_IF_ERROR(CheckChanged(run_));
  return ResolveImpacts(true, std::move(gaps));
}

}  // namespace hooke
