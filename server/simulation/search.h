// Drives an optimization, for a call or for a job.
#pragma once

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "core/model/limits.h"
#include "core/optimize/optimization.h"
#include "hooke/v1/results.pb.h"
#include "hooke/v1/scene.pb.h"
#include "server/base/scheduler.h"

namespace hooke::server {

// Validates `scene` for an optimization, and simulates nothing.
absl::StatusOr<std::unique_ptr<Optimization>> StartSearch(const v1::Scene& scene,
                                                          const Limits& limits);

struct SearchObserver {
  // Called with the first point that could be simulated, and with the best after each iteration.
  std::function<void(const v1::Optimum&)> on_iteration;
  // Called after the first such point, and otherwise about ten times a second. An error ends the
  // search with it.
  std::function<absl::Status()> on_tick;
};

// Optimizes `scene` in slices, and returns the result.
TaskOr<v1::Optimum> Search(Routine& routine, const v1::Scene& scene, const Limits& limits,
                           const SearchObserver& observer);

}  // namespace hooke::server
