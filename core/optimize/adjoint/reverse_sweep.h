// Carries the derivative of the cost backward through tapes, from a run's end to its start.
//
// The adjoint of a number is the derivative of the cost by it. This is the discrete adjoint method:
// with a the adjoint of the state and b that of the parameters, each entry of the tape is undone by
// the transpose of its own derivative.
//
//   A step z+ = F(z, p, t, h):  a = F_z' a+,  b += F_p' a+
//   An event z+ = R(z, p, t):   a = R_z' a+,  b += R_p' a+
//
// Times have adjoints too. Moving an instant later by dt changes the state after it by
// (R_t + R_z f- - f+) dt, where f- and f+ are the rates on its two sides. So its time has the
// adjoint w = a+ . (R_t + R_z f- - f+), which PullBackEventTime hands to whatever decides that
// time.
#pragma once

#include <map>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/slice.h"
#include "core/integrate/checks/gradient_conditioning.h"
#include "core/optimize/adjoint/tape.h"

namespace hooke {

class ReverseSweep {
 public:
  ReverseSweep(const System& plain, const Reversal& reversal, const ActiveTimes& active_times);

  // Takes up `tape`, which `run` has just written. The first is that of the run's end, and each
  // other one ends where the one before started. Both must live until the tape is done.
  void Load(Tape& tape, const Run& run, double cost);
  // Works for one slice, and returns whether the tape is done.
  bool Advance(const Slice& slice);

  // Whether a step was not what its scheme makes of it, so that the result is of no use.
  bool broken() const { return broken_; }
  bool finite() const { return AllFinite(state_); }
  // Whether the adjoint has grown as it would in a chaotic motion.
  bool suspect() const { return chaos_.exponential(); }
  // The derivative of the cost by each parameter that the varied ones reach.
  const std::vector<double>& by_parameter() const { return parameters_; }

 private:
  using Entry = Tape::Entry;

  Point PointOf(const Entry& entry);
  Step StepOf(const Entry& entry);
  // Adds the pullback of `weights_` through a function of the system, and returns the time's part.
  double Pull(const Function& function, const char* name, const Point& at, bool sliding = false,
              int64_t number = 0, double second_clock = 0);
  void Weigh(const Function& function, int64_t entry, double weight);
  double PullBackEventTime(const Cause& cause, const Entry& entry, const double* velocity,
                           double weight);
  void Reverse(const Entry& entry);
  void Check(const Entry& entry);
  void PullThroughStep(const Entry& entry, double end);
  void ReverseStep(const Entry& entry);
  void ReverseStepStart(const Entry& entry);
  void ReverseEvent(const Entry& entry);
  void ReverseMaximum(const Entry& entry);
  void ReverseInitial(const Entry& entry);
  void Watch(const Entry& entry);

  const System& plain_;
  const Reversal& reversal_;
  const ActiveTimes& active_times_;
  std::map<std::tuple<const Function*, bool>, FunctionPullback> pullbacks_;
  Tape* tape_ = nullptr;
  const Run* run_ = nullptr;
  size_t left_ = 0;                   // Of the tape's entries.
  std::vector<double> values_;        // Of the parameters, at the present entry.
  const Entry* unstarted_ = nullptr;  // A step that is reversed but for its start.
  bool broken_ = false;

  // The adjoints of `z`, the parameters, the present time, the grid, and numbered instants.
  std::vector<double> state_, parameters_;
  double now_ = 0, anchor_ = 0, h_ = 0;
  absl::flat_hash_map<int64_t, double> instants_;

  std::vector<double> weights_, result_, discarded_;
  ChaosWatch chaos_;
  bool watching_ = false;  // Whether the adjoint has had a size yet.
  int64_t steps_ = 0;
  double end_ = 0;
  double usual_ = 0;  // The size of the adjoint that its growth is measured from.
};

}  // namespace hooke
