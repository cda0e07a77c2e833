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
  const std::string before = Snapshot();
  const std::optional<Shown> shown = shown_;
  const bool truncates = pending_ || ShowsAhead();
  if (truncates) HOOKE_RETURN_IF_ERROR(TruncateAtShown());
  run_.Continuation().now = time();
  if (const absl::Status status = Apply(values); !status.ok()) {
    shown_ = shown;
    HOOKE_RETURN_IF_ERROR(Resume(before));
    if (has_observers_) HOOKE_RETURN_IF_ERROR(CatchUp());
    return absl::InvalidArgumentError(status.message());
  }
  shown_.reset();
  failure_ = absl::OkStatus();
  steps_.AfterChange(truncates);
  watchdog_.Reset();
  return absl::OkStatus();
}

absl::Status Driver::CatchUp() {
  if (pending_ || !ShowsAhead()) return absl::OkStatus();
  const Shown shown = *shown_;
  // The way there starts from the run's own time.
  shown_.reset();
  absl::Status status = Advance(Goal::Time(shown.time), {}, nullptr).status();
  shown_ = shown;
  return status;
}

absl::Status Driver::TruncateAtShown() {
  HOOKE_RETURN_IF_ERROR(CatchUp());
  if (!pending_) return absl::OkStatus();
  PendingStep& step = steps_.pending();
  step.Truncate((time() - step.step.t) / step.step.h);
  step.end = step.shown = time();
  step.crossed.clear();
  Commit();
  return absl::OkStatus();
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
