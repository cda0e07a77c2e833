#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "core/integrate/run/run.h"

namespace hooke {

// The span, sampling and tolerances of a run whose state holds its parameters, with the defaults
// for what the scene leaves out. ABORTED if the parameters make them impossible.
absl::StatusOr<RunSettings> ReadSettings(const Run& run);

}  // namespace hooke
