#include "core/model/mechanics/world.h"

#include <algorithm>

#include "core/base/text.h"

namespace hooke {
namespace {

void AppendTo(std::vector<Statement>& statements, std::vector<Statement> more) {
  std::move(more.begin(), more.end(), std::back_inserter(statements));
}

}  // namespace

std::vector<Statement> RateStatements::All() const {
  std::vector<Statement> statements = leading;
  if (slow) statements.push_back(*slow);
  AppendTo(statements, carried);
  return statements;
}

std::shared_ptr<World> World::Declare(Tracer& tracer, const v1::Scene& scene) {
  std::shared_ptr<Particles> particles = Particles::Declare(tracer, scene);
  std::shared_ptr<Bodies> bodies = Bodies::Declare(tracer, scene);
  if (particles || bodies)
    return std::make_shared<World>(tracer, scene, std::move(particles), std::move(bodies));
  if (!scene.springs().empty())
    throw BadInput({"springs[0]"},
                   "there are springs, but no particles or bodies for them to join");
  if (scene.world().ByteSizeLong() > 0)
    tracer.warnings.emplace_back("`world` acts on particles and bodies, and the scene has none");
  return nullptr;
}

World::World(Tracer& tracer, const v1::Scene& scene, std::shared_ptr<Particles> particles,
             std::shared_ptr<Bodies> bodies)
    : tracer_(tracer), scene_(scene), particles_(std::move(particles)), bodies_(std::move(bodies)) {
  std::vector<int> on_particles;
  for (int k = 0; k < scene.springs_size(); ++k)
    (BodySprings::Claims(tracer, scene, k) || !particles_ ? on_bodies_ : on_particles).push_back(k);
  if (particles_) mechanics_.emplace(tracer, scene, particles_, std::move(on_particles));
  if (bodies_) dynamics_.emplace(tracer, scene, bodies_);
  if (on_bodies_.empty()) return;
  dynamics_->springs = [this](Expr number) { return body_springs()->LoadOn(number); };
  if (mechanics_)
    mechanics_->more_forces = [this](Array forces) { return body_springs()->AddForces(forces); };
}

void World::Shape() {
  if (particles_) particles_->Shape();
  if (bodies_) bodies_->Shape();
  if (bodies_ && particles_ && particles_->dimensions() != 3) {
    throw BadInput({"bodies[0]"},
                   "a scene with bodies needs vectors of 3 entries, but its particles' have 2");
  }
}

int64_t World::positions() const {
  return (particles_ ? particles_->count() * particles_->dimensions() : 0) +
         (bodies_ ? 3 * bodies_->count() : 0);
}

int64_t World::others() const { return bodies_ ? Rotations::kStatesEach * bodies_->count() : 0; }

void World::Lay(int64_t first_position, int64_t first_other) {
  if (particles_) particles_->Lay(first_position);
  if (bodies_) bodies_->Lay(first_position + positions() - 3 * bodies_->count(), first_other);
}

std::vector<Statement> World::Initial(Array state) {
  std::vector<Statement> statements;
  if (particles_) {
    statements = particles_->Initial(state);
    for (Strand& strand : particles_->strands())
      statements.push_back(
          attachments_.emplace_back(tracer_, *particles_, strand, bodies()).Initial(state));
  }
  if (bodies_) AppendTo(statements, bodies_->Initial(state));
  return statements;
}

RateStatements World::Rates(Array rates, bool turning) {
  RateStatements statements;
  if (mechanics_) statements.leading.push_back(mechanics_->Accelerations(rates));
  std::vector<Statement> runs;
  if (dynamics_) runs = dynamics_->Rates(rates, turning);
  std::vector<bool> carries(runs.size());
  for (const Attachment& attachment : attachments_) {
    if (!attachment.carried()) continue;
    statements.carried.push_back(attachment.AddAccelerations(rates));
    const BodyEntry& carrier = *attachment.carrier();
    if (!carrier.body().driven()) carries[carrier.substeps() > 1 ? 0 : runs.size() - 1] = true;
  }
  // A carried particle does not coast around its body, so even a kick must bend its path.
  for (size_t run = 0; run < runs.size() && !turning; ++run) {
    if (!carries[run]) continue;
    statements.carried.insert(statements.carried.begin(), dynamics_->Rates(rates, true)[run]);
    statements.carried.push_back(runs[run]);
  }
  if (runs.size() > 1) {
    statements.slow = std::move(runs.back());
    statements.slow_carries = carries.back();
    runs.pop_back();
  }
  AppendTo(statements.leading, std::move(runs));
  return statements;
}

std::vector<Statement> World::Kick(Array velocities) {
  std::vector<Statement> statements;
  if (dynamics_) statements = dynamics_->Kick(velocities);
  if (!mechanics_) return statements;
  if (std::optional<Statement> kick = mechanics_->Kick(velocities)) {
    statements.push_back(*std::move(kick));
    for (const Attachment& attachment : attachments_) {
      if (attachment.carried()) statements.push_back(attachment.AddVelocities(velocities));
    }
  }
  return statements;
}

void World::AddDriven(ArrayInfo* outputs, std::vector<Statement>& statements,
                      std::vector<Group>& groups) {
  if (bodies_) bodies_->AddDriven(outputs, statements, groups);
}

void World::Finish() {
  body_springs();
  obstacles();
  if (dynamics_) dynamics_->AddRequirements();
}

const BodySprings* World::body_springs() {
  if (on_bodies_.empty()) return nullptr;
  if (!body_springs_) {
    const Tracer::Working working(tracer_, &body_springs_, "a spring's force", {"springs"});
    body_springs_.emplace(tracer_, scene_, on_bodies_, *bodies_, particles_.get());
  }
  return &*body_springs_;
}

const Obstacles& World::obstacles() {
  if (!obstacles_)
    obstacles_.emplace(tracer_, scene_, bodies_ ? 3 : particles_->dimensions(), bodies());
  return *obstacles_;
}

Expr World::KineticEnergy() {
  return (mechanics_ ? mechanics_->KineticEnergy() : 0) +
         (dynamics_ ? dynamics_->KineticEnergy() : 0);
}

Expr World::Energy() {
  Expr energy = mechanics_ ? mechanics_->Energy() : 0;
  if (dynamics_) energy += dynamics_->KineticEnergy() + dynamics_->GravitationalEnergy();
  if (body_springs() == nullptr) return energy;
  return energy +
         tracer_.Total([&](Array total) { return std::vector{body_springs()->AddEnergy(total)}; });
}

std::optional<int64_t> World::GrabCoordinate(const Syntax& use) const {
  if (!particles_ || !tracer_.states_placed || use.primes > 0 || !use.indices.empty())
    return std::nullopt;
  return particles_->GrabCoordinate(use.field);
}

std::vector<ArraySlice> World::ArraySlices(const Syntax& use, const Source& /*source*/) {
  const std::optional<int64_t> coordinate = GrabCoordinate(use);
  if (!coordinate) return {};
  return {{.first = {Region::kParameter, *coordinate}}};
}

Expr World::Read(const Syntax& use, const Scope& scope) {
  if (const std::optional<int64_t> coordinate = GrabCoordinate(use))
    return Load(tracer_.parameters, *coordinate);
  const std::vector<std::string> fields = {"lx", "ly", "lz", "energy"};
  const auto axis =
      static_cast<int>(std::find(fields.begin(), fields.end(), use.field) - fields.begin());
  if (axis == std::ssize(fields) || use.primes > 0 || !use.indices.empty()) {
    scope.source->Fail(use,
                       "`world` has .energy, .lx, .ly and .lz" + Suggestion(use.field, fields));
  }
  if (tracer_.definition.initial.arguments.empty())
    scope.source->Fail(use, "a parameter or a starting value cannot read `world`");
  if (const auto found = totals_.find(use.field); found != totals_.end()) return found->second;
  const Expr total = use.field == "energy" ? Energy()
                                           : (mechanics_ ? mechanics_->AngularMomentum(axis) : 0) +
                                                 (dynamics_ ? dynamics_->AngularMomentum(axis) : 0);
  return totals_[use.field] = total;
}

}  // namespace hooke
