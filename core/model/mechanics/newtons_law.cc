#include "core/model/mechanics/newtons_law.h"

#include "absl/strings/str_cat.h"
#include "core/model/mechanics/particles/strand_forces.h"
#include "core/model/mechanics/space/surroundings.h"

namespace hooke {

Mechanics::Mechanics(Tracer& tracer, const v1::Scene& scene, std::shared_ptr<Particles> particles,
                     std::vector<int> springs)
    : tracer_(tracer),
      scene_(scene),
      particles_(std::move(particles)),
      particle_(tracer.graph().Index(0)),
      chosen_springs_(std::move(springs)) {}

const Springs* Mechanics::springs() {
  if (chosen_springs_.empty()) return nullptr;
  if (!springs_) {
    const Tracer::Working working(tracer_, &springs_, "world.energy", {"springs"});
    const SpringList list(tracer_, scene_, chosen_springs_);
    if (list.size() == 0) return nullptr;
    springs_.emplace(tracer_, scene_, list, *particles_);
  }
  return &*springs_;
}

Scope Mechanics::EachParticle() const {
  return WithHere({.loops = {{0, 0, particles_->count() - 1}}},
                  InSpace(particles_->Position(particle_)));
}

Vector Mechanics::Gravity() const {
  return GravityAt(tracer_, scene_.world(), particles_->dimensions(), EachParticle());
}

const Entry& Mechanics::AppliedToLone() {
  if (applied_) return applied_;
  const int dimensions = particles_->dimensions();
  std::vector<Expr> applied;
  for (int k = 0; k < particles_->lone(); ++k) {
    const auto& texts = scene_.particles(k).force();
    const Vector force = texts.empty()
                             ? Vector(dimensions)
                             : ReadVector(tracer_, absl::StrCat("particles[", k, "].force"), texts,
                                          dimensions, true);
    applied.insert(applied.end(), force.begin(), force.end());
  }
  return applied_ = tracer_.Column(applied);
}

Vector Mechanics::AppliedTo(const Strand& strand) {
  return ReadVector(tracer_, strand.Field("force"), strand.message().force(),
                    particles_->dimensions(), true,
                    WithHere(strand.scope(), InSpace(particles_->Position(strand.Particle()))));
}

void Mechanics::TraceForces() {
  const int dimensions = particles_->dimensions();
  ArrayInfo* forces = tracer_.graph().NewArray(particles_->count() * dimensions);
  std::vector<Statement> statements;
  if (const int64_t lone = particles_->lone() * dimensions; lone > 0)
    statements.push_back({{{0, 0, lone - 1}}, {{forces, particle_, AppliedToLone()(particle_)}}});
  for (Strand& strand : particles_->strands()) {
    Statement applied{.loops = strand.loops()};
    for (const Expr part : AppliedTo(strand))
      applied.stores.push_back(
          {forces, strand.Particle() * dimensions + std::ssize(applied.stores), part});
    statements.insert(statements.end(), {applied, AddStrandForces(strand, *particles_, forces)});
  }
  if (springs() != nullptr) statements.push_back(springs()->AddForces(forces));
  if (more_forces) {
    for (Statement& statement : more_forces(forces)) statements.push_back(std::move(statement));
  }
  forces->sources = SourcesOf(statements) | kFromParameter;
  tracer_.Define(forces_ = forces, std::move(statements));
}

Vector Mechanics::Undamped() {
  const int dimensions = particles_->dimensions();
  // Saved states need the handles to come after the springs' parameters, which this adds.
  if (forces_ == nullptr) TraceForces();
  const Vector grab =
      particles_->Grab(particle_) * (particles_->GrabPoint() - particles_->Position(particle_));
  Vector acceleration = Gravity();
  for (int axis = 0; axis < dimensions; ++axis) {
    acceleration[axis] += (Load(forces_, particle_ * dimensions + axis) + grab[axis]) *
                          (1 / particles_->Mass()(particle_));
    if (HasObstacles(scene_))
      acceleration[axis] += Load(tracer_.parameters, particle_ * dimensions + (Held() + axis));
  }
  return acceleration;
}

Statement Mechanics::ForEachParticle(Array array, int64_t shift,
                                     const std::function<Expr(int)>& value) {
  const Expr pinned = particles_->Pinned(particle_);
  Statement statement{.loops = EachParticle().loops};
  for (int axis = 0; axis < particles_->dimensions(); ++axis) {
    statement.stores.push_back(
        {array, particles_->Address(particle_, axis) + shift, Select(pinned, 0, value(axis))});
  }
  return statement;
}

Statement Mechanics::Accelerations(Array rates) {
  const Vector undamped = Undamped();
  const Drag drag(tracer_, scene_.world(), particles_->dimensions(), EachParticle());
  const Vector velocity = particles_->Velocity(particle_);
  return ForEachParticle(rates, tracer_.definition.positions, [&](int axis) {
    return drag.Acceleration(axis, velocity[axis], undamped[axis]);
  });
}

std::optional<Statement> Mechanics::Kick(Array velocities) {
  const Drag drag(tracer_, scene_.world(), particles_->dimensions(), EachParticle());
  if (!drag.acts()) return std::nullopt;
  const Vector undamped = Undamped();
  const Vector velocity = particles_->Velocity(particle_);
  return ForEachParticle(velocities, 0, [&](int axis) {
    return drag.Kicked(axis, velocity[axis], undamped[axis], Load(tracer_.clock, 1));
  });
}

int64_t Mechanics::Held() {
  if (!held_) {
    held_ = tracer_.AddParameters(particles_->count() * particles_->dimensions(), {"world"}).offset;
  }
  return *held_;
}

Expr Mechanics::Total(Expr term, bool with_springs) {
  return tracer_.Total([&](Array total) {
    std::vector<Statement> statements = {{EachParticle().loops, {{total, 0, term, true}}}};
    if (with_springs && springs() != nullptr) statements.push_back(springs()->AddEnergy(total));
    for (Strand& strand : particles_->strands()) {
      if (with_springs) statements.push_back(AddStrandEnergy(strand, *particles_, total));
    }
    return statements;
  });
}

Expr Mechanics::KineticEnergy() {
  const Vector v = particles_->Velocity(particle_);
  return Total(particles_->Mass()(particle_) * (0.5 * Dot(v, v)), false);
}

Expr Mechanics::Energy() {
  const Vector v = particles_->Velocity(particle_);
  const Expr height = Dot(Gravity(), particles_->Position(particle_));
  springs();  // Their parameters come before the handles.
  const Vector reach = particles_->GrabPoint() - particles_->Position(particle_);
  return Total(particles_->Mass()(particle_) * (0.5 * Dot(v, v) - height) +
                   particles_->Grab(particle_) * (0.5 * Dot(reach, reach)),
               true);
}

Expr Mechanics::AngularMomentum(int axis) {
  const Vec3<Expr> moment =
      Cross(InSpace(particles_->Position(particle_)), InSpace(particles_->Velocity(particle_)));
  return Total(particles_->Mass()(particle_) * moment[axis], false);
}

}  // namespace hooke
