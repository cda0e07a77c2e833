// The reverse derivatives of a system's functions and of a method's steps.
//
// Each takes the adjoints of what was computed, and adds to those of what it was computed from.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/expr/passes/derivative.h"
#include "core/integrate/schemes/scheme.h"
#include "core/optimize/adjoint/activity.h"
#include "core/optimize/adjoint/step_loops.h"

namespace hooke {

// What all the pullbacks of one gradient share. Only the adjoints of active parameters are
// computed.
struct Reversal {
  const ActivityAnalysis& activity;
  Guards guards = Guards::kNone;
  std::string key;  // Tells its kernels from those for other varied parameters or guards.
};

// Where a pullback adds its results.
struct Adjoints {
  double* times = nullptr;  // Of a clock, or of the entries of a Step.
  double* state = nullptr;
  double* parameters = nullptr;
};

// Of a function with a system's arguments.
class FunctionPullback {
 public:
  FunctionPullback(const System& system, const Reversal& reversal, const std::string& name,
                   const Function& function);

  // `weights` has the adjoint of each result, and is spoilt.
  void operator()(const Point& at, double second_clock, double* weights, const Adjoints& sums) {
    const std::array<double, 2> clock = {at.t, second_clock};
    machine_->Run({clock.data(), at.state, at.parameters, at.modes, sums.times, sums.state,
                   sums.parameters, weights});
  }

 private:
  LazyMachine machine_;
};

// The schemes that are reversed in the place of adaptive steps, and are at least as accurate.
// The implicit one solves for the state after the step and then for those at kStageNodes.
const Scheme& StandInScheme(const Method& method, bool implicit);
inline constexpr std::array<double, 2> kStageNodes = {0.15505102572168219018,
                                                      0.64494897427831780982};

// Of the steps of one scheme, which must outlive it.
class StepPullback {
 public:
  // With `timed`, single steps give the adjoints of their times too. A record that would be longer
  // than `longest_record` is `z` instead.
  StepPullback(const System& system, const Reversal& reversal, const Scheme& scheme, bool timed,
               double longest_record);

  const Scheme& scheme() const { return scheme_; }

  // `solved` is `z` after the step, and then any other unknowns of an implicit one. Writes what the
  // scheme makes of the step to `result`. `weights` has the adjoint of that, and is spoilt.
  void Whole(const Step& step, const double* z, const double* solved, double* result,
             double* weights, const Adjoints& sums);
  // The same for the state at a time within the step.
  void Within(const Step& step, double time, const double* z, const double* solved, double* result,
              double* weights, const Adjoints& sums);
  // Of Stepper::Start, in place.
  void Start(const Step& step, double* z, const Adjoints& sums);
  int64_t RecordSize();
  // Stepper::Repeat, which also writes RecordSize() numbers for each step to `path`.
  void Record(Stepper& stepper, const StepRange& range, const Step& first, double* z, double* path);
  // Of those steps, in place. It gives no adjoints of times.
  void Batch(const StepRange& range, const Step& first, const double* path, const Adjoints& sums);

 private:
  Function TraceStep(bool within) const;
  Function TraceSingle(bool within, bool timed) const;
  Function TraceStart() const;
  Function TraceInPlace() const;
  const StepLoops& Loops();

  const System& system_;
  const Reversal& reversal_;
  const Scheme& scheme_;
  const std::string key_;
  const int64_t size_;  // Of `z`.
  const double longest_record_;
  LazyMachine whole_, within_, start_, in_place_, forward_, from_records_, from_states_;
  const StepLoops* loops_ = nullptr;
};

}  // namespace hooke
