// A run's state as bytes.
#pragma once

#include <string>

#include "core/integrate/run/run.h"

namespace hooke {

std::string SaveState(const Run& run);

// Requires a run of the same system and method that has not started. DATA_LOSS if the bytes are
// damaged or do not fit it, and FAILED_PRECONDITION if a later release wrote them.
absl::Status RestoreState(const std::string& saved, Run& run);

}  // namespace hooke
