// Event iteration: between two steps, modes are chosen and events fire until nothing changes.
#pragma once

#include <span>
#include <vector>

#include "core/integrate/checks/gradient_conditioning.h"
#include "core/integrate/checks/lagrangian_jumps.h"
#include "core/integrate/events/running_maxima.h"
#include "core/integrate/events/saltation.h"
#include "core/integrate/events/time_events.h"
#include "core/integrate/switches/modes.h"

namespace hooke {

class EventIteration {
 public:
  EventIteration(Run& run, ModeKeeper& modes, TimeEvents& time_events, Saltation& saltation,
                 RunningMaxima& maxima);

  void Persist(Archive& archive) { archive(conditions_held_, last_fired_, zeno_counts_); }

  // Whether each of Definition::conditions held when it was last looked at.
  std::span<const double> conditions_held() const { return conditions_held_; }

  // At the start: the conditions that hold already do not fire.
  absl::Status Start();
  // In place of Start, for a run whose state was saved by another build, where `conditions` held.
  // Those that are not a number are taken as they are now.
  absl::Status Restart(std::span<const double> conditions);
  // After a step that ended where `crossed` left their ranges, or at a time event.
  absl::Status AfterStep(std::span<const int64_t> crossed, bool time_event_due);
  // After the state or the parameters were changed from outside. Call ModeKeeper::BeginInstant
  // before the change. The time events of this instant have fired already.
  absl::Status Changed();

  // Makes a `change` to the state at an instant that moves with the parameters by `shift`. Call
  // Changed after the last one, to fire the events that they set off.
  void Jump(const std::vector<double>& shift, const std::function<void()>& change);

  // Updates the parameters that follow others.
  void UpdateDependentParameters();

 private:
  absl::Status Resolve(std::span<const int64_t> crossed,
                       const std::vector<TimeEvents::Occurrence>& due);
  absl::Status Fire(size_t event, int64_t row);
  // After the state was set. Fails if a quaternion is 0.
  absl::Status Normalize();
  absl::Status CheckRequirements() const;
  absl::Status CheckZeno(size_t event, double uncertainty);
  // `shift` is that of the jump that has just happened, if one has.
  void Latch(const EventTimeSensitivity* shift = nullptr);
  // `modes` are those from before the instant.
  void ShiftAcrossSwitches(std::vector<double> modes);
  EventTimeSensitivity SensitivityOf(int64_t crossed);
  EventTimeSensitivity SensitivityOf(const TimeEvents::Occurrence& occurrence) const;

  Run& run_;
  ModeKeeper& modes_;
  TimeEvents& time_events_;
  Saltation& saltation_;
  RunningMaxima& maxima_;
  std::optional<GrazeWatch> grazes_;  // Of a run that is differentiated.
  std::optional<LagrangianJumpCheck> jumps_;
  Evaluator conditions_, dependent_parameters_, surface_tangents_;
  MovingEvaluator surface_rates_;
  Normalizer normalize_;
  std::vector<Evaluator> actions_;
  std::vector<double> conditions_held_;
  std::vector<double> last_fired_;   // The time, for each event.
  std::vector<double> zeno_counts_;  // Its firings in a row that rounding cannot tell apart.
  std::vector<bool> latched_;        // The `when` events whose conditions have turned true.
  std::vector<EventTimeSensitivity>
      shifts_;  // How the instant of each event moves with the parameters.
};

}  // namespace hooke
