// The grid that `--vary` flags spell.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hooke/v1/simulation_service.pb.h"

namespace hooke::client {

// Reads `NAME=FROM:TO:COUNT` or `NAME=A,B,C`. INVALID_ARGUMENT, blamed on the flag.
absl::StatusOr<v1::SweepAxis> ParseAxis(const std::string& text);

// Each point of the grid as `NAME=VALUE` settings, with the last axis changing fastest. A grid with
// no axis has one point. INVALID_ARGUMENT if there are more than `most`.
absl::StatusOr<std::vector<std::vector<std::string>>> GridSettings(
    const std::vector<std::string>& axes, int64_t most);

}  // namespace hooke::client
