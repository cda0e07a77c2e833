// Takes the shards of other servers' sweeps from a queue, and runs them.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "core/model/limits.h"
#include "server/jobs/blocking_pool.h"
#include "server/store/shard_queue.h"

namespace hooke {
class Sweep;
}

namespace hooke::server {

// Runs as many shards at a time as the scheduler has threads. A caller waits for them, so they go
// before jobs. It must outlive Scheduler::Join.
class ShardWorkers {
 public:
  // Starts at once.
  ShardWorkers(Scheduler& scheduler, BlockingPool& pool, ShardQueue& queue, const Limits& limits);

 private:
  using SharedSweep = std::shared_ptr<const Sweep>;

  Task<> Work(Routine& routine);
  TaskOr<ShardLease> AwaitShard(Routine& routine);
  TaskOr<SharedSweep> Plan(Routine& routine, const std::string& id);
  // CANCELLED soon after the sweep is closed.
  TaskOr<v1::SweepResponse> Run(Routine& routine, const SharedSweep& sweep, const Shard& shard);

  Scheduler& scheduler_;
  BlockingPool& pool_;
  ShardQueue& queue_;
  const Limits limits_;
  WaitList idle_;  // The first of them asks the queue.
  std::mutex mutex_;
  std::deque<std::pair<std::string, SharedSweep>> plans_;  // Of the latest sweeps, by their ids.
};

}  // namespace hooke::server
