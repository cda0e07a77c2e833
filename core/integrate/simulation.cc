#include "core/integrate/simulation.h"

#include "core/base/guarded.h"
#include "core/integrate/driver/driver.h"
#include "core/integrate/run/checkpoint_format.h"

namespace hooke {

Simulation::Simulation(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) {}
Simulation::~Simulation() = default;

absl::StatusOr<Progress> Simulation::Advance(const Goal& goal, const Slice& slice,
                                             std::vector<double>* rows) {
  return Guarded([&] { return driver_->Advance(goal, slice, rows); });
}

void Simulation::AppendSample(std::vector<double>& rows) { driver_->AppendSample(rows); }

std::vector<std::string> Simulation::Columns() const { return driver_->sampler().Columns(); }
size_t Simulation::row_size() const { return driver_->sampler().row_size(); }

absl::Status Simulation::SelectColumns(std::span<const std::string> patterns) {
  return driver_->sampler().Select(patterns);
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
