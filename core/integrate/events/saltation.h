#pragma once

#include <utility>
#include <vector>

#include "core/integrate/run/recorder.h"
#include "core/integrate/run/run.h"

namespace hooke {

// How an instant moves with the parameters.
struct Moment {
  std::vector<double> shift;         // Its derivative along each direction.
  int64_t recorded = kFixedInstant;  // Its number in the run's recorder.
};

// Carries sensitivities across an instant whose time depends on the parameters.
//
// Between instants they are derivatives at a fixed time. An event acts on derivatives that follow
// the instant as it moves, which differ from those by the rates times the instant's derivative.
class TimeShift {
 public:
  explicit TimeShift(Run& run) : run_(run), rates_(RatesEvaluator(run)) {}

  // Notes how the present instant moves, and the rates before it.
  void Begin(const Moment& moment);
  // Makes the sensitivities follow the instant, unless they do already.
  void Follow();
  // The same, for sensitivities that were computed following it, as starting values are.
  void MarkFollowing();
  // Back to a fixed time, with the rates after the instant.
  void End();

  // The shift of the last instant that moved, since this was last called. Empty if none did.
  std::vector<double> TakeLatest() { return std::exchange(latest_, {}); }

 private:
  void Add(const std::vector<double>& rates, double sign);
  void Publish(bool following);

  Run& run_;
  MovingEvaluator rates_;
  std::vector<double> shift_;  // Empty if the instant does not move.
  std::vector<double> latest_, rates_before_;
  bool following_ = false;
};

}  // namespace hooke
