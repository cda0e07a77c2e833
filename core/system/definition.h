// What a solver needs to know about a model, as functions of the graph.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/expr/ir/program.h"
#include "core/jit/compilation_unit.h"
#include "core/system/layout.h"
#include "core/system/mechanics.h"
#include "core/system/points.h"

namespace hooke {

// What the arrays of a model hold, as Sources.
inline constexpr Sources kFromTime = 1;
inline constexpr Sources kFromState = 2;
inline constexpr Sources kFromParameter = 4;
inline constexpr Sources kFromMotion = kFromTime | kFromState | kComputed;

// Every function of a system takes these arguments.
enum Argument : uint8_t {
  kClock,       // Two entries: the time, and one more that some functions name.
  kState,       // The continuous states.
  kParameters,  // Parameters and discrete states.
  kModes,       // Which side of each switch to take. See switches.h.
  kResult,
};

// The entries of Definition::settings. One that the scene leaves out is NaN.
enum Setting : uint8_t { kStart, kUntil, kEvery, kRtol, kAtol, kMaxDt, kSettingCount };

struct EventRule {
  enum class Trigger : uint8_t { kWhen, kAt, kEvery };
  struct Instant {
    double time = 0;
    int64_t row = 0;  // The action's second clock entry.
  };

  std::string label;
  Trigger trigger = Trigger::kWhen;
  // kWhen: its entry of Definition::conditions. kEvery: where `from`, `every` and `count` are in
  // Definition::schedule. kAt: where its `entries` times that read parameters are in that.
  int64_t entry = 0;
  int64_t entries = 0;
  std::vector<Instant> instants;  // kAt: the times that are constant, in increasing order.
  Function action;                // The new value of each target.
  std::vector<Cell> targets;
  bool stop = false;
  // Whether nothing that it sets reaches the motion. It then fires without ending a step.
  bool only_looks = false;
};

enum class SwitchKind : uint8_t {
  kStep,     // A truth that changes with the sign of its surface.
  kSign,     // That sign itself.
  kKink,     // A truth that chooses between two values which meet on the surface.
  kFloor,    // The floor of its surface.
  kSegment,  // How many of a table's knots its surface has passed.
  kPole,     // A divisor. It has no mode, but no step may jump over its zero.
  kWrap,     // An angle, which jumps by a whole turn where its surface changes sign.
};

inline bool Jumps(SwitchKind kind) {
  return kind != SwitchKind::kKink && kind != SwitchKind::kPole;
}

// Switches that come from one place in a model.
struct SwitchBlock {
  SwitchKind kind = SwitchKind::kSign;  // Never kStep, which shares a kSign.
  int64_t first = 0;
  int64_t count = 0;
  Array knots = nullptr;
  int label = 0;
  bool reads_state = false;
  bool in_rates = false;
  bool in_condition = false;
  bool only_observed = false;      // Whether only the conditions of events that only look read it.
  bool gives_impulse = false;      // Whether velocities may jump at it, even if it is a kink.
  bool holds_on_boundary = false;  // Whether a condition compares it with `<=` or `>=`.
};

// Where one of these jumps, the equations of a Lagrangian do not hold.
struct LagrangianTerms {
  Function value;
  Function momenta;  // Its derivative by each velocity.
};

// A new function also needs its line in functions.cc.
struct Definition {
  bool IsHandle(int64_t parameter) const {
    return parameter >= first_handle && parameter < first_handle + handles;
  }

  std::shared_ptr<Graph> graph;
  Engine engine = Engine::kAuto;
  bool single_precision = false;

  // The state is `positions` positions, as many velocities, and then the rest.
  int64_t states = 0;
  int64_t positions = 0;
  int64_t integrals = 0;           // The last states, which only a cost reads.
  std::vector<double> parameters;  // At the start.
  int64_t handles = 0;             // How many of them are those of Layout::handles.
  int64_t first_handle = 0;
  std::shared_ptr<const Layout> layout;

  Function rates;    // The derivative of the state.
  Function initial;  // The state at the start.
  // Updates, in place, the parameters that are computed from others. It has no result.
  Function dependent_parameters;
  Function set_up;  // The same, for those that are computed once, at the start.
  Function settings;
  Function outputs;
  Function conserved;
  std::vector<std::string> conserved_labels;
  std::optional<Function> step_size;
  bool step_size_reads_state = false;
  std::optional<Function> cost;
  // Values whose highest so far a run keeps in the parameters at `maximum_slots`.
  std::optional<Function> running_maxima;
  std::vector<int64_t> maximum_slots;
  // Closed forms of the states `exact_states`.
  Function exact;
  std::vector<int64_t> exact_states;

  // Of a Lagrangian model: dL/dv for each position, then dL/dq.
  std::optional<Function> momenta;
  std::optional<LagrangianTerms> lagrangian;
  // The velocities after a kick that lasts the second clock entry, with drag integrated exactly.
  std::optional<Function> kick;
  std::optional<PointModel> points;
  std::optional<Rotations> rotations;
  std::optional<Contact> contact;
  Substeps substeps;
  std::optional<EnergyWatch> energy;

  // See adaptive_rewrites.h.
  bool compensates_time = false;
  std::optional<Function> smoothed_norms;
  int64_t first_smoothing_width = 0;

  std::vector<EventRule> events;
  Function conditions;  // Nonzero where a `when` holds.
  std::vector<Requirement> requirements;
  Function schedule;
  bool resumes = false;  // Whether the events that are due at the start have fired already.

  std::vector<std::string> switch_labels;
  // By label, of the divisors that may vanish to an order above 1.
  std::map<int, double> pole_orders;
  // The rest is filled in by the transformations in this folder.
  std::vector<SwitchBlock> switch_blocks;
  int64_t switches = 0;
  Function surfaces;  // The value that decides each switch.
  Function watch;     // The same, but with the mode itself for a switch that is slid along.
  Function frozen_outputs;

  // With sensitivities, each state is followed by its derivative along each direction.
  int64_t directions = 0;
  Function surface_tangents;
};

inline int64_t ResultSize(const Function& function) { return function.arguments[kResult]->size; }

// A function with the arguments of `like` but for its result, whose views `trace` is given.
Function TraceLike(const Function& like, int64_t result_size,
                   const std::function<void(Builder&, std::vector<View>)>& trace);

// The derivative in time of `function`, as its state moves at `rates`.
void TraceRateOf(Builder& out, const Function& function, std::vector<View> arguments,
                 const View& rates);

}  // namespace hooke
