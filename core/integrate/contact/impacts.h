// Contact at an instant: what has met an obstacle bounces or comes to rest, and nothing is inside.
#pragma once

#include <span>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/integrate/contact/resting_contact.h"
#include "core/integrate/events/event_iteration.h"
#include "core/integrate/run/tolerance.h"

namespace hooke {

class Impacts {
 public:
  Impacts(Run& run, EventIteration& events, Saltation& saltation, const Tolerance& tolerance,
          RestingContact& resting);

  // Removes the slip that an interpolant leaves in what rolls, which derivatives would take for a
  // skid. It uses the forces of the step, so call it before anything else changes the state.
  void ProjectVelocities();

  // The gap of each pair.
  using Gaps = std::vector<double>;
  // Call it before events, switches or changes from outside act, and hand the result to Resolve.
  Gaps Prepare();

  // Call it after each step. `disturbed` says that the state is not simply the end of one, so that
  // pairs in touch may be parting or closing. The events that an impact sets off fire too.
  absl::Status Resolve(bool disturbed, Gaps before);

 private:
  // A pair within reach of its surface.
  struct Near {
    int64_t pair = 0;
    double pull = 0;        // The size of its acceleration with no contact.
    double rest_speed = 0;  // A slower rebound is rest.
  };

  struct Candidate {
    const ContactBody* body = nullptr;
    std::vector<Near> near;
  };

  void ProjectVelocities(const ContactBody& body);
  // Lets go of the pairs that have been taken further apart than `before`.
  void Release(const Gaps& before);
  // Returns whether any velocity jumped. `cause` is the shift of the instant that disturbed the
  // state, and is empty if that does not move.
  bool ResolveImpacts(bool disturbed, const std::vector<double>& cause);
  // The same for `candidates`, at an instant that moves with the parameters by `shift`.
  bool ResolveImpactsAt(const std::vector<double>& shift, std::span<const Candidate> candidates);
  std::vector<Candidate> Due(bool disturbed);
  std::vector<Near> NearPairs(const ContactBody& body);
  // Returns whether there was an impact.
  bool Bounce(std::span<const Candidate> candidates);
  bool Bounce(const ContactBody& body, const std::vector<Near>& near);
  // Holds the accelerations that contact gives at this instant.
  void WarmStart(std::span<const Candidate> candidates);
  // Also adds to `located_`.
  std::vector<double> ShiftOf(const ContactBody& body, const std::vector<Near>& near);
  absl::Status ProjectPositions();
  // Returns the penetration depth in units of the contact slop.
  double ProjectPositions(const ContactBody& body);
  void ReadGeometry();
  // The state a moment ahead if nothing touched.
  Snapshot Ahead();
  void Flush();

  Run& run_;
  EventIteration& events_;
  Saltation& saltation_;
  const Tolerance& tolerance_;
  const std::vector<ContactBody>& bodies_;
  ContactState& contacts_;
  Evaluator geometry_, geometry_ahead_;
  MovingEvaluator rates_;
  Snapshot here_, ahead_;
  std::vector<double> state_ahead_;
  double lookahead_ = 0;
  Writes states_, held_, touching_;
  absl::flat_hash_set<int64_t> located_;  // The pairs whose impact is at this very instant.
};

}  // namespace hooke
