// Notices chattering: switches that flip so often that steps no longer get on.
#pragma once

#include "core/integrate/run/pending_step.h"
#include "core/integrate/switches/modes.h"

namespace hooke {

class ChatterGuard {
 public:
  ChatterGuard(const Run& run, ModeKeeper& modes) : run_(run), modes_(modes) {}
  void Persist(Archive& archive) { archive(count_, since_, slowest_); }

  // Counts a step that has just been committed. A fixed step that chatters is finished with its
  // switches as they are written, and an adaptive run fails.
  absl::Status Count(const PendingStep& step);
  // How often the present fixed step has been truncated.
  int64_t truncations() const { return count_; }

 private:
  absl::Status CountAdaptive(const PendingStep& step);

  const Run& run_;
  ModeKeeper& modes_;
  int64_t count_ = 0;
  double since_ = 0;    // When the count began.
  double slowest_ = 0;  // The longest time that a full count has taken.
};

}  // namespace hooke
