// Contact during a step: holds up what rests, slides or rolls, and finds the first impact.
//
// A step is taken with the held accelerations (see Contact). The steady forces that would have kept
// the touching pairs on their surfaces are then solved for, and the step is amended by the
// difference. That is exact for steady forces, and of second order otherwise, under any method.
#pragma once

#include <optional>
#include <vector>

#include "core/integrate/contact/contact_body.h"
#include "core/integrate/switches/locator.h"

namespace hooke {

class RestingContact {
 public:
  // `bodies` must not be empty.
  RestingContact(Run& run, std::vector<ContactBody> bodies);

  const std::vector<ContactBody>& bodies() const { return bodies_; }

  ContactState& contacts() { return contacts_; }

  // Before the tries of a step.
  void Begin();
  // Solves for a step that ended at `next`. Returns the square of its error in units of the step's
  // tolerance.
  double Solve(const Step& step, const double* next);
  // Puts what Solve found into the step's end and its interpolant.
  void Amend(double* next, Interpolant& interpolant) const;
  // The first x in [0, to] at which pairs that are apart meet.
  std::optional<double> FirstImpact(const Path& path, double to);
  // Keeps what Solve found for the next step.
  void Commit();

 private:
  double SolveFor(const ContactBody& body, const Step& step, const Snapshot& end);
  // Makes exact what is at rest but for `noise`, so that neither it nor a switch on it jitters.
  void SnapToRest(const ContactBody& body, Pose before, Pose& after, double h, double noise,
                  double reach);

  Run& run_;
  std::vector<ContactBody> bodies_;
  ContactState contacts_;
  Evaluator geometry_;
  Locator locator_;
  std::vector<double> start_geometry_;
  std::vector<ContactBody> supported_;  // Those with a pair in touch.
  std::vector<int64_t> apart_;
  std::vector<double> bounds_, slack_;
  Writes states_, held_, touching_, forces_;
  std::vector<int64_t> still_;  // States that do not change during the step.
};

}  // namespace hooke
