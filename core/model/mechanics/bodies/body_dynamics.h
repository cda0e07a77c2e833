// The Newton-Euler equations of the bodies that forces move.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/model/mechanics/bodies/bodies.h"

namespace hooke {

// Its members need the starting state.
class BodyDynamics {
 public:
  // What acts on a body, besides the world.
  struct Load {
    Vec3<Expr> force;   // In the world's frame.
    Vec3<Expr> torque;  // In the body's.
  };
  // Of each member of a run.
  struct Masses {
    Expr mass, inverse_mass;
    Symmetric3<Expr> inertia, inverse_inertia;
  };

  BodyDynamics(Tracer& tracer, const v1::Scene& scene, std::shared_ptr<Bodies> bodies);

  Bodies& bodies() const { return *bodies_; }
  // Where each body's six accelerations from contact are in the parameters. See Contact.
  int64_t Held();

  // Store the derivatives of all but the positions to `rates`. Without `turning`, they are those
  // that forces and torques cause: see Rotations::kicks.
  std::vector<Statement> Rates(Array rates, bool turning);
  // Store their velocities after a kick. See Definition::kick.
  std::vector<Statement> Kick(Array velocities);
  // All but its `kicks`.
  Rotations TraceRotations();

  // The sum over bodies of the kinetic energy, the gravitational energy, or an entry of the angular
  // momentum.
  Expr KineticEnergy();
  Expr GravitationalEnergy();
  Expr AngularMomentum(int axis);

  // Makes a run fail when a mass or an inertia stops being positive. The system's `conditions` must
  // be known.
  void AddRequirements();

  // What springs do to the body with this number, if any end on a body.
  std::function<Load(Expr number)> springs;

 private:
  const Load& LoadOn(BodyEntry& entry);
  const Masses& MassesOf(const BodyRun& run);
  Expr NumberIn(const BodyRun& run) const { return tracer_.graph().Index(0) + run.first(); }
  Vec3<Expr> HeldAt(Expr number, int first);
  // The acceleration from everything but drag.
  Vec3<Expr> Undamped(Expr number, Vec3<Expr> force, Expr inverse_mass, const Scope& scope);
  Vec3<Expr> Acceleration(Expr number, const Vec3<Expr>& force, Expr inverse_mass, Scope scope);
  const Load& LoadOn(const BodyRun& run);
  Expr Total(const std::function<Expr(const BodyRun&, const Frame&)>& term);
  // A function that stores the quaternions, and with `spins` the spins, that `move` gives.
  Function Moving(bool spins, const std::function<Frame(const BodyRun&, Frame)>& move);

  Tracer& tracer_;
  const v1::Scene& scene_;
  std::shared_ptr<Bodies> bodies_;
  std::optional<int64_t> held_;
  std::map<const void*, Load> loads_;  // Of entries and of runs.
  std::map<const BodyRun*, Masses> masses_;
};

}  // namespace hooke
