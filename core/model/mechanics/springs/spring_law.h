// What a spring does, whatever its ends are on. Its force is derived from its energy.
#pragma once

#include <string>
#include <vector>

#include "core/model/mechanics/space/vectors.h"
#include "core/model/mechanics/springs/spring_list.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

// Some of the springs of a scene, as expressions of the counter of one loop.
class SpringLaw {
 public:
  // `span` leads from each one's second end to its first. The starting state, and the system's
  // `initial`, must be known.
  SpringLaw(Tracer& tracer, const v1::Scene& scene, const SpringList& list, Vector span);

  const std::vector<Loop>& loops() const { return loops_; }
  const LinkTraits& traits() const { return traits_; }
  // The force on the second end, given how fast `span` changes.
  Vector Pull(const Vector& approach) const;
  // Adds their energy to the first entry of `total`.
  Statement AddEnergy(Array total) const;

 private:
  Graph& graph_;
  std::vector<Loop> loops_;
  Vector span_;
  LinkTraits traits_;
};

}  // namespace hooke
