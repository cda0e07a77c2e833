#include "core/strands/contact.h"

#include "core/expr/passes/derivative.h"

namespace hooke::strands {
namespace {

// The fields of one obstacle in Slot::kContacts. Forces are those on the obstacle's surface.
struct Field {
  enum : uint8_t {
    kNormalForce,  // The estimate of the normal force.
    kLimit,        // Of friction.
    kFriction,     // The estimate of friction.
    // The plane of slipping and the surface's own move, which only an update changes.
    kNormal = kFriction + 3,
    kCarry = kNormal + 3,
    // The modes: what friction would be without its limit, its share of that limit as the last
    // iteration foresaw it, and whether the node presses.
    kPull = kCarry + 3,
    kShare = kPull + 3,
    kPressed = kShare + 3,
    kCount,
  };
};
static_assert(int{Field::kCount} == Tables::kContactFields);

// The fields of a contact whose mode is frozen, for the derivative of a solved step.
struct FrozenMode {
  enum : uint8_t { kPressed, kStuck, kNormalForce, kGap, kFriction, kSlip = kFriction + 3 };
};

constexpr double kTiny = 1e-150;
// In a solved step, as shares of the node's place and move: the widest gap that is a touch, and the
// longest slip that is none.
constexpr double kTouchShare = 1e-7;
// A frozen contact is this much stiffer than the node's inertia, and than its strand.
constexpr double kFrozenOverInertia = 1e8;
constexpr double kFrozenOverStrand = 1e4;

Vector Limited(const Vector& vector, Expr limit) {
  return Min(limit / Max(Norm(vector), kTiny), 1) * vector;
}

// A node against an obstacle.
class NodeContact {
 public:
  NodeContact(const Tables& tables, int obstacle, Vector moved)
      : shift(std::move(moved)),
        free(tables.given(Given::kFree)),
        penalty(tables.control(Control::kPenalty) * tables.given(Given::kWeight)),
        tables_(tables),
        first_(obstacle * Field::kCount),
        traits_(tables.inputs.obstacles[obstacle]),
        place_(tables.Get(Slot::kGiven, Given::kStart, tables.node) + shift) {
    place_.resize(3);
    place_.push_back(tables.given(Given::kRadius));
    for (int k = 0; k < 4; ++k) ball_.push_back(Load(tables.inputs.ball, k));
    const SurfaceTraits there = Substituted(traits_, ball_, place_);
    gap = there.gap;
    friction = there.friction;
    restitution = there.restitution;
    normal.assign(there.normal.begin(), there.normal.begin() + tables.axes);
    velocity.assign(there.velocity.begin(), there.velocity.begin() + tables.axes);
    carry = tables.inputs.step_length() * velocity;
  }
  NodeContact(const Tables& tables, int obstacle, int slot)
      : NodeContact(tables, obstacle, tables.Get(slot, 0, tables.node)) {}

  Expr Kept(int field) const { return tables_[Slot::kContacts](first_ + field, tables_.node); }
  Vector KeptVector(int field) const {
    return tables_.Get(Slot::kContacts, first_ + field, tables_.node);
  }
  void Keep(Statement& statement, int field, const Vector& values) const {
    tables_[Slot::kContacts].Put(statement, first_ + field, tables_.node, values);
  }

  bool Rough() const { return !friction.Is(0.0); }
  // The normal force, but negative where the node is clear.
  Expr Demand() const { return free * (Kept(Field::kNormalForce) - penalty * gap); }
  Expr Push() const { return Max(Demand(), 0); }
  Vector Pull() const {
    return KeptVector(Field::kFriction) +
           penalty * Across(shift - KeptVector(Field::kCarry), KeptVector(Field::kNormal));
  }
  // The derivative of the normal along an axis.
  Vector Curvature(int axis) const {
    SurfaceTraits slopes;
    for (int k = 0; k < 3; ++k) slopes.normal[k] = Derivative(traits_.normal[k], ball_[axis]);
    slopes = Substituted(slopes, ball_, place_);
    return {slopes.normal.begin(), slopes.normal.end()};
  }

