// What a solver needs to know about the bodies and the obstacles of a model.
//
// With sensitivities, every place and count in the state is that many times larger, unless it is
// said to be plain.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/expr/ir/program.h"
#include "core/system/layout.h"

namespace hooke {

// Where each quantity begins among a body's states. Its position comes first.
struct BodyLayout {
  static constexpr int kVelocity = 3;
  static constexpr int kQuaternion = 6;
  static constexpr int kSpin = 10;
  static constexpr int kEntries = 13;
};

// The quaternions and spins of bodies: four runs of `count` states from `first` on, and then three.
struct Rotations {
  static constexpr int64_t kStatesEach = 7;

  int64_t first = 0;
  int64_t count = 0;
  Function unit;   // The quaternions at length 1.
  Function turn;   // The quaternions after a unit of time at a steady spin.
  Function coast;  // Both after the second clock entry's time with no torque.
  Function kicks;  // The system's rates, less those of `coast`.
};

// Something that must stay true of each of a group's members, or the run fails.
struct Requirement {
  int64_t first = 0;  // In Definition::conditions, which is nonzero where it is broken.
  Group names;
  std::string what, rule;  // Such as "the mass" and "positive".
};

// Particles and bodies that obstacles hold back. Each is a contact body, and each point of it that
// may touch one obstacle is a pair. All places and counts here are plain.
//
// Between steps a contact body keeps the acceleration that contact gave it during the last one. The
// rates include this held acceleration, so a method sees no jump while something rests, slides or
// rolls.
struct Contact {
  // What `geometry` gives for each pair, with vectors in the world's frame.
  enum PairEntry : uint8_t {
    kGap = 0,
    kNormal = 1,
    kSurfaceVelocity = 4,
    kArm = 7,  // From the contact body's centre to the point that touches.
    kFriction = 10,
    kRestitution = 11,
    kPairEntries = 12
  };
  // And after all of those for each contact body: its inverse mass, and its inverse inertia in its
  // own frame, as a Symmetric3.
  static constexpr int64_t kBodyEntries = 7;

  // BodyKind of one kind. The pairs of each are consecutive.
  struct BodyKind {
    int64_t count = 0;
    int64_t first_member = 0;
    int64_t first_pair = 0;
    std::vector<int> obstacles;  // Of each of a contact body's pairs.
    int dimensions = 3;
    // Coordinate a of member m is the state at position + m*member_stride + a*axis_stride.
    int64_t position = 0;
    int64_t member_stride = 1;
    int64_t axis_stride = 1;
    std::optional<int64_t> first_body;  // Their numbers among the rotations, if they are bodies.
    // The held accelerations in the parameters: a particle's, or a body's and then its angular one.
    int64_t held = 0;
  };

  std::vector<BodyKind> kinds;
  std::vector<std::string> obstacles;  // Their names.
  int64_t pairs = 0;
  Function geometry;
  Function gaps;  // Of the pairs alone. It is plain.
};

// How many steps are taken within each `dt`, and the bodies that do not take them.
struct Substeps {
  int64_t count = 1;
  // The rest is set only if some body takes the scene's step whole.
  std::vector<bool> slow;  // For each plain state.
  // The rates and the kicks of each side, with zeros for the other.
  std::optional<Function> fast_rates, slow_rates, fast_kicks, slow_kicks;
  bool slow_reads_fast = false;
};

// A scene that nothing feeds with energy.
struct EnergyWatch {
  Function values;  // The whole energy, and the kinetic part. It is plain.
  bool may_lose = false;
};

}  // namespace hooke
