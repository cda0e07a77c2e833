#include "core/model/mechanics/particles/attachment.h"

#include "core/base/text.h"
#include "core/expr/passes/derivative.h"
#include "core/model/language/tabulate.h"

namespace hooke {

Attachment::Attachment(Tracer& tracer, Particles& particles, Strand& strand, Bodies* bodies)
    : tracer_(tracer), particles_(particles), strand_(strand), bodies_(bodies) {
  const std::string& name = strand.message().attach();
  if (name.empty()) return;
  const Place place{strand.Field("attach")};
  if (bodies == nullptr) throw BadInput(place, "unknown body " + Quoted(name));
  std::tie(body_, member_) = bodies->Named(name, place);
}

Statement Attachment::Initial(Array state) const {
  Vector position = strand_.Place();
  Vector velocity(position.size());
  if (carried()) {
    Frame frame = body_->Given();
    for (Vec3<Expr>* vector :
         {&frame.position, &frame.velocity, &frame.orientation.v, &frame.spin}) {
      for (Expr& e : vector->entries) e = WithCounter(e, 0, member_);
    }
    frame.orientation.w = WithCounter(frame.orientation.w, 0, member_);
    velocity = frame.VelocityAt(position);
    position = frame.PointAt(position);
  }
  Statement statement{.loops = strand_.loops()};
  for (int axis = 0; axis < particles_.dimensions(); ++axis) {
    const Expr address = particles_.Address(strand_.Particle(), axis);
    statement.stores.push_back({state, address, position[axis]});
    statement.stores.push_back({state, address + tracer_.definition.positions, velocity[axis]});
  }
  if ((SourcesOf({statement}) & kFromState) != 0) {
    throw BadInput({strand_.Field("attach")},
                   "a body that carries a strand can follow `t` and parameters, but not a state");
  }
  return statement;
}

Vector Attachment::Target() const {
  const Expr particle = strand_.Particle();
  const Vector coasting =
      particles_.Position(particle) + Load(tracer_.clock, 1) * particles_.Velocity(particle);
  if (!carried()) return coasting;
  return Select(strand_.StartsHeld(),
                bodies_->FrameOf(*body_, member_).PointAt(strand_.HeldPlace()), coasting);
}

Statement Attachment::AddToCarried(Array array, int64_t shift, const Vector& values) const {
  const Expr held = strand_.StartsHeld() * particles_.Pinned(strand_.Particle());
  Statement statement{.loops = strand_.loops()};
  statement.loops[1].last = strand_.LastPin();
  for (int axis = 0; axis < particles_.dimensions(); ++axis) {
    statement.stores.push_back({array, particles_.Address(strand_.Particle(), axis) + shift,
                                Select(held, values[axis], 0), true});
  }
  return statement;
}

Statement Attachment::AddAccelerations(Array rates) const {
  Differentiator rate_of([&](const Node& load) -> Expr {
    if (load.array == tracer_.state) return Load(rates, load.args[0]);
    return load.array == tracer_.clock ? 1 : 0;
  });
  Vector values = bodies_->FrameOf(*body_, member_).VelocityAt(strand_.HeldPlace());
  for (Expr& value : values) value = rate_of(value);
  return AddToCarried(rates, tracer_.definition.positions, values);
}

Statement Attachment::AddVelocities(Array velocities) const {
  return AddToCarried(velocities, 0,
                      bodies_->FrameOf(*body_, member_).VelocityAt(strand_.HeldPlace()));
}

}  // namespace hooke
