#include "core/model/mechanics/bodies/body_dynamics.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/passes/reroll.h"
#include "core/model/mechanics/bodies/rotation.h"
#include "core/model/mechanics/space/surroundings.h"
#include "core/system/switches.h"

namespace hooke {
namespace {

bool InBodyFrame(const v1::Wrench& wrench, const std::string& field) {
  if (wrench.force().empty() && (wrench.torque().empty() || !wrench.at().empty())) {
    throw BadInput({field}, wrench.at().empty()
                                ? "this needs a `force` or a `torque`"
                                : "`at` is where a `force` acts, and there is none");
  }
  const std::string& frame = wrench.frame();
  if (frame.empty() || frame == "world" || frame == "body") return frame == "body";
  throw BadInput({field + ".frame"}, "`frame` is " + Quoted(frame) + " but must be world or body");
}

}  // namespace

BodyDynamics::BodyDynamics(Tracer& tracer, const v1::Scene& scene, std::shared_ptr<Bodies> bodies)
    : tracer_(tracer), scene_(scene), bodies_(std::move(bodies)) {
  bodies_->acceleration = [this](BodyEntry& entry) {
    return Acceleration(entry.member() + entry.first, LoadOn(entry).force, 1 / entry.Mass(),
                        {.loops = entry.Members().loops});
  };
}

int64_t BodyDynamics::Held() {
  if (!held_) held_ = tracer_.AddParameters(6 * bodies_->count(), {"bodies"}).offset;
  return *held_;
}

Vec3<Expr> BodyDynamics::HeldAt(Expr number, int first) {
  Vec3<Expr> held;
  for (int axis = 0; axis < 3 && HasObstacles(scene_); ++axis)
    held[axis] = hooke::Load(tracer_.parameters, number * 6 + (Held() + first + axis));
  return held;
}

const BodyDynamics::Load& BodyDynamics::LoadOn(BodyEntry& entry) {
  if (const auto found = loads_.find(&entry); found != loads_.end()) return found->second;
  if (entry.body().forces().empty()) return loads_[&entry];
  const Tracer::Working working(tracer_, &entry, entry.body().name() + ".ax",
                                {entry.Field("forces")});
  const Frame frame = bodies_->FrameOf(entry, entry.member());
  const Scope scope = WithHere(entry.Members(), frame.position);
  // Forces and torques are summed in the frame that they are given in, and turned once.
  std::array<Load, 2> sums;
  for (int k = 0; k < entry.body().forces_size(); ++k) {
    const v1::Wrench& wrench = entry.body().forces(k);
    const std::string field = entry.Field(absl::StrCat("forces[", k, "]"));
    const auto read = [&](const char* part, const Texts& texts) {
      return InSpace(ReadVector(tracer_, field + part, texts, 3, true, scope));
    };
    const bool in_body = InBodyFrame(wrench, field);
    const Vec3<Expr> force = read(".force", wrench.force());
    sums[in_body ? 1 : 0].force += force;
    sums[in_body ? 1 : 0].torque += read(".torque", wrench.torque());
    sums[1].torque += Cross(read(".at", wrench.at()), in_body ? force : frame.ToBody(force));
  }
  return loads_[&entry] = {sums[0].force + frame.orientation.Rotate(sums[1].force),
                           sums[1].torque + frame.ToBody(sums[0].torque)};
}

const BodyDynamics::Load& BodyDynamics::LoadOn(const BodyRun& run) {
  if (const auto found = loads_.find(&run); found != loads_.end()) return found->second;
  const Load load = {
      bodies_->GatherVector(run, [&](BodyEntry& entry) { return LoadOn(entry).force; }),
      bodies_->GatherVector(run, [&](BodyEntry& entry) { return LoadOn(entry).torque; })};
  return loads_[&run] = load;
}

const BodyDynamics::Masses& BodyDynamics::MassesOf(const BodyRun& run) {
  if (const auto found = masses_.find(&run); found != masses_.end()) return found->second;
  const Masses masses = {
      bodies_->Gather(run, [](BodyEntry& entry) { return entry.Mass(); }),
      bodies_->Gather(run, [](BodyEntry& entry) { return 1 / entry.Mass(); }),
      bodies_->GatherTensor(run, [](BodyEntry& entry) { return entry.Inertia(); }),
      bodies_->GatherTensor(run, [](BodyEntry& entry) { return Inverse(entry.Inertia()); })};
  return masses_[&run] = masses;
}

Vec3<Expr> BodyDynamics::Undamped(Expr number, Vec3<Expr> force, Expr inverse_mass,
                                  const Scope& scope) {
  if (springs) force += springs(number).force;
  return InSpace(GravityAt(tracer_, scene_.world(), 3, scope)) + inverse_mass * force +
         HeldAt(number, 0);
}

Vec3<Expr> BodyDynamics::Acceleration(Expr number, const Vec3<Expr>& force, Expr inverse_mass,
                                      Scope scope) {
  const Frame frame = bodies_->FrameAt(number);
  scope = WithHere(std::move(scope), frame.position);
  Vec3<Expr> acceleration = Undamped(number, force, inverse_mass, scope);
  const Drag drag(tracer_, scene_.world(), 3, scope);
  for (int axis = 0; axis < 3; ++axis)
    acceleration[axis] = drag.Acceleration(axis, frame.velocity[axis], acceleration[axis]);
  return acceleration;
}

std::vector<Statement> BodyDynamics::Rates(Array rates, bool turning) {
  std::vector<Statement> statements;
  for (const BodyRun& run : bodies_->runs()) {
    const Expr number = NumberIn(run);
    const Frame frame = bodies_->FrameAt(number);
    const Masses& masses = MassesOf(run);
    const Vec3<Expr> acceleration =
        Acceleration(number, LoadOn(run).force, masses.inverse_mass, {.loops = run.loops()});
    Vec3<Expr> torque = LoadOn(run).torque;
    if (springs) torque += springs(number).torque;
    if (turning) torque += Cross(masses.inertia * frame.spin, frame.spin);
    const Vec3<Expr> spin_rate = masses.inverse_inertia * torque + frame.ToBody(HeldAt(number, 3));
    const Quaternion<Expr> turn_rate =
        frame.orientation * Quaternion<Expr>{0, Expr(turning ? 0.5 : 0.0) * frame.spin};
    Statement& statement = statements.emplace_back(Statement{.loops = run.loops()});
    const auto store = [&](int quantity, Expr value) {
      statement.stores.push_back({rates, bodies_->Address(number, quantity), value});
    };
    for (int k = 0; k < 3; ++k) store(BodyLayout::kVelocity + k, acceleration[k]);
    for (int k = 0; k < 4; ++k) store(BodyLayout::kQuaternion + k, turn_rate[k]);
    for (int k = 0; k < 3; ++k) store(BodyLayout::kSpin + k, spin_rate[k]);
  }
  return statements;
}

std::vector<Statement> BodyDynamics::Kick(Array velocities) {
  std::vector<Statement> statements;
  for (const BodyRun& run : bodies_->runs()) {
    const Expr number = NumberIn(run);
    const Frame frame = bodies_->FrameAt(number);
    const Scope scope = WithHere({.loops = run.loops()}, frame.position);
    const Drag drag(tracer_, scene_.world(), 3, scope);
    if (!drag.acts()) return {};
    const Vec3<Expr> undamped =
        Undamped(number, LoadOn(run).force, MassesOf(run).inverse_mass, scope);
    Statement& statement = statements.emplace_back(Statement{.loops = run.loops()});
    for (int k = 0; k < 3; ++k) {
      statement.stores.push_back(
          {velocities, bodies_->Address(number, k),
           drag.Kicked(k, frame.velocity[k], undamped[k], hooke::Load(tracer_.clock, 1))});
    }
  }
  return statements;
}

Function BodyDynamics::Moving(bool spins, const std::function<Frame(const BodyRun&, Frame)>& move) {
  const int64_t count = bodies_->count();
  const int quantities = spins ? 7 : 4;
  const Array result = tracer_.graph().NewArray(quantities * count);
  std::vector<Statement> statements;
  for (const BodyRun& run : bodies_->runs()) {
    const Frame moved = move(run, bodies_->FrameAt(NumberIn(run)));
    Statement& statement = statements.emplace_back(Statement{.loops = run.loops()});
    for (int k = 0; k < quantities; ++k) {
      statement.stores.push_back(
          {result, NumberIn(run) + k * count, k < 4 ? moved.orientation[k] : moved.spin[k - 4]});
    }
  }
  return tracer_.Assemble(result, statements);
}

Rotations BodyDynamics::TraceRotations() {
  const auto unit = [](const BodyRun& /*run*/, const Frame& frame) {
    return Frame{.orientation = Normalized(frame.orientation)};
  };
  const auto turn = [](const BodyRun& /*run*/, const Frame& frame) {
    return Frame{.orientation = frame.orientation * TurnBy(frame.spin)};
  };
  const auto coast = [&](const BodyRun& run, const Frame& frame) {
    const Masses& masses = MassesOf(run);
    return Coasted(frame, masses.inertia, masses.inverse_inertia, hooke::Load(tracer_.clock, 1));
  };
  return {.first = static_cast<int64_t>(bodies_->Address(0, BodyLayout::kQuaternion).value()),
          .count = bodies_->count(),
          .unit = Moving(false, unit),
          .turn = Moving(false, turn),
          .coast = Moving(true, coast)};
}

Expr BodyDynamics::Total(const std::function<Expr(const BodyRun&, const Frame&)>& term) {
  return tracer_.Total([&](Array total) {
    std::vector<Statement> statements;
    for (const BodyRun& run : bodies_->runs()) {
      statements.push_back(
          {run.loops(), {{total, 0, term(run, bodies_->FrameAt(NumberIn(run))), true}}});
    }
    return statements;
  });
}

Expr BodyDynamics::KineticEnergy() {
  return Total([&](const BodyRun& run, const Frame& frame) {
    const Masses& masses = MassesOf(run);
    return 0.5 * (masses.mass * Dot(frame.velocity, frame.velocity) +
                  Dot(frame.spin, masses.inertia * frame.spin));
  });
}

Expr BodyDynamics::GravitationalEnergy() {
  return Total([&](const BodyRun& run, const Frame& frame) {
    const Scope scope = WithHere({.loops = run.loops()}, frame.position);
    return -MassesOf(run).mass *
           Dot(InSpace(GravityAt(tracer_, scene_.world(), 3, scope)), frame.position);
  });
}

Expr BodyDynamics::AngularMomentum(int axis) {
  return Total([&](const BodyRun& run, const Frame& frame) {
    const Masses& masses = MassesOf(run);
    return (masses.mass * Cross(frame.position, frame.velocity) +
            frame.orientation.Rotate(masses.inertia * frame.spin))[axis];
  });
}

void BodyDynamics::AddRequirements() {
  Definition& system = tracer_.definition;
  const int64_t known = ResultSize(system.conditions);
  ArrayInfo* broken = tracer_.graph().NewArray(0);
  std::vector<Statement> statements;
  std::vector<Store> singles;
  const auto require = [&](const BodyEntry& entry, const std::vector<Expr>& positive,
                           const std::string& what, const std::string& rule) {
    Expr any = 0;
    for (const Expr value : positive) {
      if (value.sources() == 0) continue;
      any += Marked(SwitchKind::kStep, LessEqual(value, 0), -value, tracer_.Label(what));
    }
    if (any.is_constant()) return;
    system.requirements.push_back({known + broken->size, entry.Names(), what, rule});
    const Store store{broken, entry.member() + broken->size, any};
    entry.repeated() ? statements.push_back({entry.Members().loops, {store}})
                     : singles.push_back(store);
    broken->size += entry.count();
  };
  for (const BodyRun& run : bodies_->runs()) {
    for (BodyEntry* entry : run.entries) {
      require(*entry, {entry->Mass()}, "the mass", "positive");
      if (!entry->body().inertia().empty())
        require(*entry, Pivots(entry->Inertia()), "the inertia", "positive definite");
    }
  }
  if (broken->size == 0) return;
  for (Statement& statement : Rerolled(singles)) statements.push_back(std::move(statement));
  // The statements are joined as they are, so that switches which both read stay one.
  const Array all = tracer_.graph().NewArray(known + broken->size);
  Function joined = system.conditions;
  const Array own = std::exchange(joined.arguments[kResult], all);
  Builder copies(tracer_.graph());
  copies.Argument(all);
  copies.Copy(View(all).Part(0, known), own);
  copies.Copy(View(all).Part(known, broken->size), broken);
  for (const Function& part : {tracer_.Assemble(broken, statements), copies.Finish()})
    joined.body.insert(joined.body.end(), part.body.begin(), part.body.end());
  system.conditions = std::move(joined);
}

}  // namespace hooke
