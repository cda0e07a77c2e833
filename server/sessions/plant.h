// What a control loop moves: a session, or a simulation of the loop's own.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/model/model.h"
#include "server/sessions/recorded_simulation.h"

namespace hooke::server {

// How far each step of a loop goes.
class Interval {
 public:
  explicit Interval(const v1::ControlOpen& open);

  // The goal of the step that `simulation` takes next.
  Goal Next(const Simulation& simulation);

 private:
  int64_t steps_;
  double seconds_;  // 0 to count steps.
  // Goals are multiples of the interval from an anchor, so that rounding does not add up.
  double anchor_ = 0;
  double count_ = 0;
  std::optional<double> last_goal_;
};

// Where a plant stands.
struct Reading {
  // Shows `simulation`, but for `row`. A plant that has `failure` has failed.
  static Reading Of(const Simulation& simulation, bool stopped, std::string failure);

  v1::ControlState state = v1::CONTROL_STATE_RUNNING;
  std::string failure;
  std::vector<std::string> warnings;
  // Every column. Valid until the plant's next call.
  std::span<const double> row;
};

// For use by one routine. INVALID_ARGUMENT and FAILED_PRECONDITION have changed nothing, and after
// any other error only Close may follow.
class Plant {
 public:
  virtual ~Plant() = default;

  // The first call.
  virtual TaskOr<Reading> Open(Routine& routine) = 0;
  virtual const Model& model() const = 0;
  virtual std::span<const std::string> columns() const = 0;

  virtual TaskOr<Reading> Step(Routine& routine, const ChangeList& inputs, Interval& interval) = 0;
  virtual TaskOr<Reading> Reset(Routine& routine, const v1::ControlReset& reset) = 0;
  virtual TaskOr<Reading> Save(Routine& routine) = 0;

  // The last call, also for a routine that has been interrupted.
  virtual Task<> Close(Routine& routine) = 0;
};

// Nothing of it is stored.
std::unique_ptr<Plant> PrivatePlant(const v1::Scene& scene, const Limits& limits);

}  // namespace hooke::server
