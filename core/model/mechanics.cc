#include "core/model/mechanics.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/expression.h"

namespace hooke {

Mechanics::Mechanics(Tracer& tracer, const v1::Scene& scene, std::shared_ptr<Particles> particles)
    : tracer_(tracer),
      scene_(scene),
      particles_(std::move(particles)),
      particle_(tracer.graph().Index(0)) {}

const Springs* Mechanics::springs() {
  if (scene_.springs().empty()) return nullptr;
  if (!springs_) {
    const Tracer::Working working(tracer_, &springs_, "world.energy", {"springs"});
    springs_.emplace(tracer_, scene_, *particles_);
  }
  return &*springs_;
}

Scope Mechanics::EachParticle() const {
  Scope scope{.loops = {{0, 0, particles_->count() - 1}}};
  const Vector here = particles_->Position(particle_);
  for (size_t axis = 0; axis < 3; ++axis)
    scope.locals.emplace_back(std::string("here.") + "xyz"[axis],
                              axis < here.size() ? here[axis] : 0);
  return scope;
}

Vector Mechanics::Gravity() const {
  const Tracer::Working working(tracer_, &particle_, "world.gravity", {"world.gravity"});
  return particles_->ReadVector("world.gravity", scene_.world().gravity(), true, EachParticle());
}

Vector Mechanics::Undamped() {
  const int dimensions = particles_->dimensions();
  if (forces_ == nullptr) {
    std::vector<Expr> applied;
    for (int k = 0; k < particles_->count(); ++k) {
      const auto& texts = scene_.particles(k).force();
      const Vector force =
          texts.empty()
              ? Vector(dimensions)
              : particles_->ReadVector(absl::StrCat("particles[", k, "].force"), texts, true);
      applied.insert(applied.end(), force.begin(), force.end());
    }
    ArrayInfo* forces = tracer_.graph().NewArray(std::ssize(applied));
    std::vector<Statement> statements = {
        {.loops = {{0, 0, forces->size - 1}},
         .stores = {{forces, particle_, tracer_.Column(applied)(particle_)}}}};
    if (springs() != nullptr) statements.push_back(springs()->AddForces(forces));
    forces->sources = SourcesOf(statements) | kFromParameter;
    tracer_.Define(forces_ = forces, std::move(statements));
  }
  Vector acceleration = Gravity();
  for (int axis = 0; axis < dimensions; ++axis) {
    acceleration[axis] +=
        Load(forces_, particle_ * dimensions + axis) * (1 / particles_->Mass()(particle_));
  }
  return acceleration;
}

Statement Mechanics::ForEachParticle(Array array, int64_t shift,
                                     const std::function<Expr(int)>& value) {
  std::vector<Expr> flags;
  for (const v1::Particle& particle : scene_.particles())
    flags.emplace_back(particle.pinned() ? 1 : 0);
  const Expr pinned = tracer_.Column(flags)(particle_);
  Statement statement{.loops = EachParticle().loops};
  for (int axis = 0; axis < particles_->dimensions(); ++axis) {
    statement.stores.push_back(
        {array, particles_->Address(particle_, axis) + shift, Select(pinned, 0, value(axis))});
  }
  return statement;
}

Statement Mechanics::Accelerations(Array rates) {
  const Vector undamped = Undamped();
  const Expr drag = EvaluateField(tracer_, "world.drag", scene_.world().drag(), 0, EachParticle());
  if (drag.levels() == 0 && !(tracer_.Values({&drag, 1})[0] >= 0))
    throw BadInput({"world.drag"}, "`drag` must not be negative");
  if (drag.Is(0.0) && !scene_.world().wind().empty())
    tracer_.warnings.emplace_back("`wind` acts through `drag`, which is 0");
  const Vector wind =
      particles_->ReadVector("world.wind", scene_.world().wind(), true, EachParticle());
  const Vector velocity = particles_->Velocity(particle_);
  return ForEachParticle(rates, tracer_.definition.positions, [&](int axis) {
    return undamped[axis] - drag * (velocity[axis] - wind[axis]);
  });
}

std::optional<Statement> Mechanics::Kick(Array velocities) {
  const Expr drag = EvaluateField(tracer_, "world.drag", scene_.world().drag(), 0, EachParticle());
  if (drag.Is(0.0)) return std::nullopt;
  const Expr h = Load(tracer_.clock, 1);
  const Vector undamped = Undamped();
  const Vector wind =
      particles_->ReadVector("world.wind", scene_.world().wind(), true, EachParticle());
  const Vector velocity = particles_->Velocity(particle_);
  return ForEachParticle(velocities, 0, [&](int axis) {
    return wind[axis] + Exp(-(drag * h)) * (velocity[axis] - wind[axis]) + h * undamped[axis];
  });
}

Expr Mechanics::Total(const std::string& name, Expr term, bool with_springs) {
  ArrayInfo* total = tracer_.graph().NewArray(1);
  std::vector<Statement> statements = {
      {.stores = {{total, 0, 0}}},
      {.loops = EachParticle().loops, .stores = {{total, 0, term, true}}}};
  if (with_springs && springs() != nullptr) statements.push_back(springs()->AddEnergy(total));
  total->sources = SourcesOf(statements) | kFromState;
  tracer_.Define(total, std::move(statements));
  return totals_[name] = Load(total, 0);
}

Expr Mechanics::Read(const Syntax& use, const Scope& scope) {
  const std::vector<std::string> fields = {"lx", "ly", "lz", "energy"};
  const auto axis =
      static_cast<size_t>(std::find(fields.begin(), fields.end(), use.field) - fields.begin());
  if (axis == fields.size() || use.primes > 0 || !use.indices.empty()) {
    scope.source->Fail(use,
                       "`world` has .energy, .lx, .ly and .lz" + Suggestion(use.field, fields));
  }
  if (tracer_.definition.initial.arguments.empty())
    scope.source->Fail(use, "a parameter or a starting value cannot read `world`");
  if (const auto found = totals_.find(use.field); found != totals_.end()) return found->second;
  Vector r = particles_->Position(particle_);
  Vector v = particles_->Velocity(particle_);
  const Expr mass = particles_->Mass()(particle_);
  if (use.field == "energy")
    return Total(use.field, mass * (0.5 * Dot(v, v) - Dot(Gravity(), r)), true);
  r.resize(3);
  v.resize(3);
  return Total(
      use.field,
      mass * (r[(axis + 1) % 3] * v[(axis + 2) % 3] - r[(axis + 2) % 3] * v[(axis + 1) % 3]),
      false);
}

}  // namespace hooke
