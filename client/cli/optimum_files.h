// The files that the result of an optimization is written to.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "hooke/v1/results.pb.h"
#include "scene_file/scene_file.h"

namespace hooke::client {

// Puts the parameters into `file`, and writes that to `path`.
absl::Status SaveOptimum(const v1::Optimum& optimum, const std::string& path, SceneFile& file);

// Writes the series of a fit as CSV, unless `path` is empty.
absl::Status SaveResiduals(const v1::Optimum& optimum, const std::string& path);

}  // namespace hooke::client
