// Counts the jobs that all workers run, and elects one process to report the queue's metrics, so
// that their sum over the processes is right. It is the one that has been scraped for longest.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "server/store/nats/connection.h"

namespace hooke::server {

// Thread-safe.
class NatsCensus {
 public:
  // `running` counts the jobs of this process.
  NatsCensus(NatsConnection& connection, std::function<int64_t()> running)
      : connection_(connection), running_(std::move(running)) {}

  // Call it once. From then on this process answers the others.
  absl::Status Listen();

  // Call it at each scrape. Returns the jobs of all workers, or nothing if another process reports.
  absl::StatusOr<std::optional<int64_t>> Take();

 private:
  using Clock = std::chrono::steady_clock;

  // Orders the processes: the least reports. Empty while this one is not scraped.
  std::string Rank();

  NatsConnection& connection_;
  const std::function<int64_t()> running_;
  const std::string id_ = UniqueToken();
  std::mutex mutex_;
  std::string rank_;
  Clock::time_point last_scrape_;
};

}  // namespace hooke::server
