// The server's side of a sweep that workers run.
#pragma once

#include "server/jobs/blocking_pool.h"
#include "server/simulation/sweep.h"
#include "server/store/shard_queue.h"

namespace hooke::server {

// Hands out the members of `sweep` in shards, and gives their rows to `writer` in order. It returns
// early, and OK, if there are no workers or the queue fails: the caller then runs the rest itself.
Task<> SweepOnWorkers(Routine& routine, BlockingPool& pool, ShardQueue& queue,
                      const v1::SweepRequest& request, const Sweep& sweep, SweepWriter& writer);

}  // namespace hooke::server
