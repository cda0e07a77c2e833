// A server's queue, and all that works on it.
#pragma once

#include <memory>

#include "absl/status/status.h"
#include "core/model/limits.h"
#include "server/base/quotas.h"
#include "server/base/scheduler.h"
#include "server/store/queue_options.h"

namespace hooke {
class Sweep;
namespace v1 {
class SweepRequest;
}
}  // namespace hooke

namespace hooke::server {

class Database;
class JobHandlers;
class JobQueue;
class SweepWriter;

// Thread-safe. It must outlive Scheduler::Join.
class JobSystem {
 public:
  // Touches neither the store nor the network.
  JobSystem(Scheduler& scheduler, Database& database, const QueueOptions& options,
            const Limits& limits, const Quotas& quotas);
  ~JobSystem();

  // Connects to NATS if the options name it, and otherwise goes on with the jobs of a store that
  // is `kept` on disk. Call it once, before any other method.
  absl::Status Start(bool kept);

  JobHandlers& handlers();
  JobQueue& queue();

  // Has the workers run as much of a sweep as they can, which is nothing without NATS.
  Task<> ShareSweep(Routine& routine, const v1::SweepRequest& request, const Sweep& sweep,
                    SweepWriter& writer);

  // UNAVAILABLE unless JetStream has answered lately. It does not block.
  absl::Status Health() const;

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace hooke::server
