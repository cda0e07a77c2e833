#include "core/integrate/simulation.h"

#include "core/base/execution.h"
#include "core/base/guarded.h"
#include "core/base/status_macros.h"
#include "core/integrate/driver/driver.h"
#include "core/integrate/run/checkpoint_format.h"

namespace hooke {

Simulation::Simulation(std::unique_ptr<Driver> driver, const RunRequest& request)
    : driver_(std::move(driver)), request_(std::make_unique<RunRequest>(request)) {}
Simulation::~Simulation() = default;

absl::StatusOr<Progress> Simulation::Advance(const Goal& goal, const Slice& slice,
                                             std::vector<double>* rows) {
  const auto advance = [&] { return driver_->Advance(goal, slice, rows); };
  if (goal.kind != Goal::Kind::kPace || ExecutionContext::Current() == nullptr)
    return Guarded(advance);
  Driver::Bookmark before = driver_->PlaceBookmark();
  try {
    return Guarded(advance);
  } catch (const Interrupted& interruption) {
    // A new driver would need memory too.
    if (absl::IsResourceExhausted(interruption.reason)) throw;
    const Uninterrupted returning;
    HOOKE_ASSIGN_OR_RETURN(driver_, Driver::Create(*request_));
    HOOKE_RETURN_IF_ERROR(driver_->ReturnTo(std::move(before)));
    HOOKE_RETURN_IF_ERROR(driver_->sampler().Select(patterns_));
    throw;
  }
}

void Simulation::AppendSample(std::vector<double>& rows) { driver_->AppendSample(rows); }

std::vector<std::string> Simulation::Columns() const { return driver_->sampler().Columns(); }
size_t Simulation::row_size() const { return driver_->sampler().row_size(); }

absl::Status Simulation::SelectColumns(std::span<const std::string> patterns) {
  HOOKE_RETURN_IF_ERROR(driver_->sampler().Select(patterns));
  if (!patterns.empty()) patterns_.assign(patterns.begin(), patterns.end());
  return absl::OkStatus();
}

absl::Status Simulation::Set(std::span<const Change> changes) {
  return Guarded([&] { return driver_->Set(changes); });
}

double Simulation::time() const { return driver_->time(); }
int64_t Simulation::steps() const { return driver_->run().state().steps; }
std::optional<double> Simulation::until() const { return driver_->run().settings.until; }
double Simulation::direction() const { return driver_->run().settings.timeline.direction; }
std::vector<std::string> Simulation::TakeWarnings() { return driver_->TakeWarnings(); }
v1::RunStats Simulation::Stats() { return driver_->Stats(); }
std::string Simulation::Save() const { return driver_->Save(); }
bool Simulation::SavedByThisBuild(const std::string& saved) { return HasThisBuildsStamp(saved); }

absl::StatusOr<Origin> Simulation::Present() const {
  const Run& run = driver_->run();
  if (run.state().stopped)
    return absl::FailedPreconditionError("an event has stopped the simulation");
  const auto state = driver_->state();
  return Origin{time(), direction(), until(), {state.begin(), state.end()}, run.state().parameters};
}

}  // namespace hooke
