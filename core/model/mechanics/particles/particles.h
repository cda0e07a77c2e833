// Point masses: the scene's own particles, and then those of its strands.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/mechanics/particles/strand.h"

namespace hooke {

// Their names, their places in the state, their masses, and the handles that hold them.
class Particles final : public Symbol {
 public:
  // Declares the names of the particles and the strands. Null if the scene has none.
  static std::shared_ptr<Particles> Declare(Tracer& tracer, const v1::Scene& scene);
  Particles(Tracer& tracer, const v1::Scene& scene);

  int dimensions() const { return dimensions_; }
  // Counts those of the strands. All below needs that.
  void Shape();
  int64_t count() const { return count_; }
  // Of those that are in no strand, which come first.
  int64_t lone() const { return scene_.particles_size(); }
  std::deque<Strand>& strands() { return strands_; }
  // The number of the particle that the text of `field` names, such as `a` or `hair[i+1]`. Nothing
  // if that starts with another name.
  std::optional<Expr> Named(const std::string& field, const std::string& text, Scope scope) const;

  // The entry of the scene that a particle comes from.
  Place PlaceOf(int64_t particle) const;

  // Gives them the positions from `first` on.
  void Lay(int64_t first);
  // Where a coordinate of a particle's position is in the state. Its velocity is `positions` later.
  Expr Address(Expr particle, int axis) const { return particle * dimensions_ + (first_ + axis); }
  Vector Position(Expr particle) const { return StateOf(particle, 0); }
  Vector Velocity(Expr particle) const { return StateOf(particle, tracer_.definition.positions); }

  // Stores the starting positions and velocities of the lone ones to a state.
  std::vector<Statement> Initial(Array state);
  // The starting state must be known.
  const Entry& LoneMass();
  const Entry& Mass();
  const Entry& Radius();
  // 0 for one that is held.
  Expr InverseMass(Expr particle) { return Select(Pinned(particle), 0, 1 / Mass()(particle)); }

  // The handles, which are parameters: whether a particle is held, and the stiffness of a spring
  // from it to the grab point.
  Expr Pinned(Expr particle) { return Load(tracer_.parameters, particle + Handles()); }
  Expr Grab(Expr particle) { return Load(tracer_.parameters, particle + (Handles() + count_)); }
  Vector GrabPoint();
  std::vector<Group> HandleGroups();
  // Where the grab point's coordinate that `field` names is in the parameters.
  std::optional<int64_t> GrabCoordinate(const std::string& field);

  std::string Kind() const override { return "a particle or a strand"; }
  Expr Read(const Syntax& use, const Scope& scope) override;
  std::vector<ArraySlice> ArraySlices(const Syntax& use, const Source& source) override;

 private:
  // The particles that one name stands for.
  struct Members {
    int64_t first = 0;
    Strand* strand = nullptr;
  };

  Vector StateOf(Expr particle, int64_t shift) const;
  // The names of the lone ones and of each strand's, with the number of the first.
  std::vector<std::pair<Group, int64_t>> Names() const;
  Expr NumberOf(const Syntax& use, const Scope& scope) const;
  // The quantity that `use` names, for all the particles of its name.
  ArraySlice SlabOf(const Syntax& use, const Source& source);
  Expr LengthOf(Strand& strand, const Syntax& use, const Scope& scope);
  Entry Joined(const Entry& of_lone, Expr (Strand::*of_strand)());
  int64_t Handles();

  Tracer& tracer_;
  const v1::Scene& scene_;
  int dimensions_ = 0;
  int64_t count_ = 0;
  int64_t first_ = 0;
  std::deque<Strand> strands_;
  absl::flat_hash_map<std::string, Members> named_;
  absl::flat_hash_map<const Strand*, Array> lengths_;
  Entry lone_mass_, mass_, radius_;
  std::optional<int64_t> handles_;
};

}  // namespace hooke
