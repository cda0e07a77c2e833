// A work queue on JetStream: each ticket goes to one worker, and to another if that one goes quiet.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "server/store/nats/stream.h"

namespace hooke::server {

// Thread-safe.
class NatsTickets {
 public:
  static constexpr std::chrono::milliseconds kDefaultLease{10'000};

  struct Ticket {
    // Names this delivery of it.
    std::string id;
    std::string data;
    uint64_t sequence = 0;
    // Counts this one.
    int64_t deliveries = 0;
  };

  struct Counts {
    int64_t waiting = 0;
    int64_t taken = 0;
    int64_t idle_takers = 0;
  };

  NatsTickets(NatsAccount& account, const std::string& name);

  // Creates what is missing. `lease` is how long a taker may be quiet, from now on for all of them.
  absl::Status Declare(std::optional<std::chrono::milliseconds> lease);

  absl::Status Add(const std::vector<std::string>& tickets);

  // Waits half a second at most. The ticket stays ours for as long as Renew is called.
  absl::StatusOr<std::optional<Ticket>> Take();

  // Each ends our hold on a ticket, and does nothing if there is none.
  void Discard(const std::string& id);
  void PutBack(const std::string& id, std::chrono::milliseconds delay = {});
  // For a ticket that another worker seems to hold: it comes back only if none does.
  void LetGo(const std::string& id);

  // Tells NATS that we still hold our tickets. Call it several times in a lease.
  void Renew();
  std::chrono::milliseconds lease() const { return lease_; }

  absl::StatusOr<Counts> Count();

 private:
  // `verdict` is one of JetStream's acknowledgements, or empty for none.
  void Settle(const std::string& id, const std::string& verdict);

  NatsConnection& connection_;
  NatsStream stream_;
  std::atomic<std::chrono::milliseconds> lease_ = kDefaultLease;
  std::mutex mutex_;
  std::map<std::string, std::string> held_;  // From id to the subject that acknowledges it.
};

}  // namespace hooke::server
