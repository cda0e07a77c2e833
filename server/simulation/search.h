// Drives an optimization, for a call or for a job.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "core/model/limits.h"
#include "core/optimize/optimization.h"
#include "hooke/v1/job_service.pb.h"
#include "hooke/v1/results.pb.h"
#include "hooke/v1/scene.pb.h"
#include "server/base/scheduler.h"

namespace hooke::server {

// Validates `scene` for an optimization, and simulates nothing.
absl::StatusOr<std::unique_ptr<Optimization>> StartSearch(const v1::Scene& scene,
                                                          const Limits& limits);

// The entry for `best` in the history of the cost.
v1::CostPoint CostPointOf(const v1::Optimum& best);

// Called with the first point that could be simulated, and with the best after each iteration.
using OnIteration = std::function<void(const v1::Optimum&)>;

// Advances an optimization from one tick to the next. A tick comes after the first point, and
// otherwise about ten times a second.
class Searcher {
 public:
  Searcher(Optimization& optimization, OnIteration on_iteration)
      : optimization_(optimization), on_iteration_(std::move(on_iteration)) {}

  // Works in slices, and returns whether the search is over.
  TaskOr<bool> RunToTick(Routine& routine);

 private:
  absl::StatusOr<bool> Advance(const Slice& slice);

  Optimization& optimization_;
  const OnIteration on_iteration_;
  int64_t last_iteration_ = -1;
};

}  // namespace hooke::server
