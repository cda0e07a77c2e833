#pragma once

#include "server/jobs/blocking_pool.h"
#include "server/store/job_queue.h"

namespace hooke::server {

// Deletes each job soon after it has been over for `retention_seconds`, until it is interrupted.
Task<> ExpireJobs(Routine& routine, BlockingPool& pool, JobQueue& queue, double retention_seconds);

}  // namespace hooke::server
