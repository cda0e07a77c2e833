// How a server hands the members of a sweep to workers, a range at a time.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "hooke/v1/simulation_service.pb.h"
#include "server/base/event_count.h"

namespace hooke::server {

struct Shard {
  // What Open returned.
  std::string sweep;
  int64_t first = 0;
  int64_t count = 0;
};

// A worker's hold on a shard.
struct ShardLease {
  std::string id;
  Shard shard;
};

struct ShardOutcome {
  absl::StatusOr<v1::SweepResponse> rows;
  // How long the worker took.
  double seconds = 0;
};

// Delivers each shard at least once. Thread-safe. Its methods block.
class ShardQueue {
 public:
  virtual ~ShardQueue() = default;

  // For the server that has the call.

  // About how many workers there are, and 0 only if there are none.
  virtual absl::StatusOr<int64_t> CountWorkers() = 0;
  // Makes `request` known to the workers until Close, and returns its id.
  virtual absl::StatusOr<std::string> Open(const v1::SweepRequest& request) = 0;
  // How long a request or an outcome lasts, so that those of a dead server go. Zero is for ever.
  virtual std::chrono::nanoseconds lifetime() const = 0;
  // Starts the lifetime of a sweep's request again.
  virtual absl::Status Extend(const std::string& sweep, const v1::SweepRequest& request) = 0;
  virtual absl::Status Post(const Shard& shard) = 0;
  // Takes a shard's outcome out of the queue, if it is there yet.
  virtual absl::StatusOr<std::optional<ShardOutcome>> Collect(const Shard& shard) = 0;
  virtual absl::Status Close(const std::string& sweep) = 0;
  // Notified when there may be an outcome to collect.
  EventCount& outcomes() { return outcomes_; }

  // For workers.

  // Waits a moment for a shard of a sweep that is still open.
  virtual absl::StatusOr<std::optional<ShardLease>> Claim() = 0;
  virtual absl::StatusOr<v1::SweepRequest> ReadRequest(const std::string& sweep) = 0;
  virtual absl::StatusOr<bool> IsOpen(const std::string& sweep) = 0;
  // Each ends a lease. If Finish fails, the shard is delivered again.
  virtual absl::Status Finish(const ShardLease& lease, const ShardOutcome& outcome) = 0;
  virtual void Release(const ShardLease& lease) = 0;

 private:
  EventCount outcomes_;
};

}  // namespace hooke::server
