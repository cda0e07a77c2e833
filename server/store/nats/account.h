// The streams of one queue as a whole: whether they answer, and how much room they have left.
//
// NATS must never reach a limit on storage. A cluster past a node's `max_file` elects no leader, so
// nothing can be deleted from it. At an account's limit, each replica decides by itself whether to
// keep a message. So hooke finds the limit and stops short of it.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "server/store/nats/connection.h"

namespace hooke::server {

// Thread-safe, but for AddStream.
class NatsAccount {
 public:
  // The percentage of the capacity up to which each kind of write is taken. The rest is for the
  // small writes that ending and deleting a job take, and for those of other processes.
  enum class Threshold : uint8_t { kNewWork = 80, kResults = 90 };

  explicit NatsAccount(NatsConnection& connection) : connection_(connection) {}

  NatsConnection& connection() { return connection_; }

  // Call it for every stream, before any other method.
  void AddStream(const std::string& name) { streams_.push_back(name); }

  // Asks each stream's leader for its size, once.
  absl::Status MeasureUsage();
  // Finds how many bytes a replica may hold, to 1%. The streams must exist.
  absl::Status MeasureCapacity();

  // Adds a write to the usage, until that is measured again.
  void CountWrite(size_t bytes);
  // RESOURCE_EXHAUSTED if `bytes` more would pass `threshold`.
  absl::Status CheckRoom(size_t bytes, Threshold threshold);
  // The usage as a share of the capacity.
  double UsageRatio() const;

  // UNAVAILABLE unless it is connected and MeasureUsage has succeeded lately. It does not block.
  absl::Status Health() const;

 private:
  absl::StatusOr<bool> CouldReserve(jsStreamConfig config, double bytes);

  NatsConnection& connection_;
  std::vector<std::string> streams_;

  mutable std::mutex mutex_;
  // In bytes of one replica.
  double capacity_ = 1;
  double measured_ = 0;
  double written_ = 0;  // By this process, since it started.
  double written_when_measured_ = 0;
  std::chrono::steady_clock::time_point last_answer_;
};

}  // namespace hooke::server
