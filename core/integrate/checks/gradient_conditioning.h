// Notices where a gradient is exact for the run at hand, yet says little about those beside it.
#pragma once

#include <string_view>
#include <vector>

#include "core/integrate/switches/modes.h"

namespace hooke {

// Tells exponential growth of a derivative from the growth by a power of time that is usual.
class ChaosWatch {
 public:
  // After `elapsed` time, a relative change has grown by `gain`.
  void Note(double elapsed, double gain);
  bool exponential() const { return exponential_; }
  // Notes the gain of a run's sensitivities, and warns through the run.
  void Inspect(Run& run);

 private:
  struct Point {
    double elapsed = 0;
    double gain = 0;
  };

  std::vector<Point> history_;  // Ever further apart.
  double highest_ = 0;
  double size_ = 0;  // The largest state so far.
  bool exponential_ = false;
};

inline constexpr std::string_view kChaosWarning =
    "the gradient cannot be trusted: small changes grow exponentially, more than 100,000-fold, "
    "as they do in a chaotic or unstable motion. It holds only for tiny changes, and the "
    "simulation's own errors grow as fast; use a shorter span, or the method `global`";

class GrazeWatch {
 public:
  GrazeWatch(Run& run, const ModeKeeper& modes);

  // At a crossing of switch k, with the modes from before it: warns if the state was about to turn
  // back. `last_fired` is when each event last did.
  void Check(int64_t k, std::span<const double> last_fired);

 private:
  Run& run_;
  const ModeKeeper& modes_;
  MovingEvaluator rates_, surface_rates_;
  std::vector<double> last_crossed_;
};

}  // namespace hooke
