// Contact at an instant: what has met an obstacle bounces or comes to rest, and nothing is inside.
#pragma once

#include <span>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/integrate/contact/contact_body.h"
#include "core/integrate/events/event_iteration.h"

namespace hooke {

class Impacts {
 public:
  Impacts(Run& run, InstantHandler& instants, TimeShift& shift, const std::vector<Mover>& movers);

  // Removes the slip that an interpolant leaves in what rolls, which derivatives would take for a
  // skid. It uses the forces of the step, so call it before anything else changes the state.
  void Grip();

  // The gap of each pair.
  using Gaps = std::vector<double>;
  // Call it before events, switches or changes from outside act, and hand the result to Settle.
  Gaps Prepare();

  // Call it after each step. `disturbed` says that the state is not simply the end of one, so that
  // pairs in touch may be parting or closing. The events that an impact sets off fire too.
  absl::Status Settle(bool disturbed, Gaps before);

 private:
  // A pair within reach of its surface.
  struct Near {
    int64_t pair = 0;
    double pull = 0;        // The size of its acceleration with no contact.
    double rest_speed = 0;  // A slower rebound is rest.
  };

  struct Struck {
    const Mover* mover = nullptr;
    std::vector<Near> near;
  };

  void Grip(const Mover& mover);
  // Lets go of the pairs that have been taken further apart than `before`.
  void Release(const Gaps& before);
  // Returns whether any velocity jumped. `cause` is the shift of the instant that disturbed the
  // state, and is empty if that does not move.
  bool Strike(bool disturbed, const std::vector<double>& cause);
  // The same for `struck`, at an instant that moves with the parameters by `shift`.
  bool StrikeAt(const std::vector<double>& shift, std::span<const Struck> struck);
  std::vector<Struck> Due(bool disturbed);
  std::vector<Near> NearPairs(const Mover& mover);
  // Returns whether there was an impact.
  bool Bounce(std::span<const Struck> struck);
  bool Bounce(const Mover& mover, const std::vector<Near>& near);
  // Holds the accelerations that contact gives at this instant.
  void Brace(std::span<const Struck> struck);
  // Also adds to `located_`.
  std::vector<double> ShiftOf(const Mover& mover, const std::vector<Near>& near);
  absl::Status PushOut();
  // Returns how deep it was, for its blur.
  double PushOut(const Mover& mover);
  void Look();
  // The state a moment ahead if nothing touched.
  Snapshot Ahead();
  void Flush();

  Run& run_;
  InstantHandler& instants_;
  TimeShift& shift_;
  const std::vector<Mover>& movers_;
  Evaluator geometry_, geometry_ahead_;
  MovingEvaluator rates_;
  Snapshot here_, ahead_;
  std::vector<double> state_ahead_;
  double moment_ = 0;
  Writes states_, held_, touching_;
  absl::flat_hash_set<int64_t> located_;  // The pairs whose impact is at this very instant.
};

}  // namespace hooke
