// Takes jobs from a queue and runs them.
#pragma once

#include <memory>
#include <mutex>

#include "core/model/limits.h"
#include "server/base/scheduler.h"
#include "server/jobs/blocking_pool.h"
#include "server/store/job_queue.h"

namespace hooke::server {

// Runs jobs in the background, each on its owner's share, and puts them back
// when the scheduler stops. Thread-safe. It must outlive Scheduler::Join.
class JobWorkers {
 public:
  // It runs `count` at a time. A job fails once workers have computed for it for `most_seconds`.
  JobWorkers(Scheduler& scheduler, BlockingPool& pool, JobQueue& queue, const Limits& limits,
             double most_seconds, int count)
      : scheduler_(scheduler),
        pool_(pool),
        queue_(queue),
        limits_(limits),
        most_seconds_(most_seconds),
        count_(count) {}

  // The queue is not touched before this. Later calls do nothing.
  void Start();

 private:
  using SharedLease = std::shared_ptr<const Lease>;

  Task<> Work(Routine& routine);
  TaskOr<SharedLease> AwaitJob(Routine& routine);
  Task<> Run(Routine& routine, const SharedLease& lease);

  // Leaves in `progress` what it has not reported. CANCELLED if the job is no longer wanted.
  Task<> Optimize(Routine& routine, const SharedLease& lease, JobProgress& progress);
  TaskOr<bool> Report(Routine& routine, const SharedLease& lease, const JobProgress& progress);

  Scheduler& scheduler_;
  BlockingPool& pool_;
  JobQueue& queue_;
  const Limits limits_;
  const double most_seconds_;
  const int count_;
  std::once_flag started_;
  WaitList idle_;  // The first of them asks the queue.
};

}  // namespace hooke::server
