// Checks changes that come from outside a run.
#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/integrate/run/run.h"
#include "core/integrate/simulation.h"

namespace hooke {

struct CellValue {
  Cell cell;
  double value = 0;
};

// What to store where. INVALID_ARGUMENT for a name that is unknown or cannot be set, the wrong
// number of values, or one that is not finite.
absl::StatusOr<std::vector<CellValue>> ResolveChanges(const Layout& layout,
                                                      std::span<const Change> changes);

// Fails if a change has left a parameter that follows it, or the fixed step, without a usable
// value.
absl::Status CheckChanged(const Run& run);

}  // namespace hooke
