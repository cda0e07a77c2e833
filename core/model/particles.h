// Point masses.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/vectors.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

// Their names, their places in the state, and their masses.
class Particles final : public Symbol {
 public:
  // Declares the particles' names. Null if the scene has none.
  static std::shared_ptr<Particles> Declare(Tracer& tracer, const v1::Scene& scene);
  Particles(Tracer& tracer, const v1::Scene& scene);

  int dimensions() const { return dimensions_; }
  int64_t count() const { return scene_.particles_size(); }
  std::optional<int64_t> Named(const std::string& name) const;

  // Gives them the positions from `first` on.
  void Lay(int64_t first);
  // Where a coordinate of a particle's position is in the state. Its velocity is `positions` later.
  Expr Address(Expr particle, int axis) const { return particle * dimensions_ + (first_ + axis); }
  Vector Position(Expr particle) const { return StateOf(particle, 0); }
  Vector Velocity(Expr particle) const { return StateOf(particle, tracer_.definition.positions); }

  // Stores their starting positions and velocities to a state.
  std::vector<Statement> Initial(Array state);
  // The starting state must be known.
  const Entry& Mass();
  static Entry Radius() {
    return [](Expr /*particle*/) { return Expr(0); };
  }
  // 0 for one that is held.
  Expr InverseMass(Expr particle);

  std::string Kind() const override { return "a particle"; }
  Expr Read(const Syntax& use, const Scope& scope) override;
  std::vector<Slab> Slabs(const Syntax& use, const Source& source) override;

 private:
  Vector StateOf(Expr particle, int64_t shift) const;
  int64_t CellOf(const Syntax& use, const Source& source) const;

  Tracer& tracer_;
  const v1::Scene& scene_;
  int dimensions_ = 0;
  int64_t first_ = 0;
  absl::flat_hash_map<std::string, int64_t> numbers_;
  Entry mass_;
};

}  // namespace hooke
