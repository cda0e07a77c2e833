// Notices where a Lagrangian jumps. The motion would get an impulse there, which equations of
// motion cannot give it.
#pragma once

#include <vector>

#include "core/integrate/switches/modes.h"

namespace hooke {

class LagrangianJumpCheck {
 public:
  // Requires a system with a Lagrangian.
  LagrangianJumpCheck(Run& run, const ModeKeeper& modes);

  // Fails if the change of its modes from `before` has made a jump.
  absl::Status Check(const std::vector<double>& before);

 private:
  // A function that should be continuous, and the size of the terms in its results.
  struct Watched {
    Watched(const System& system, const std::string& key, const Function& function);
    bool Differs(const Point& before, const Point& after);

    Evaluator values, rounding_scale;
  };

  bool ReadsPositions(int64_t k);

  Run& run_;
  const ModeKeeper& modes_;
  Watched momenta_, value_;
  Evaluator surfaces_;
};

}  // namespace hooke
