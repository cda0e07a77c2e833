#include "core/model/mechanics/particles/particles.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/passes/reroll.h"
#include "core/model/language/expression.h"

namespace hooke {
namespace {

constexpr std::string_view kAxes = "xyz";

std::string FieldOf(int64_t particle, const char* part) {
  return absl::StrCat("particles[", particle, "].", part);
}

}  // namespace

std::shared_ptr<Particles> Particles::Declare(Tracer& tracer, const v1::Scene& scene) {
  if (scene.particles().empty() && scene.strands().empty()) return nullptr;
  auto particles = std::make_shared<Particles>(tracer, scene);
  const auto declare = [&](const std::string& field, const std::string& name, Members members) {
    tracer.Declare(CheckedName(field, name), particles, {field});
    particles->named_.emplace(name, members);
  };
  for (int k = 0; k < scene.particles_size(); ++k)
    declare(FieldOf(k, "name"), scene.particles(k).name(), {k});
  for (Strand& strand : particles->strands_)
    declare(strand.Field("name"), strand.message().name(), {0, &strand});
  return particles;
}

Particles::Particles(Tracer& tracer, const v1::Scene& scene) : tracer_(tracer), scene_(scene) {
  std::pair<int, std::string> first;
  for (int k = 0; k < scene.strands_size(); ++k) {
    const Strand& strand = strands_.emplace_back(tracer, scene.strands(k), k);
    if (first.first == 0) first = strand.FirstVector();
  }
  if (first.first == 0) {
    const int of_gravity = scene.world().gravity_size();
    first = {of_gravity > 0 ? of_gravity : 3, "world.gravity"};
  }
  if (lone() > 0) first = {scene.particles(0).position_size(), FieldOf(0, "position")};
  const auto& [dimensions, field] = first;
  if (dimensions != 2 && dimensions != 3) {
    throw BadInput({field}, absl::StrCat("`", field.substr(field.rfind('.') + 1), "` has ",
                                         dimensions, " entries, but needs 2 or 3"));
  }
  dimensions_ = dimensions;
  tracer.CheckCount(2.0 * dimensions_ * scene.particles_size(), "states", {"particles"});
}

void Particles::Shape() {
  count_ = lone();
  for (Strand& strand : strands_) {
    strand.Shape(named_[strand.message().name()].first = count_, dimensions_);
    count_ += strand.size();
  }
}

std::optional<Expr> Particles::Named(const std::string& field, const std::string& text,
                                     Scope scope) const {
  if (const auto found = named_.find(text); found != named_.end() && !found->second.strand)
    return found->second.first;
  const auto& [source, use] = tracer_.Parse(field, text);
  if (use.kind != Syntax::Kind::kName || !named_.contains(use.name) || !use.field.empty() ||
      use.primes > 0) {
    return std::nullopt;
  }
  scope.source = &source;
  return NumberOf(use, scope);
}

Place Particles::PlaceOf(int64_t particle) const {
  for (const Strand& strand : strands_) {
    if (particle >= strand.first() && particle < strand.first() + strand.size())
      return {strand.Field("name")};
  }
  return {FieldOf(particle, "position")};
}

std::vector<std::pair<Group, int64_t>> Particles::Names() const {
  std::vector<std::pair<Group, int64_t>> names(lone() > 0 ? 1 : 0);
  for (const v1::Particle& particle : scene_.particles())
    names[0].first.members.push_back(particle.name());
  for (const Strand& strand : strands_)
    names.emplace_back(Group{.name = strand.message().name(), .ranges = strand.box()},
                       strand.first());
  return names;
}

void Particles::Lay(int64_t first) {
  first_ = first;
  for (auto& [group, number] : Names()) {
    for (const bool velocity : {false, true}) {
      for (int axis = 0; axis < dimensions_; ++axis) {
        const int64_t offset =
            first + number * dimensions_ + axis + (velocity ? tracer_.definition.positions : 0);
        group.quantities.push_back({std::string(velocity ? ".v" : ".") + kAxes[axis],
                                    {Region::kState, offset},
                                    dimensions_});
      }
    }
    tracer_.state_groups.push_back(std::move(group));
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
  for (int k = 0; k < lone(); ++k) {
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

const Entry& Particles::LoneMass() {
  if (lone_mass_) return lone_mass_;
  const Tracer::Working working(tracer_, &lone_mass_, "mass", {"particles"});
  std::vector<Expr> masses;
  for (const v1::Particle& particle : scene_.particles()) {
    masses.push_back(
        EvaluateField(tracer_, FieldOf(std::ssize(masses), "mass"), particle.mass(), 1));
  }
  const std::vector<double> values = tracer_.Values(masses);
  for (int k = 0; k < lone(); ++k) {
    if (values[k] > 0 && std::isfinite(values[k])) continue;
    throw BadInput(
        {FieldOf(k, "mass")},
        absl::StrCat("the mass of ", Quoted(scene_.particles(k).name()), " is ", values[k],
                     " but must be finite and positive; to hold a particle still, set `pinned`"));
  }
  // A mass that later stops being positive must stop the run, and not reverse the forces.
  for (Expr& mass : masses) mass = Select(Less(0, mass), mass, kNan);
  return lone_mass_ = tracer_.Column(masses);
}

Entry Particles::Joined(const Entry& of_lone, Expr (Strand::*of_strand)()) {
  if (strands_.empty()) return of_lone;
  ArrayInfo* joined = tracer_.graph().NewArray(count_);
  const Expr i = tracer_.graph().Index(0);
  std::vector<Statement> parts;
  if (lone() > 0) parts.push_back({{{0, 0, lone() - 1}}, {{joined, i, of_lone(i)}}});
  for (Strand& strand : strands_)
    parts.push_back({strand.loops(), {{joined, strand.Particle(), (strand.*of_strand)()}}});
  const Expr first = parts[0].stores[0].value;
  if (first.levels() == 0 && std::ranges::all_of(parts, [&](const Statement& s) {
        return s.stores[0].value.Same(first);
      })) {
    return [first](Expr /*particle*/) { return first; };
  }
  joined->sources = SourcesOf(parts);
  tracer_.Define(joined, std::move(parts));
  return [joined](Expr particle) { return Load(joined, particle); };
}

const Entry& Particles::Mass() {
  if (!mass_) mass_ = Joined(LoneMass(), &Strand::ParticleMass);
  return mass_;
}

const Entry& Particles::Radius() {
  if (!radius_) radius_ = Joined([](Expr /*particle*/) { return Expr(0); }, &Strand::Radius);
  return radius_;
}

int64_t Particles::Handles() {
  if (handles_) return *handles_;
  ParameterBlock& block = tracer_.AddParameters(2 * count_ + dimensions_, {"particles"});
  block.changes = true;
  tracer_.definition.handles = block.count;
  tracer_.definition.first_handle = block.offset;
  auto pinned = tracer_.definition.parameters.begin() + block.offset;
  for (const v1::Particle& particle : scene_.particles()) *pinned++ = particle.pinned() ? 1 : 0;
  for (const Strand& strand : strands_) {
    for (int64_t i = 0; i < strand.count(); ++i)
      pinned = std::ranges::copy(strand.pins(), pinned).out;
  }
  return handles_.emplace(block.offset);
}

Vector Particles::GrabPoint() {
  Vector point(dimensions_);
  for (int axis = 0; axis < dimensions_; ++axis) point[axis] = Grab(count_ + axis);
  return point;
}

std::optional<int64_t> Particles::GrabCoordinate(const std::string& field) {
  for (int axis = 0; axis < dimensions_; ++axis) {
    if (field == std::string("grab_") + kAxes[axis]) return Handles() + 2 * count_ + axis;
  }
  return std::nullopt;
}

std::vector<Group> Particles::HandleGroups() {
  std::vector<Group> groups = {{.name = "world"}};
  for (int axis = 0; axis < dimensions_; ++axis) {
    groups[0].quantities.push_back(
        {std::string(".grab_") + kAxes[axis], {Region::kParameter, Handles() + 2 * count_ + axis}});
  }
  for (auto& [group, number] : Names()) {
    group.quantities = {
        {".pinned", {Region::kParameter, Handles() + number}, 1, Group::Role::kPin},
        {".grab", {Region::kParameter, Handles() + count_ + number}, 1, Group::Role::kStiffness}};
    groups.push_back(std::move(group));
  }
  return groups;
}

Expr Particles::NumberOf(const Syntax& use, const Scope& scope) const {
  const auto [first, strand] = named_.at(use.name);
  const Box box = strand == nullptr ? Box() : strand->box();
  const std::vector<Expr> indices = IndicesIn(tracer_, use, scope, box);
  if (box.empty()) return first;
  return SafePositionIn(box, indices, scope.loops) + first;
}

ArraySlice Particles::SlabOf(const Syntax& use, const Source& source) {
  const auto [first, strand] = named_.at(use.name);
  if (!tracer_.states_placed) {
    source.Fail(use, absl::StrCat(Quoted(use.name), strand ? " is a strand" : " is a particle",
                                  ", so a parameter, a size or an index cannot read it"));
  }
  const Box box = strand == nullptr ? Box() : strand->box();
  if (use.primes == 0 && (use.field == "pinned" || use.field == "grab"))
    return {box, {Region::kParameter, Handles() + first + (use.field == "grab" ? count_ : 0)}};
  const int derivative = use.primes + (use.field.starts_with('v') ? 1 : 0);
  const size_t axis = kAxes.find(use.field.substr(use.field.starts_with('v') ? 1 : 0));
  const bool one_letter = use.field.size() == (use.field.starts_with('v') ? 2 : 1);
  if (!one_letter || axis >= static_cast<size_t>(dimensions_) || derivative > 1 ||
      (strand == nullptr && !use.indices.empty())) {
    source.Fail(use, absl::StrCat(Quoted(source.TextOf(use)),
                                  " is no state: ", strand ? "each particle of " : "the particle ",
                                  Quoted(use.name), " has ",
                                  dimensions_ == 2 ? ".x .y .vx .vy" : ".x .y .z .vx .vy .vz",
                                  strand ? ", and a whole strand has .length" : ""));
  }
  return {.ranges = box,
          .first = {Region::kState, first * dimensions_ + first_ + static_cast<int64_t>(axis) +
                                        derivative * tracer_.definition.positions},
          .stride = dimensions_};
}

Expr Particles::LengthOf(Strand& strand, const Syntax& use, const Scope& scope) {
  Box box = strand.box();
  box.pop_back();
  const std::vector<Expr> indices = IndicesIn(tracer_, use, scope, box);
  Array& lengths = lengths_[&strand];
  if (lengths == nullptr) {
    lengths = tracer_.graph().NewArray(strand.count(), kFromState);
    const Expr segment = Norm(Position(strand.Particle(1)) - Position(strand.Particle()));
    tracer_.Define(lengths,
                   {Zeros(lengths), {strand.loops(), {{lengths, strand.i(), segment, true}}}});
  }
  return Load(lengths, SafePositionIn(box, indices, scope.loops));
}

Expr Particles::Read(const Syntax& use, const Scope& scope) {
  const auto [first, strand] = named_.at(use.name);
  if (strand != nullptr && tracer_.states_placed && use.field == "length" && use.primes == 0)
    return LengthOf(*strand, use, scope);
  const ArraySlice slice = SlabOf(use, *scope.source);
  return Load(slice.first.region == Region::kState ? tracer_.state : tracer_.parameters,
              (NumberOf(use, scope) - first) * slice.stride + slice.first.offset);
}

std::vector<ArraySlice> Particles::ArraySlices(const Syntax& use, const Source& source) {
  std::vector<ArraySlice> slices = {SlabOf(use, source)};
  for (int axis = 0; axis < dimensions_ && use.field == "pinned"; ++axis) {
    Syntax velocity = use;
    velocity.field = std::string("v") + kAxes[axis];
    slices.emplace_back(SlabOf(velocity, source)).cleared = true;
  }
  return slices;
}

}  // namespace hooke
