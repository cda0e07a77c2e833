// Takes jobs from a queue and runs them.
#pragma once

#include <mutex>

#include "core/model/limits.h"
#include "server/base/scheduler.h"
#include "server/store/job_queue.h"

namespace hooke::server {

// Runs as many jobs at a time as the scheduler has threads, in the background, and puts them back
// when the scheduler stops. Thread-safe. It must outlive Scheduler::Join.
class JobWorkers {
 public:
  JobWorkers(Scheduler& scheduler, JobQueue& queue, const Limits& limits)
      : scheduler_(scheduler), queue_(queue), limits_(limits) {}

  // The queue is not touched before this. Later calls do nothing.
  void Start();

 private:
  Task<> Work(Routine& routine);

  // Runs the next job, and returns whether there was one.
  TaskOr<bool> RunNext(Routine& routine);

  Scheduler& scheduler_;
  JobQueue& queue_;
  const Limits limits_;
  std::once_flag started_;
};

}  // namespace hooke::server
