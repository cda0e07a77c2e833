#include "server/backend.h"

#include <functional>

#include "server/base/metrics.h"
#include "server/jobs/job_system.h"
#include "server/scenes/scene_handlers.h"
#include "server/sessions/session_handlers.h"
#include "server/sessions/session_registry.h"
#include "server/simulation/simulation_handlers.h"
#include "server/store/database.h"
#include "server/store/session_store.h"

namespace hooke::server {

namespace {

// How long the start waits for the sessions of an earlier format.
constexpr std::chrono::seconds kLongestRecomputing(10);

void SetGauges(const Scheduler& scheduler, const SessionRegistry& registry) {
  const auto set = [](const char* name, const char* help, size_t count) {
    Gauge(name, help).Set(static_cast<double>(count));
  };
  const Scheduler::Load load = scheduler.load();
  set("hooke_routines", "Calls, playing sessions and other lines of work.", load.routines);
  set("hooke_routines_waiting", "Those that are ready, and have no thread.", load.waiting);
  set("hooke_threads", "Threads that compute, spare ones included.", load.threads);
  set("hooke_sessions_in_memory", "Sessions that are in use, or lately were.",
      registry.in_memory());
}

}  // namespace

struct Backend::Parts {
  explicit Parts(const BackendOptions& options)
      : quotas(options.quotas),
        scheduler(options.threads),
        database(options.data),
        registry({scheduler, session_store, options.limits}, options.session_idle_time),
        jobs(scheduler, database, options.queue, options.limits, options.quotas),
        simulations(options.limits, std::bind_front(&JobSystem::ShareSweep, &jobs)) {}

  const Quotas quotas;
  Scheduler scheduler;
  Database database;
  SessionStore session_store{database, quotas};
  SessionRegistry registry;
  JobSystem jobs;
  SimulationHandlers simulations;
  SceneHandlers scenes{simulations};
  SessionHandlers sessions{registry, session_store};
  ScrapeHook gauges{[this] { SetGauges(scheduler, registry); }};
};

Backend::Backend(const BackendOptions& options) : parts_(std::make_unique<Parts>(options)) {}

Backend::~Backend() { Stop(); }

void Backend::Stop() {
  parts_->scheduler.Join();
  parts_->registry.StoreAll();
}

absl::StatusOr<std::unique_ptr<Backend>> Backend::Start(const BackendOptions& options) {
  std::unique_ptr<Backend> backend(new Backend(options));
  Parts& parts = *backend->parts_;
  const bool kept = !options.data.empty();
  if (kept) HOOKE_RETURN_IF_ERROR(parts.database.Open());
  if (kept) HOOKE_RETURN_IF_ERROR(parts.registry.ResumePlaying());
  if (kept) HOOKE_RETURN_IF_ERROR(parts.registry.RecomputeOld(kLongestRecomputing));
  HOOKE_RETURN_IF_ERROR(parts.jobs.Start(kept));
  return backend;
}

const Quotas& Backend::quotas() const { return parts_->quotas; }
Scheduler& Backend::scheduler() { return parts_->scheduler; }
SimulationHandlers& Backend::simulations() { return parts_->simulations; }
SceneHandlers& Backend::scenes() { return parts_->scenes; }
SessionHandlers& Backend::sessions() { return parts_->sessions; }
JobHandlers& Backend::jobs() { return parts_->jobs.handlers(); }
JobSystem& Backend::job_system() { return parts_->jobs; }

}  // namespace hooke::server
