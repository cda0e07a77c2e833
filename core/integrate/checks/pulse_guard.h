// Keeps an adaptive step from passing over a smooth pulse that none of its stages felt.
//
// It bounds the system's PulseFeatures along the step's dense output, as switches are located, and
// limits how far any of them may move. So a step that reaches a pulse stops on its flank, where the
// error estimate sees it.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "core/integrate/run/pending_step.h"
#include "core/integrate/switches/locator.h"

namespace hooke {

class PulseGuard {
 public:
  explicit PulseGuard(const Run& run) : run_(run) {}

  // Whether the rates have any features.
  bool active() { return watch() != nullptr; }
  // The fraction of `pending.step` at which a feature has moved too far, if one does before its
  // end.
  std::optional<double> FirstExcess(PendingStep& pending);

 private:
  struct Watch {
    Watch(const System& system, const Function& features);

    bool reads_state;
    Evaluator values;
    Locator locator;
    std::vector<int64_t> all;
    std::vector<double> bounds, slack;
  };

  Watch* watch();

  const Run& run_;
  // Of the plain system and the sliding one. Null if it has no features.
  std::array<std::optional<std::unique_ptr<Watch>>, 2> watches_;
};

}  // namespace hooke
