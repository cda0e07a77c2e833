// All that a server is, apart from its transport.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"
#include "core/model/limits.h"
#include "server/base/quotas.h"
#include "server/base/scheduler.h"
#include "server/store/queue_options.h"

namespace hooke::server {

class JobHandlers;
class JobSystem;
class SceneHandlers;
class SessionHandlers;
class SimulationHandlers;

struct BackendOptions {
  // Where sessions and jobs are kept. Empty keeps them in memory, in a store opened on first use.
  std::filesystem::path data;
  // Positive.
  int threads = 2;
  Limits limits;
  Quotas quotas;
  QueueOptions queue;
  // How long an unused session stays in memory.
  std::chrono::milliseconds session_idle_time = std::chrono::minutes(5);
};

// Thread-safe. Destroying it stops its work and waits for that, so end the transport first.
class Backend {
 public:
  // Opens the store, and goes on with its jobs and its playing sessions. UNAVAILABLE or DATA_LOSS
  // if the store cannot be used.
  static absl::StatusOr<std::unique_ptr<Backend>> Start(const BackendOptions& options);
  ~Backend();

  // Ends its work, and stores what is left to store.
  void Stop();

  const Quotas& quotas() const;
  Scheduler& scheduler();
  SimulationHandlers& simulations();
  SceneHandlers& scenes();
  SessionHandlers& sessions();
  JobHandlers& jobs();
  JobSystem& job_system();

 private:
  struct Parts;

  explicit Backend(const BackendOptions& options);

  std::unique_ptr<Parts> parts_;
};

}  // namespace hooke::server
