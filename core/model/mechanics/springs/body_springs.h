// The springs that have an end on a body.
#pragma once

#include <optional>
#include <vector>

#include "core/model/mechanics/bodies/body_dynamics.h"
#include "core/model/mechanics/particles/particles.h"
#include "core/model/mechanics/springs/spring_law.h"

namespace hooke {

class BodySprings {
 public:
  // Whether a spring is one of them. Fails if it does not have two ends.
  static bool Claims(const Tracer& tracer, const v1::Scene& scene, int spring);

  // See SpringLaw. `particles` may be null.
  BodySprings(Tracer& tracer, const v1::Scene& scene, const std::vector<int>& chosen,
              Bodies& bodies, const Particles* particles);

  // What they do to the body with this number.
  BodyDynamics::Load LoadOn(Expr number) const;
  // Adds their forces to an array with a vector for each particle.
  std::vector<Statement> AddForces(Array forces) const;
  Statement AddEnergy(Array total) const { return law_->AddEnergy(total); }
  Links links() const;

 private:
  struct End {
    Frame frame;  // Of the body, or with no turn, of the particle.
    Vec3<Expr> at;
    std::optional<int64_t> body, particle;  // Neither for a driven body.
  };

  End ReadEnd(const v1::Scene& scene, int spring, int side, Bodies& bodies,
              const Particles* particles);
  // On the end of a spring, given by twice its position among these plus the side.
  Vec3<Expr> ForceOn(size_t end) const;

  Tracer& tracer_;
  std::vector<End> ends_;
  std::optional<SpringLaw> law_;
  Array pulls_ = nullptr;
  Array loads_ = nullptr;
};

}  // namespace hooke
