#include "core/model/particles.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/reroll.h"
#include "core/model/expression.h"

namespace hooke {
namespace {

constexpr std::string_view kAxes = "xyz";

std::string FieldOf(int64_t particle, const char* part) {
  return absl::StrCat("particles[", particle, "].", part);
}

}  // namespace

std::shared_ptr<Particles> Particles::Declare(Tracer& tracer, const v1::Scene& scene) {
  if (scene.particles().empty()) return nullptr;
  auto particles = std::make_shared<Particles>(tracer, scene);
  for (int k = 0; k < scene.particles_size(); ++k) {
    const std::string field = FieldOf(k, "name");
    tracer.Declare(CheckedName(field, scene.particles(k).name()), particles, {field});
    particles->numbers_.emplace(scene.particles(k).name(), k);
  }
  return particles;
}

Particles::Particles(Tracer& tracer, const v1::Scene& scene)
    : tracer_(tracer), scene_(scene), dimensions_(scene.particles(0).position_size()) {
  if (dimensions_ != 2 && dimensions_ != 3) {
    throw BadInput({FieldOf(0, "position")},
                   absl::StrCat("`position` has ", dimensions_, " entries, but needs 2 or 3"));
  }
  tracer.CheckCount(2.0 * dimensions_ * scene.particles_size(), "states", {"particles"});
}

std::optional<int64_t> Particles::Named(const std::string& name) const {
  const auto found = numbers_.find(name);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

void Particles::Lay(int64_t first) {
  first_ = first;
  Group& group = tracer_.state_groups.emplace_back();
  for (const v1::Particle& particle : scene_.particles()) group.members.push_back(particle.name());
  for (const bool velocity : {false, true}) {
    for (int axis = 0; axis < dimensions_; ++axis) {
      const int64_t offset = first + axis + (velocity ? tracer_.definition.positions : 0);
      group.quantities.push_back({std::string(velocity ? ".v" : ".") + kAxes[axis],
                                  {Region::kState, offset},
                                  dimensions_});
    }
  }
}

Vector Particles::StateOf(Expr particle, int64_t shift) const {
  Vector vector(dimensions_);
  for (int axis = 0; axis < dimensions_; ++axis)
    vector[axis] = Load(tracer_.state, Address(particle, axis) + shift);
  return vector;
}

std::vector<Statement> Particles::Initial(Array state) {
  std::vector<Store> stores;
  for (int k = 0; k < count(); ++k) {
    const v1::Particle& particle = scene_.particles(k);
    if (particle.position().empty())
      throw BadInput({FieldOf(k, "position")},
                     "the particle " + Quoted(particle.name()) + " needs a `position`");
    const Vector position =
        ReadVector(tracer_, FieldOf(k, "position"), particle.position(), dimensions_, false);
    const Vector velocity =
        ReadVector(tracer_, FieldOf(k, "velocity"), particle.velocity(), dimensions_, false);
    for (int axis = 0; axis < dimensions_; ++axis) {
      stores.push_back({state, Address(k, axis), position[axis]});
      if (velocity[axis].Is(0.0)) continue;
      if (particle.pinned())
        throw BadInput({FieldOf(k, "velocity")}, "the particle " + Quoted(particle.name()) +
                                                     " is pinned, so it has no velocity");
      stores.push_back({state, Address(k, axis) + tracer_.definition.positions, velocity[axis]});
    }
  }
  return Rerolled(stores);
}

const Entry& Particles::Mass() {
  if (mass_) return mass_;
  const Tracer::Working working(tracer_, &mass_, "mass", {"particles"});
  std::vector<Expr> masses;
  for (const v1::Particle& particle : scene_.particles()) {
    masses.push_back(
        EvaluateField(tracer_, FieldOf(std::ssize(masses), "mass"), particle.mass(), 1));
  }
  const std::vector<double> values = tracer_.Values(masses);
  for (int k = 0; k < count(); ++k) {
    if (values[k] > 0 && std::isfinite(values[k])) continue;
    throw BadInput(
        {FieldOf(k, "mass")},
        absl::StrCat("the mass of ", Quoted(scene_.particles(k).name()), " is ", values[k],
                     " but must be finite and positive; to hold a particle still, set `pinned`"));
  }
  // A mass that later stops being positive must stop the run, and not reverse the forces.
  for (Expr& mass : masses) mass = Select(Less(0, mass), mass, kNan);
  return mass_ = tracer_.Column(masses);
}

Expr Particles::InverseMass(Expr particle) {
  std::vector<Expr> flags;
  for (const v1::Particle& each : scene_.particles()) flags.emplace_back(each.pinned() ? 1 : 0);
  return Select(tracer_.Column(flags)(particle), 0, 1 / Mass()(particle));
}

int64_t Particles::CellOf(const Syntax& use, const Source& source) const {
  if (!tracer_.states_placed)
    source.Fail(use, Quoted(use.name) +
                         " is a particle, so a parameter, a size or an index cannot read it");
  const int derivative = use.primes + (use.field.starts_with('v') ? 1 : 0);
  const size_t axis = kAxes.find(use.field.substr(use.field.starts_with('v') ? 1 : 0));
  const bool one_letter = use.field.size() == (use.field.starts_with('v') ? 2 : 1);
  if (!one_letter || axis >= static_cast<size_t>(dimensions_) || derivative > 1 ||
      !use.indices.empty()) {
    source.Fail(use, absl::StrCat(Quoted(source.TextOf(use)), " is no state: the particle ",
                                  Quoted(use.name), " has ",
                                  dimensions_ == 2 ? ".x .y .vx .vy" : ".x .y .z .vx .vy .vz"));
  }
  return numbers_.at(use.name) * dimensions_ + first_ + static_cast<int64_t>(axis) +
         derivative * tracer_.definition.positions;
}

Expr Particles::Read(const Syntax& use, const Scope& scope) {
  return Load(tracer_.state, CellOf(use, *scope.source));
}

std::vector<Slab> Particles::Slabs(const Syntax& use, const Source& source) {
  return {{.first = {Region::kState, CellOf(use, source)}}};
}

}  // namespace hooke
