// A system's particles, as their own implicit solver needs to know them.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/expr/ir/program.h"
#include "core/expr/ir/vector.h"

namespace hooke {

// What joins a particle of a strand to the next ones. Past the strand's end its stiffnesses are 0.
struct Rod {
  Expr stretch;   // Of the next segment, as a force per length.
  Expr rest = 1;  // Its length.
  Expr bend;      // Of the joint after it, as a torque per angle.
  Expr damping;   // A time.
  // Of half the joint's angle at rest. The sine has a sign only in two dimensions.
  Expr turn_cos = 1, turn_sin;
  // Of the angle between this joint's plane and the next one's at rest, scaled by SetRestShape.
  Expr twist_cos, twist_sin;
};

// Besides its rod and springs, a particle that starts a step at x0 feels
// force - damper*v - spring*(x - x0).
struct PointTraits {
  std::vector<Expr*> Members() {
    return {&mass,         &free,          &radius,        &damper,      &spring,
            &rod.stretch,  &rod.rest,      &rod.bend,      &rod.damping, &rod.turn_cos,
            &rod.turn_sin, &rod.twist_cos, &rod.twist_sin, &force.at(0), &force.at(1),
            &force.at(2),  &target.at(0),  &target.at(1),  &target.at(2)};
  }

  Expr mass, free, radius, damper, spring;
  Rod rod;
  std::array<Expr, 3> force;
  std::array<Expr, 3> target;  // Where it is held, unless it is free.
};

// A spring spans from its second end to its first. Ends that are no particles make up `offset`.
struct LinkTraits {
  std::vector<Expr*> Members() {
    return {
        &stiffness,    &rest,         &damping,           &softening,         &offset.at(0),
        &offset.at(1), &offset.at(2), &offset_rate.at(0), &offset_rate.at(1), &offset_rate.at(2)};
  }

  Expr stiffness, rest, damping, softening;
  std::array<Expr, 3> offset, offset_rate;
};

// How a ball stands against an obstacle.
struct SurfaceTraits {
  std::vector<Expr*> Members() {
    return {&gap,          &friction,       &restitution,    &normal.at(0),  &normal.at(1),
            &normal.at(2), &velocity.at(0), &velocity.at(1), &velocity.at(2)};
  }

  Expr gap, friction, restitution;
  std::array<Expr, 3> normal, velocity;
};

// One store to `result` for each of the traits, and back.
template <typename Traits>
std::vector<Store> StoresOf(Traits traits, Array result) {
  std::vector<Store> stores;
  for (const Expr* member : traits.Members())
    stores.push_back({result, std::ssize(stores), *member});
  return stores;
}
template <typename Traits>
Traits TraitsIn(const Statement& statement) {
  Traits traits;
  auto store = statement.stores.begin();
  for (Expr* member : traits.Members()) *member = (store++)->value;
  return traits;
}

// Chains of one length whose particles have consecutive numbers. A lone particle is a chain of 1.
struct ChainSet {
  int64_t first = 0;
  int64_t count = 0;
  int64_t length = 1;
  bool bends = false;
  bool curled = false;
  bool damped = false;
};

enum class LinearMethod : uint8_t { kDirect, kCg, kPcg };
inline constexpr std::array<const char*, 3> kLinearMethodNames = {"direct", "cg", "pcg"};

struct SolverOptions {
  LinearMethod method = LinearMethod::kDirect;
  double tolerance = 1e-6;
  int64_t iterations = 100'000;
  int threads = 0;  // 0 for one on each processor.
  bool in_lanes = true;
};

// The particles at the ends of a spring; -1 for an end that is none.
using LinkEnds = std::array<int32_t, 2>;

// Springs, with their traits as expressions of the counter at level 0.
struct Links {
  std::vector<LinkEnds> ends;
  LinkTraits traits;
};

struct PointModel {
  // Where a coordinate of a particle's position is in the state.
  Expr Address(Expr particle, int axis) const {
    return particle * dimensions + (first_position + axis);
  }
  int64_t coordinates() const { return count * dimensions; }

  int dimensions = 0;
  int64_t first_position = 0;
  int64_t count = 0;
  std::vector<ChainSet> sets;
  std::vector<LinkEnds> links;
  int obstacles = 0;
  SolverOptions solver;

  // A function that is read, not run. The statements that store to its result hold, in order:
  // - the PointTraits of each set, in a loop over its chains and one over their particles;
  // - the LinkTraits, in a loop over the links, if there are any;
  // - the SurfaceTraits of each obstacle, for the ball whose centre and radius are the first four
  //   entries of the result.
  Function traits;
};

}  // namespace hooke
