// What the parts of the driver share.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/integrate/run/clock.h"
#include "core/integrate/stepper.h"

namespace hooke {

class Recorder;

// All that changes as a run goes on. Saving it saves the run.
struct RunState {
  // Calls `visit` with the name and a reference of each member, for saving and restoring.
  template <typename Self, typename Visit>
  static void ForEach(Self& s, const Visit& visit) {
    visit("t", s.t);
    visit("now", s.now);
    visit("z", s.z);
    visit("parameters", s.parameters);
    visit("started", s.started);
    visit("stopped", s.stopped);
    visit("primed", s.primed);
    visit("steps", s.steps);
    visit("accepted", s.accepted);
    visit("h", s.h);
    visit("anchor", s.anchor);
    visit("grid", s.grid);
    visit("cuts", s.cuts);
    visit("cuts_since", s.cuts_since);
    visit("retries", s.retries);
    visit("last_h", s.last_h);
    visit("last_log_error", s.last_log_error);
    visit("creeps", s.creeps);
    visit("slowest_cuts", s.slowest_cuts);
    visit("peak", s.peak);
    visit("peaks", s.peaks);
    visit("paced_at", s.paced_at);
    visit("best_pace", s.best_pace);
    visit("modes", s.modes);
    visit("bounds", s.bounds);
    visit("slack", s.slack);
    visit("clear_until", s.clear_until);
    visit("switch_ahead", s.switch_ahead);
    visit("conditions", s.conditions);
    visit("last_fired", s.last_fired);
    visit("streaks", s.streaks);
    visit("usual_size", s.usual_size);
    visit("conserved", s.conserved);
    visit("conserved_scales", s.conserved_scales);
    visit("drifts", s.drifts);
    visit("energy", s.energy);
    visit("energy_scale", s.energy_scale);
    visit("energy_drift", s.energy_drift);
    visit("touching", s.touching);
    visit("contact_forces", s.contact_forces);
  }

  // Steps start from `t`, which is on a fixed step's grid. It is reported as `now`, which is the
  // same instant as the user or an event wrote it.
  double t = 0;
  double now = 0;
  std::vector<double> z;  // The state, then the stepper's memory.
  std::vector<double> parameters;
  bool started = false;
  bool stopped = false;
  bool primed = false;   // Whether the stepper's memory is that of the present state.
  int64_t steps = 0;     // The parts of a fixed step that an event split count as one.
  int64_t accepted = 0;  // And here as several.

  double h = 0;  // The fixed step, or the next adaptive one; signed. 0 until it is chosen.
  double anchor = 0;
  double grid = 0;  // The present fixed step starts at fma(grid, h, anchor).
  // Steps in a row that ended at a switch, and when the first of them did.
  int64_t cuts = 0;
  double cuts_since = 0;
  double slowest_cuts = 0;  // The longest time that a full count of them has taken.
  int64_t retries = 0;      // Of the present fixed step.
  int64_t creeps = 0;  // Adaptive tries in a row that are about as short as the time's rounding.
  double last_h = 0;
  double last_log_error = 0;
  double peak = 0;            // The largest size of any state so far. See tolerance.h.
  std::vector<double> peaks;  // That of each state, if they are few.
  double paced_at = 0;        // When the pace of the steps was last checked.
  double best_pace = 0;       // The most time covered between two such checks.

  std::vector<double> modes;
  // For each switch, the least and the greatest value at which its mode holds, and how far past
  // each of them rounding has left it.
  std::vector<double> bounds;
  std::vector<double> slack;
  double clear_until = 0;     // No switch that reads only time is crossed before this.
  int64_t switch_ahead = -1;  // One that is crossed there, if any.

  std::vector<double> conditions;  // Whether each `when` holds.
  std::vector<double> last_fired;
  std::vector<double> streaks;  // Firings in a row that rounding cannot tell apart.

  double usual_size = 0;  // Of the state, when it was last seen to be stable.
  std::vector<double> conserved;
  std::vector<double> conserved_scales;
  std::vector<double> drifts;
  // Of a scene that nothing feeds: the energy after the last event, the largest of its size and of
  // the kinetic energy since, and the largest drift.
  double energy = kNan;
  double energy_scale = 0;
  double energy_drift = 0;

  std::vector<double> touching;        // Whether each pair of Definition::contact stays in touch.
  std::vector<double> contact_forces;  // The last at each pair, from which the next solve starts.
};

struct RunSettings {
  Timeline timeline;
  std::optional<double> until;
  double every = 0;  // Positive.
  double span = 0;   // Positive: the length of the run, or a guess at it.
  double rtol = 0;
  double atol = 0;
  bool atol_given = false;
  double max_dt = 0;
  double step_scale = 1;  // Multiplies a fixed step.
};

struct Run {
  Point Here() const {
    return {state.now, state.z.data(), state.parameters.data(), state.modes.data()};
  }
  // The system that moves the state at present.
  const System& Moving() const { return sliding ? system.Sliding() : system; }
  // Of an entry of the state, which may be a derivative of one.
  std::string StateName(int64_t index) const;
  // ABORTED, with the present time.
  absl::Status Failure(const std::string& cause) const;
  // Gives a warning unless one of this `kind` has been given.
  void WarnOnce(const std::string& kind, const std::string& warning);

  const System& system;
  const Method method;
  RunSettings settings;
  RunState state;
  bool sliding = false;
  // The modes that evaluate every switch as it is written, but for those that are slid along.
  std::vector<double> literal_modes;
  std::vector<std::string> warnings;
  std::vector<std::string> warned;
  int64_t events = 0;
  Recorder* recorder = nullptr;  // Of a run that will be differentiated in reverse.
};

bool AllFinite(std::span<const double> values);

// An Evaluator of whichever system moves the state.
class MovingEvaluator {
 public:
  using Trace = std::function<Function(const System&)>;
  MovingEvaluator(const Run& run, std::string key, Trace trace)
      : run_(run), key_(std::move(key)), trace_(std::move(trace)) {}

  const std::vector<double>& operator()(const Point& at);

 private:
  const Run& run_;
  std::string key_;
  Trace trace_;
  std::array<std::optional<Evaluator>, 2> evaluators_;
};

// Gives the quaternions in a state length 1.
class Normalizer {
 public:
  explicit Normalizer(const Run& run);
  void operator()(double* state);

 private:
  const Run& run_;
  std::optional<Evaluator> unit_;
};

// Evaluates the derivative of the state.
MovingEvaluator RatesEvaluator(const Run& run);

// The measured time of one evaluation of the rates on their own, at the speed that a run of
// `evaluations` reaches.
double SecondsPerEvaluation(const Run& run, int64_t evaluations);

}  // namespace hooke
