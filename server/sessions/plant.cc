#include "server/sessions/plant.h"

#include <cmath>
#include <limits>
#include <utility>

#include "server/simulation/build_model.h"

namespace hooke::server {
namespace {

// Whether `time` has come to the scene's `until`, or is within rounding of it.
bool ComesToUntil(const Simulation& simulation, double time) {
  constexpr double kRounding = 8 * std::numeric_limits<double>::epsilon();
  const std::optional<double> until = simulation.until();
  return until && (*until - time) * simulation.direction() <= kRounding * std::abs(*until);
}

class UnstoredPlant final : public Plant {
 public:
  UnstoredPlant(v1::Scene scene, const Limits& limits)
      : scene_(std::move(scene)), limits_(limits) {}

  TaskOr<Reading> Open(Routine& routine) override {
    HOOKE_CO_ASSIGN_OR_RETURN(model_, BuildModel(scene_, limits_));
    HOOKE_CO_ASSIGN_OR_RETURN(simulation_, model_->StartSession());
    columns_ = simulation_->Columns();
    co_return co_await Reach(routine, Goal::Steps(0));
  }

  const Model& model() const override { return *model_; }
  std::span<const std::string> columns() const override { return columns_; }

  TaskOr<Reading> Step(Routine& routine, const ChangeList& inputs, Interval& interval) override {
    if (!inputs.empty()) HOOKE_CO_RETURN_IF_ERROR(simulation_->Set(PlainChanges(inputs)));
    co_return co_await Reach(routine, interval.Next(*simulation_));
  }

  TaskOr<Reading> Reset(Routine& routine, const v1::ControlReset& reset) override {
    std::shared_ptr<const Model> model = model_;
    const int64_t seed = reset.has_seed() ? reset.seed() : scene_.seed();
    if (seed != scene_.seed()) {
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
      v1::Scene reseeded = scene_;
      reseeded.set_seed(seed);
      HOOKE_CO_ASSIGN_OR_RETURN(model, BuildModel(reseeded, limits_));
    }
    HOOKE_CO_ASSIGN_OR_RETURN(std::unique_ptr<Simulation> fresh, model->StartSession());
    if (model != model_ && fresh->Columns() != columns_) {
      co_return absl::InvalidArgumentError("with that seed the scene has other columns");
    }
    HOOKE_CO_RETURN_IF_ERROR(fresh->Set(PlainChanges(reset.changes())));
    scene_.set_seed(seed);
    simulation_ = std::move(fresh);
    model_ = std::move(model);
    co_return co_await Reach(routine, Goal::Steps(0));
  }

  TaskOr<Reading> Save(Routine& /*routine*/) override {
    co_return absl::FailedPreconditionError(
        "a loop that was opened with a scene stores nothing; open it with a session's name");
  }

  Task<> Close(Routine& /*routine*/) override { co_return absl::OkStatus(); }

 private:
  TaskOr<Reading> Reach(Routine& routine, Goal goal) {
    absl::StatusOr<Progress> progress = simulation_->Advance(goal, NextSlice(), nullptr);
    while (progress.ok() && *progress == Progress::kUnfinished) {
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
      progress = simulation_->Advance(goal, NextSlice(), nullptr);
    }
    // The inputs have been set, so no error of the step is a mere refusal.
    Reading reading = Reading::Of(*simulation_, progress.ok() && *progress == Progress::kEnded,
                                  std::string(progress.status().message()));
    row_.clear();
    simulation_->AppendSample(row_);
    reading.row = row_;
    reading.warnings = simulation_->TakeWarnings();
    co_return reading;
  }

  v1::Scene scene_;
  const Limits limits_;
  std::shared_ptr<const Model> model_;
  std::unique_ptr<Simulation> simulation_;
  std::vector<std::string> columns_;
  std::vector<double> row_;
};

}  // namespace

Interval::Interval(const v1::ControlOpen& open)
    : steps_(open.has_steps() ? open.steps() : 1), seconds_(open.by()) {}

Goal Interval::Next(const Simulation& simulation) {
  if (seconds_ == 0) return StepsAhead(simulation, steps_);
  const double now = simulation.time();
  if (last_goal_ != now) {
    anchor_ = now;
    count_ = 0;
  }
  double time = anchor_ + ++count_ * seconds_ * simulation.direction();
  last_goal_ = time;
  if (ComesToUntil(simulation, time) && !ComesToUntil(simulation, now))
    time = simulation.until().value_or(time);
  return Goal::Time(time);
}

Reading Reading::Of(const Simulation& simulation, bool stopped, std::string failure) {
  if (!failure.empty()) return {.state = v1::CONTROL_STATE_FAILED, .failure = std::move(failure)};
  if (stopped) return {.state = v1::CONTROL_STATE_STOPPED};
  return {.state = ComesToUntil(simulation, simulation.time()) ? v1::CONTROL_STATE_AT_UNTIL
                                                               : v1::CONTROL_STATE_RUNNING};
}

std::unique_ptr<Plant> PrivatePlant(const v1::Scene& scene, const Limits& limits) {
  return std::make_unique<UnstoredPlant>(scene, limits);
}

}  // namespace hooke::server
