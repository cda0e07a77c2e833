// What the parts of the driver share.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/integrate/run/archive.h"
#include "core/integrate/run/clock.h"
#include "core/integrate/stepper.h"

namespace hooke {

class Recorder;

// Where a run stands: what every part of the driver reads. What only one part needs is that part's
// own, and it lists it in a `Persist`.
struct RunState {
  void Persist(Archive& archive) {
    archive(t, now, z, parameters, modes, stopped, steps, accepted, h, anchor, grid);
  }

  // Steps start from `t`, which is on a fixed step's grid. It is reported as `now`, which is the
  // same instant as the user or an event wrote it.
  double t = 0;
  double now = 0;
  std::vector<double> z;  // The state, then the stepper's memory.
  std::vector<double> parameters;
  std::vector<double> modes;  // Which side of each switch holds, then whether it is slid along.
  bool stopped = false;
  int64_t steps = 0;     // The parts of a fixed step that an event split count as one.
  int64_t accepted = 0;  // And here as several.

  double h = 0;  // The fixed step, or the next adaptive one; signed. 0 until it is chosen.
  double anchor = 0;
  double grid = 0;  // The present fixed step starts at fma(grid, h, anchor).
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
  // Whether `max_dt` is only a guard against pulses, in a run with no end. It then grows
  // with the time that has passed.
  bool max_dt_grows = false;
  double step_scale = 1;  // Multiplies a fixed step.
};

class Run {
 public:
  Run(const System& system, Method method) : system(system), method(std::move(method)) {}

  const RunState& state() const { return state_; }
  // The state, to make a discontinuity in it. The method then starts afresh, since its memory, such
  // as the first-same-as-last (FSAL) rate, belongs to the state before.
  RunState& Discontinuity() {
    memory_valid_ = false;
    return state_;
  }
  // The state, for a change that the method's memory allows for or does not depend on.
  RunState& Continuation() { return state_; }
  bool memory_valid() const { return memory_valid_; }
  // Call it when the method has set up its memory for the present state.
  void MarkMemoryValid() { memory_valid_ = true; }
  void Persist(Archive& archive) { archive(state_, memory_valid_); }

  Point Here() const {
    return {state_.now, state_.z.data(), state_.parameters.data(), state_.modes.data()};
  }
  bool Differentiated() const { return system->directions > 0 || recorder != nullptr; }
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
  bool sliding = false;
  // The modes that evaluate every switch as it is written, but for those that are slid along.
  std::vector<double> literal_modes;
  std::vector<std::string> warnings;
  std::vector<std::string> warned;
  int64_t events = 0;
  Recorder* recorder = nullptr;  // Of a run that will be differentiated in reverse.

 private:
  RunState state_;
  bool memory_valid_ = false;
};

bool AllFinite(std::span<const double> values);
double LargestSize(std::span<const double> values);

// An Evaluator of whichever system moves the state.
class MovingEvaluator {
 public:
  using Source = std::function<Function(const System&)>;
  MovingEvaluator(const Run& run, std::string key, Source trace)
      : run_(run), key_(std::move(key)), trace_(std::move(trace)) {}

  const std::vector<double>& operator()(const Point& at, double second_clock = 0);

 private:
  const Run& run_;
  std::string key_;
  Source trace_;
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