  // Replaces the outcome's velocity where the node `pressed`. The solve stopped it at the surface;
  // this gives it Newton's rebound in place of what is left of its approach.
  void Rebound(Statement& statement, Expr pressed) const {
    const Expr i = tables_.node;
    const Vector before = tables_.Get(Slot::kGiven, Given::kVelocity, i) - velocity;
    const Vector after = tables_.Get(Slot::kOutcome, Outcome::kVelocity, i);
    const Expr wanted = restitution * Max(-Dot(before, normal), 0);
    const Expr kick = Select(pressed, Max(wanted - Dot(after - velocity, normal), 0), 0);
    Vector result = after + kick * normal;
    if (Rough()) result = result - Limited(Across(after - velocity, normal), friction * kick);
    tables_[Slot::kOutcome].Put(statement, Outcome::kVelocity, i, result);
  }

  Vector shift;
  Expr free, penalty;
  Expr gap, friction, restitution;
  Vector normal, velocity;
  Vector carry;  // How far the surface moves in the step.

 private:
  const Tables& tables_;
  int first_;
  SurfaceTraits traits_;
  Vector ball_, place_;
};

// The stores that give friction a new estimate and limit, where `wanted`.
void UpdateFriction(Statement& statement, const NodeContact& at, const Vector& pull, Expr limit,
                    Expr wanted) {
  const Vector grip = Limited(Across(pull, at.normal), limit);
  const auto keep = [&](int field, const Vector& values) {
    at.Keep(statement, field, Select(wanted, values, at.KeptVector(field)));
  };
  at.Keep(statement, Field::kLimit, {Select(wanted, limit, at.Kept(Field::kLimit))});
  keep(Field::kFriction, grip);
  keep(Field::kNormal, at.normal);
  keep(Field::kCarry, at.carry);
  keep(Field::kPull, Vector(grip.size()));
}

Vector ModesAt(const View& modes, const Tables& tables, int field, int count) {
  Vector values(count);
  for (int k = 0; k < count; ++k) values[k] = modes[tables.node * kFrozenFields + (field + k)];
  return values;
}

}  // namespace

Statements TraceWarmStart(const Tables& tables, int obstacle) {
  const NodeContact at(tables, obstacle, NodeContact(tables, obstacle, Vector(tables.axes)).carry);
  const Vector force = tables.Get(Slot::kGiven, Given::kContactForce, tables.node);
  const Expr push = Select(Less(at.gap, tables.control(Control::kContactMargin)),
                           at.free * Max(Dot(force, at.normal), 0), 0);
  Statement statement = tables.EachNode();
  at.Keep(statement, Field::kNormalForce, {push});
  at.Keep(statement, Field::kPressed, {0});
  if (at.Rough()) UpdateFriction(statement, at, -1 * force, at.friction * push, 1);
  Statement survey = tables.EachNode();
  survey.carried = true;
  survey.stores = {tables.Largest(Report::kDepth, at.Kept(Field::kNormalForce))};
  return {statement, tables.Cleared({Report::kDepth}), survey};
}

Statements TraceDepth(const Tables& tables, int obstacle) {
  const NodeContact at(tables, obstacle, Slot::kTrialShift);
  Statement statement = tables.EachNode();
  statement.carried = true;
  statement.stores = {tables.Largest(Report::kDepth, -(at.free * at.gap))};
  return {tables.Cleared({Report::kDepth}), statement};
}

Statements TraceContactEnergy(const Tables& tables, int obstacle) {
  const NodeContact at(tables, obstacle, Slot::kTrialShift);
  const Expr i = tables.node;
  const Expr push = at.Push();
  const Expr give = 1 / at.penalty;
  Expr energy = 0.5 * (push * push);
  Expr violation = Abs(push - at.Kept(Field::kNormalForce));
  Expr surprise = at.Kept(Field::kPressed) * (push - at.Demand());
  if (at.Rough()) {
    const Vector pull = at.Pull();
    const Expr size = Norm(pull);
    const Expr limit = at.Kept(Field::kLimit);
    const Expr held = Min(size, limit);
    energy += held * (size - 0.5 * held);
    violation = Max(violation, Norm(Limited(pull, limit) - at.KeptVector(Field::kFriction)));
    const Vector last = at.KeptVector(Field::kPull);
    surprise = Max(surprise, Select(Less(Dot(last, last), limit * limit), size - held, 0));
  }
  Statement each = tables.EachNode();
  tables[Slot::kEnergies].Add(each, 0, i, {give * energy});
  const Table& scratch = tables[Slot::kOutcome];
  scratch.Put(each, 0, i,
              {push + at.Kept(Field::kNormalForce), give * violation,
               (give * tables.control(Control::kPenalty)) * surprise});
  Statement survey = tables.EachNode();
  survey.carried = true;
  survey.stores = {tables.Largest(Report::kPressure, scratch(0, i)),
                   tables.Largest(Report::kViolation, scratch(1, i)),
                   tables.Largest(Report::kSurprise, scratch(2, i))};
  return {each, survey};
}

// The share is the dual variable of Chan, Golub and Mulet (1999), SIAM J. Sci. Comput. 20(6).
// Without it, Newton's method jumps from slipping one way to the other, and never sticks.
Statements TraceContactModes(const Tables& tables, int obstacle) {
  const NodeContact at(tables, obstacle, Slot::kShift);
  Statement statement = tables.EachNode();
  at.Keep(statement, Field::kPressed, {Less(0, at.Demand())});
  if (!at.Rough()) return {statement};
  const Vector pull = at.Pull();
  const Vector last = at.KeptVector(Field::kPull);
  const Expr limit = Max(at.Kept(Field::kLimit), kTiny);
  const Expr last_size = Norm(last);
  const Expr inverse = 1 / Max(last_size, limit);
  const Expr growth = Select(Less(limit, last_size), inverse * Dot(last, pull - last), 0);
  const Vector foreseen = inverse * (pull - growth * at.KeptVector(Field::kShare));
  at.Keep(statement, Field::kShare, Limited(foreseen, 1));
  at.Keep(statement, Field::kPull, pull);
  return {statement};
}

Statements TraceContactForces(const Tables& tables, int obstacle, bool exact) {
  const NodeContact at(tables, obstacle, Slot::kShift);
  const Expr push = at.Push();
  const Expr bowing = exact ? (1 - tables.control(Control::kDefinite)) * push : 0;
  const Expr stiffness = Select(Less(0, push), at.penalty, 0);
  Vector gradient = -push * at.normal;
  Vector block;
  for (int row = 0; row < tables.axes; ++row) {
    const Vector curvature = at.Curvature(row);
    for (int column = 0; column <= row; ++column)
      block.push_back((stiffness * at.normal[row]) * at.normal[column] -
                      bowing * curvature[column]);
  }
  if (at.Rough()) {
    const Vector pull = at.KeptVector(Field::kPull);
    const Vector share = at.KeptVector(Field::kShare);
    const Vector normal = at.KeptVector(Field::kNormal);
    const Expr limit = at.Kept(Field::kLimit);
    const Expr size = Max(Norm(pull), kTiny);
    const Expr scale = Min(limit / size, 1);
    const Vector slipping = Select(Less(limit, size), 0.5 / size, 0) * pull;
    gradient = gradient + scale * pull;
    for (int row = 0; row < tables.axes; ++row) {
      for (int column = 0; column <= row; ++column) {
        const Expr plane = (row == column ? 1 : 0) - normal[row] * normal[column];
        block[InTriangle(row, column)] +=
            (scale * at.penalty) *
            (plane - (share[row] * slipping[column] + share[column] * slipping[row]));
      }
    }
  }
  Statement statement = tables.EachNode();
  tables[Slot::kGradient].Add(statement, 0, tables.node, gradient);
  tables[Slot::kLocal].Add(statement, 0, tables.node, block);
  return {statement};
}

Statements TraceContactUpdate(const Tables& tables, int obstacle) {
  const NodeContact at(tables, obstacle, Slot::kShift);
  const Expr updating = tables.control(Control::kUpdating);
  Statement statement = tables.EachNode();
  at.Keep(statement, Field::kNormalForce,
          {Select(updating, at.Push(), at.Kept(Field::kNormalForce))});
  if (at.Rough()) {
    UpdateFriction(statement, at,
                   at.KeptVector(Field::kFriction) + at.penalty * (at.shift - at.carry),
                   Select(tables.control(Control::kRefitting), at.friction * at.Push(),
                          at.Kept(Field::kLimit)),
                   updating);
  }
  return {statement};
}

Statements TraceContactOutcome(const Tables& tables, int obstacle) {
  const NodeContact at(tables, obstacle, Slot::kShift);
  const Table& outcome = tables[Slot::kOutcome];
  Statement statement = tables.EachNode();
  Vector force = at.Push() * at.normal;
  if (at.Rough()) force = force - Limited(at.Pull(), at.Kept(Field::kLimit));
  outcome.Add(statement, Outcome::kContactForce, tables.node, force);
  // This closes the gap that the solve's tolerance leaves, either way.
  const Expr pressed = Less(0, at.Push());
  outcome.Add(statement, Outcome::kPosition, tables.node, Select(pressed, -at.gap, 0) * at.normal);
  at.Rebound(statement, pressed);
  return {statement};
}

Statement TraceFrozenModes(const Tables& tables, int obstacle, const View& modes) {
  const NodeContact at(tables, obstacle, Slot::kShift);
  const Vector force = tables.Get(Slot::kGiven, Given::kContactForce, tables.node);
  const Expr close = kTouchShare * (Norm(tables.Get(Slot::kGiven, Given::kStart, tables.node)) +
                                    Norm(at.shift) + Norm(force) / tables.given(Given::kWeight));
  const Expr push = Dot(force, at.normal);
  Vector slip = Across(at.shift - at.carry, at.normal);
  Vector grip = Across(-1 * force, at.normal);
  Vector values = {at.free * Less(at.gap, close) * Less(0, push),
                   Less(0, at.friction) * Less(Norm(slip), close), push, at.gap};
  for (Vector* vector : {&grip, &slip}) {
    vector->resize(3);
    values.insert(values.end(), vector->begin(), vector->end());
  }
  Statement statement = tables.EachNode();
  for (int field = 0; field < kFrozenFields; ++field) {
    statement.stores.push_back(
        {modes.array, modes.Address(tables.node * kFrozenFields + field), values[field]});
  }
  return statement;
}

Statement TraceFrozenForces(const Tables& tables, int obstacle, const View& modes) {
  const NodeContact at(tables, obstacle, Slot::kShift);
  const Vector mode = ModesAt(modes, tables, 0, FrozenMode::kFriction);
  const Expr rest = tables.given(Given::kRest);
  const Expr penalty = kFrozenOverInertia * tables.given(Given::kWeight) +
                       kFrozenOverStrand * (tables.given(Given::kStretch) +
                                            tables.given(Given::kBend) / (rest * rest));
  const Expr push = mode[FrozenMode::kNormalForce] - penalty * (at.gap - mode[FrozenMode::kGap]);
  Vector gradient = -push * at.normal;
  if (at.Rough()) {
    const Vector slip = Across(at.shift - at.carry, at.normal);
    const Vector stuck = ModesAt(modes, tables, FrozenMode::kFriction, tables.axes) +
                         penalty * (slip - ModesAt(modes, tables, FrozenMode::kSlip, tables.axes));
    gradient = gradient + Select(mode[FrozenMode::kStuck], stuck,
                                 (at.friction * push / Max(Norm(slip), kTiny)) * slip);
  }
  Statement statement = tables.EachNode();
  tables[Slot::kGradient].Add(statement, 0, tables.node,
                              Select(mode[FrozenMode::kPressed], gradient, Vector(tables.axes)));
  return statement;
}

Statement TraceFrozenOutcome(const Tables& tables, int obstacle, const View& modes) {
  Statement statement = tables.EachNode();
  NodeContact(tables, obstacle, Slot::kShift)
      .Rebound(statement, ModesAt(modes, tables, FrozenMode::kPressed, 1)[0]);
  return statement;
}

}  // namespace hooke::strands
