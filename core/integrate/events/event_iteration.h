// What happens between two steps: modes are chosen and events fire.
#pragma once

#include <span>
#include <vector>

#include "core/integrate/checks/gradient_conditioning.h"
#include "core/integrate/checks/lagrangian_jumps.h"
#include "core/integrate/events/modes.h"
#include "core/integrate/events/running_maxima.h"
#include "core/integrate/events/saltation.h"
#include "core/integrate/events/time_events.h"

namespace hooke {

class InstantHandler {
 public:
  InstantHandler(Run& run, ModeKeeper& modes, Agenda& agenda, TimeShift& shift, PeakKeeper& peaks);

  // At the start: the conditions that hold already do not fire.
  absl::Status Start();
  // After a step that ended where `crossed` left their ranges, or on the agenda.
  absl::Status Arrive(std::span<const int64_t> crossed, bool on_agenda);
  // After the state or the parameters were changed from outside. Call ModeKeeper::Reach before the
  // change. The events on the agenda for this instant have fired already.
  absl::Status Changed();

  // Makes a `change` to the state at an instant that moves with the parameters by `shift`. Call
  // Changed after the last one, to fire the events that they set off.
  void Jump(const std::vector<double>& shift, const std::function<void()>& change);

  // Updates the parameters that follow others.
  void FollowParameters();

 private:
  absl::Status Resolve(std::span<const int64_t> crossed,
                       const std::vector<Agenda::Occurrence>& due);
  absl::Status Fire(size_t event, int64_t row);
  // After the state was set. Fails if a quaternion is 0.
  absl::Status Normalize();
  absl::Status CheckRequirements() const;
  absl::Status CheckPileUp(size_t event, double blur);
  // `shift` is that of the jump that has just happened, if one has.
  void Latch(const Moment* shift = nullptr);
  void ShiftAcrossSwitches(std::vector<double> before);
  Moment MomentOf(int64_t crossed);
  Moment MomentOf(const Agenda::Occurrence& occurrence) const;

  Run& run_;
  ModeKeeper& modes_;
  Agenda& agenda_;
  TimeShift& shift_;
  PeakKeeper& peaks_;
  std::optional<GrazeWatch> grazes_;  // Of a run that is differentiated.
  std::optional<JumpWatch> jumps_;
  Evaluator conditions_, follow_, surface_tangents_;
  MovingEvaluator surface_rates_;
  Normalizer normalize_;
  std::vector<Evaluator> actions_;
  std::vector<bool> latched_;   // The `when` events whose conditions have turned true.
  std::vector<Moment> shifts_;  // How the instant of each event moves with the parameters.
};

}  // namespace hooke
