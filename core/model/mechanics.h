// Newton's law for particles, and the totals that `world` offers to expressions.
#pragma once

#include <optional>
#include <vector>

#include "core/model/springs.h"

namespace hooke {

class Mechanics final : public Symbol {
 public:
  Mechanics(Tracer& tracer, const v1::Scene& scene, std::shared_ptr<Particles> particles);

  // Stores the particles' accelerations to a derivative of the state.
  Statement Accelerations(Array rates);
  // Replaces the particles' entries of the velocities after a kick. Nothing if there is no drag.
  // See Definition::kick.
  std::optional<Statement> Kick(Array velocities);

  std::string Kind() const override { return "the world"; }
  Expr Read(const Syntax& use, const Scope& scope) override;

 private:
  const Springs* springs();
  // A scope in a loop over the particles, in which `here` is the particle's position.
  Scope EachParticle() const;
  Vector Gravity() const;
  // The acceleration from everything but drag.
  Vector Undamped();
  // Stores `value` for each axis of each particle that is not pinned, and 0 for the others.
  Statement ForEachParticle(Array array, int64_t shift, const std::function<Expr(int axis)>& value);
  Expr Total(const std::string& name, Expr term, bool with_springs);

  Tracer& tracer_;
  const v1::Scene& scene_;
  std::shared_ptr<Particles> particles_;
  Expr particle_;
  std::optional<Springs> springs_;
  Array forces_ = nullptr;
  absl::flat_hash_map<std::string, Expr> totals_;
};

}  // namespace hooke
