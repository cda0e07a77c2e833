// The absolute tolerance of a scene that gives none.
//
// The default suits states of size 1 or more. While all of them have stayed smaller, it shrinks in
// proportion, so that a model in picofarads or nanomoles is solved as well as one in plain units.
#pragma once

#include <span>
#include <vector>

#include "core/integrate/run/run.h"

namespace hooke {

class Tolerance {
 public:
  explicit Tolerance(Run& run);
  void Persist(Archive& archive) { archive(largest_, sizes_); }

  // Adds the present state to the record of sizes. `underflows` counts the tries in a row that were
  // about as short as the time's rounding.
  void Update(int64_t underflows);

  // For the next step. Until some state has left zero, `first_try` stands in for their size: the
  // result of an attempt at this step, or empty before there is one.
  double Absolute(std::span<const double> first_try = {}) const;

  // Warns of a state that has stayed too small, beside the others, for the tolerance to control it.
  void WarnOfSmallStates() const;

 private:
  Run& run_;
  const bool scales_;
  double largest_ = 0;         // The largest size of any state so far.
  std::vector<double> sizes_;  // That of each state, if they are few.
};

}  // namespace hooke
