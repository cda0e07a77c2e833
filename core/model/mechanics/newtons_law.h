// Newton's law for particles.
#pragma once

#include <optional>
#include <vector>

#include "core/model/mechanics/springs/springs.h"

namespace hooke {

class Mechanics {
 public:
  // `springs` are the positions in the scene's list of those that join two particles.
  Mechanics(Tracer& tracer, const v1::Scene& scene, std::shared_ptr<Particles> particles,
            std::vector<int> springs);

  // Stores the particles' accelerations to a derivative of the state.
  Statement Accelerations(Array rates);
  // Replaces the particles' entries of the velocities after a kick. Nothing if there is no drag.
  // See Definition::kick.
  std::optional<Statement> Kick(Array velocities);

  // Totals over the particles and their springs.
  Expr KineticEnergy();
  Expr Energy();
  Expr AngularMomentum(int axis);

  // Where each particle's acceleration from contact is in the parameters. See Contact.
  int64_t Held();

  // If set, it adds other forces to an array with a vector for each particle.
  std::function<std::vector<Statement>(Array forces)> more_forces;

  // Null if none joins two particles.
  const Springs* springs();
  // The `force` on each coordinate of the lone particles, and on particle j of a strand.
  const Entry& AppliedToLone();
  Vector AppliedTo(const Strand& strand);

 private:
  // Defines `forces_`.
  void TraceForces();
  // A scope in a loop over the particles, in which `here` is the particle's position.
  Scope EachParticle() const;
  Vector Gravity() const;
  // The acceleration from everything but drag.
  Vector Undamped();
  // Stores `value` for each axis of each particle that is not pinned, and 0 for the others.
  Statement ForEachParticle(Array array, int64_t shift, const std::function<Expr(int axis)>& value);
  Expr Total(Expr term, bool with_springs);

  Tracer& tracer_;
  const v1::Scene& scene_;
  std::shared_ptr<Particles> particles_;
  Expr particle_;
  std::vector<int> chosen_springs_;
  std::optional<Springs> springs_;
  Entry applied_;
  Array forces_ = nullptr;
  std::optional<int64_t> held_;
};

}  // namespace hooke
