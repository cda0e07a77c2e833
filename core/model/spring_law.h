// What a spring does, whatever its ends are on. Its force is derived from its energy.
#pragma once

#include <string>
#include <vector>

#include "core/model/vectors.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

std::string SpringField(int spring, const std::string& part);

// Some of the springs of a scene, as expressions of the counter of one loop.
class SpringLaw {
 public:
  // `chosen` are positions in the scene's list. `span` leads from each one's second end to its
  // first. The starting state, and the system's `initial`, must be known.
  SpringLaw(Tracer& tracer, const v1::Scene& scene, const std::vector<int>& chosen, Vector span);

  const std::vector<Loop>& loops() const { return loops_; }
  // The force on the second end, given how fast `span` changes.
  Vector Pull(const Vector& approach) const;
  // Adds their energy to the first entry of `total`.
  Statement AddEnergy(Array total) const;

 private:
  // The energy of one as a function of the distance between its ends.
  Expr Energy(Expr distance) const;

  Graph& graph_;
  std::vector<Loop> loops_;
  Vector span_;
  Expr stiffness_, rest_, damping_, softening_;
};

}  // namespace hooke
