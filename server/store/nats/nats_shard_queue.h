// The shards of sweeps on NATS. What a dead server leaves behind expires after a day.
//
//   stream               subject          message
//   hooke-sweeps         request.ID       A Blob with the SweepRequest. Extend adds a copy.
//                        rows.ID.FIRST    ShardResult
//                        part.ID.*        Parts of their blobs
//   hooke-shard-tickets  ticket           Shard
#pragma once

#include "server/store/nats/stream.h"
#include "server/store/nats/tickets.h"
#include "server/store/shard_queue.h"

namespace hooke::server {

class NatsShardQueue final : public ShardQueue {
 public:
  explicit NatsShardQueue(NatsAccount& account);

  // Call it once. With `as_worker`, this process answers when servers look for workers.
  absl::Status Listen(bool as_worker);
  absl::Status Declare(std::optional<std::chrono::milliseconds> lease);
  void Renew() { tickets_.Renew(); }

  absl::StatusOr<int64_t> CountWorkers() override;
  absl::StatusOr<std::string> Open(const v1::SweepRequest& request) override;
  std::chrono::nanoseconds lifetime() const override { return sweeps_.max_age(); }
  absl::Status Extend(const std::string& sweep, const v1::SweepRequest& request) override;
  absl::Status Post(const Shard& shard) override;
  absl::StatusOr<std::optional<ShardOutcome>> Collect(const Shard& shard) override;
  absl::Status Close(const std::string& sweep) override;
  absl::StatusOr<std::optional<ShardLease>> Claim() override;
  absl::StatusOr<v1::SweepRequest> ReadRequest(const std::string& sweep) override;
  absl::StatusOr<bool> IsOpen(const std::string& sweep) override;
  absl::Status Finish(const ShardLease& lease, const ShardOutcome& outcome) override;
  void Release(const ShardLease& lease) override { tickets_.PutBack(lease.id); }

 private:
  absl::Status Store(const Shard& shard, const ShardOutcome& outcome);

  NatsConnection& connection_;
  NatsStream sweeps_;
  NatsTickets tickets_;
};

}  // namespace hooke::server
