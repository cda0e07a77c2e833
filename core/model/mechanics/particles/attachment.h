// A strand's start, and the motion of its held particles if a body carries them.
#pragma once

#include <optional>

#include "core/model/mechanics/bodies/bodies.h"
#include "core/model/mechanics/particles/particles.h"

namespace hooke {

class Attachment {
 public:
  // `bodies` may be null.
  Attachment(Tracer& tracer, Particles& particles, Strand& strand, Bodies* bodies);

  bool carried() const { return body_ != nullptr; }
  // Null unless it is carried.
  const BodyEntry* carrier() const { return body_; }

  // Stores the strand's starting positions and velocities to a state.
  Statement Initial(Array state) const;
  // Where particle j is, if it is held, at the end of a step whose length is the second clock
  // entry.
  Vector Target() const;

  // These need carried(). They add to the entries of the particles that the body carries: their
  // accelerations, given the body's, to the system's rates; or their velocities to those after a
  // kick.
  Statement AddAccelerations(Array rates) const;
  Statement AddVelocities(Array velocities) const;

 private:
  Statement AddToCarried(Array array, int64_t shift, const Vector& values) const;

  Tracer& tracer_;
  Particles& particles_;
  Strand& strand_;
  BodyEntry* body_ = nullptr;
  int64_t member_ = 0;
  Bodies* bodies_;
};

}  // namespace hooke
