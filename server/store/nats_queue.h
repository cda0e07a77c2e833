// The way to the queues on NATS JetStream. It keeps libnats out of the rest of the server.
#pragma once

#include <memory>

#include "server/store/job_queue.h"
#include "server/store/queue_options.h"
#include "server/store/shard_queue.h"

namespace hooke::server {

// A queue that many processes share. Its calls fail with UNAVAILABLE while NATS cannot be used, and
// with RESOURCE_EXHAUSTED when it is full.
class NatsQueue : public JobQueue {
 public:
  // Connects, and creates the streams that are missing. INVALID_ARGUMENT for a bad URL.
  static absl::StatusOr<std::unique_ptr<NatsQueue>> Connect(const QueueOptions& options);

  virtual ShardQueue& shards() = 0;

  // UNAVAILABLE unless it is connected and JetStream has answered lately. It does not block.
  virtual absl::Status Health() const = 0;

  // The share of NATS's storage that the queue takes. It does not block.
  virtual double UsageRatio() const = 0;

  // Makes every call fail at once, present and future. Leases that it still holds run out.
  virtual void Close() = 0;
};

}  // namespace hooke::server
