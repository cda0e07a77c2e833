#include "server/jobs/job_system.h"

#include <cmath>
#include <optional>

#include "server/base/log.h"
#include "server/base/metrics.h"
#include "server/jobs/job_expiry.h"
#include "server/jobs/job_handlers.h"
#include "server/jobs/job_workers.h"
#include "server/jobs/shard_workers.h"
#include "server/jobs/shared_sweep.h"
#include "server/store/nats_queue.h"
#include "server/store/sqlite_job_queue.h"

namespace hooke::server {

namespace {

void SetJobGauges(JobQueue& queue) {
  const absl::StatusOr<JobCounts> counts = queue.Count();
  const auto set = [&](const char* state, int64_t JobCounts::*count) {
    Gauge("hooke_jobs", "Jobs that are not over. One process reports those of a shared queue.",
          {{"state", state}})
        .Set(counts.ok() ? static_cast<double>(*counts.*count) : std::nan(""));
  };
  set("queued", &JobCounts::queued);
  set("running", &JobCounts::running);
}

}  // namespace

struct JobSystem::Parts {
  Scheduler& scheduler;
  const QueueOptions options;
  const Limits limits;
  const Quotas quotas;
  SqliteJobQueue own;
  std::unique_ptr<NatsQueue> shared;
  std::optional<JobWorkers> workers;
  std::optional<ShardWorkers> shard_workers;
  std::optional<JobHandlers> handlers;
  std::optional<ScrapeHook> gauges;
  BlockingPool pool;  // Last, for the calls that it waits for use the rest.
};

JobSystem::JobSystem(Scheduler& scheduler, Database& database, const QueueOptions& options,
                     const Limits& limits, const Quotas& quotas)
    : parts_(new Parts{scheduler, options, limits, quotas,
                       SqliteJobQueue(database, scheduler.threads())}) {}

JobSystem::~JobSystem() {
  if (parts_->shared) parts_->shared->Close();
}

absl::Status JobSystem::Start(bool kept) {
  Parts& parts = *parts_;
  if (!parts.options.urls.empty()) {
    HOOKE_ASSIGN_OR_RETURN(parts.shared, NatsQueue::Connect(parts.options));
    LogInfo(parts.options.worker ? "working on the queue in NATS"
                                 : "keeping jobs in NATS, for workers to run");
  } else if (kept) {
    HOOKE_RETURN_IF_ERROR(parts.own.Recover());
  }
  JobWorkers* workers = nullptr;
  if (!parts.shared || parts.options.worker) {
    // The server's own queue gives one owner at most half of these.
    const int count = (parts.shared ? 1 : 2) * parts.scheduler.threads();
    workers = &parts.workers.emplace(parts.scheduler, parts.pool, queue(), parts.limits,
                                     parts.quotas.job_seconds, count);
    if (parts.shared || kept) workers->Start();
  }
  if (parts.shared && parts.options.worker) {
    parts.shard_workers.emplace(parts.scheduler, parts.pool, parts.shared->shards(), parts.limits);
  }
  parts.handlers.emplace(parts.pool, queue(), workers, parts.limits, parts.quotas.queued_jobs);
  parts.gauges.emplace([&jobs = queue(), shared = parts.shared.get()] {
    SetJobGauges(jobs);
    if (shared == nullptr) return;
    Gauge("hooke_queue_usage_ratio", "The share of NATS's storage that the queue takes.")
        .Set(shared->UsageRatio());
  });
  if (parts.options.retention_seconds > 0) {
    parts.scheduler.Spawn(Priority::kBackground, [&parts, &jobs = queue()](Routine& routine) {
      return ExpireJobs(routine, parts.pool, jobs, parts.options.retention_seconds);
    });
  }
  return absl::OkStatus();
}

JobHandlers& JobSystem::handlers() { return *parts_->handlers; }

JobQueue& JobSystem::queue() {
  if (parts_->shared) return *parts_->shared;
  return parts_->own;
}

Task<> JobSystem::ShareSweep(Routine& routine, const v1::SweepRequest& request, const Sweep& sweep,
                             SweepWriter& writer) {
  if (!parts_->shared) co_return absl::OkStatus();
  co_return co_await SweepOnWorkers(routine, parts_->pool, parts_->shared->shards(), request, sweep,
                                    writer);
}

absl::Status JobSystem::Health() const {
  return parts_->shared ? parts_->shared->Health() : absl::OkStatus();
}

}  // namespace hooke::server
