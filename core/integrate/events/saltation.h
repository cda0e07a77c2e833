#pragma once

#include <utility>
#include <vector>

#include "core/integrate/run/recorder.h"
#include "core/integrate/run/run.h"

namespace hooke {

// How an instant moves with the parameters.
struct EventTimeSensitivity {
  std::vector<double> shift;         // Its derivative along each direction.
  int64_t recorded = kFixedInstant;  // Its number in the run's recorder.
};

// Saltation: carries sensitivities s = dy/dp across an instant whose time τ depends on p.
//
// Between instants s is a derivative at a fixed time. An event y+ = R(y-, p) acts on derivatives
// that follow the instant as it moves, which are s + f dτ/dp. With the rates f- before and f+
// after,
//
//   s+ = ∂R/∂y (s- + f- dτ/dp) + ∂R/∂p - f+ dτ/dp.
//
// At a switch R changes nothing, which leaves s+ = s- + (f- - f+) dτ/dp.
class Saltation {
 public:
  explicit Saltation(Run& run) : run_(run), rates_(RatesEvaluator(run)) {}

  // Notes how the present instant moves, and the rates before it.
  void Begin(const EventTimeSensitivity& moment);
  // Makes the sensitivities follow the instant, unless they do already.
  void Follow();
  // The same, for sensitivities that were computed following it, as starting values are.
  void MarkFollowing();
  // Back to a fixed time, with the rates after the instant.
  void End();

  // The shift of the last instant that moved, since this was last called. Empty if none did.
  std::vector<double> TakeLatest() { return std::exchange(latest_, {}); }

 private:
  const std::vector<double>& Rates();
  void Add(const std::vector<double>& rates, double sign);
  void Publish(bool following);

  Run& run_;
  MovingEvaluator rates_;
  std::vector<double> shift_;  // Empty if the instant does not move.
  std::vector<double> latest_, rates_before_;
  bool following_ = false;
};

}  // namespace hooke
