// A connection to NATS that reconnects by itself, and repeats what fails while a cluster heals.
#pragma once

#include <nats/nats.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace hooke::server {

// Owns an object of libnats.
template <typename Object>
using NatsOwned = std::unique_ptr<Object, void (*)(Object*)>;

// An id that is unique among all processes, and is one token of a subject.
std::string UniqueToken();

// The status of the libnats call that this thread has just made. UNAVAILABLE may pass by itself.
absl::Status NatsStatus(natsStatus status, jsErrCode code = {});
// The same for a call on a stream, whose absence is a fault of the queue and not of a job's name.
absl::Status StreamStatus(natsStatus status, jsErrCode code);

// Thread-safe. No error names a URL, for that may hold a password.
class NatsConnection {
 public:
  // What NATS must allow in one message. Its default is 1 MiB.
  static constexpr int64_t kLargestMessage = 256 << 10;
  // How long one attempt waits for its answer.
  static constexpr std::chrono::milliseconds kAnswerTime{2000};

  // `urls` are `nats://` or `tls://` URLs of one cluster, with commas between them.
  static absl::StatusOr<std::unique_ptr<NatsConnection>> Open(const std::string& urls);
  NatsConnection(const NatsConnection&) = delete;
  NatsConnection& operator=(const NatsConnection&) = delete;
  ~NatsConnection();

  // Sends what is buffered, and makes every call fail, present and future.
  void Close();

  // Connects anew if libnats has given up, as it does for good once NATS has refused its password
  // twice. Call it every second or so, from one thread.
  absl::Status ReopenIfClosed();

  // UNAVAILABLE while it is not connected.
  absl::Status Health() const;

  // Calls `attempt` until it is not UNAVAILABLE, for as long as an election may take.
  absl::Status Retry(const std::function<absl::Status()>& attempt) const;

  // Sends a message at most once.
  void Publish(const std::string& subject, std::string_view data = "",
               const std::string& reply = "");

  // Calls `hear`, on another thread, with each message on `subject` until Close returns.
  absl::Status Listen(const std::string& subject, std::function<void(const std::string&)> hear);

  // Keep each for one call only, since ReopenIfClosed replaces them.
  std::shared_ptr<natsConnection> raw() const;
  std::shared_ptr<jsCtx> jetstream() const;

 private:
  struct Listeners;
  using Hear = std::function<void(const std::string&)>;

  explicit NatsConnection(NatsOwned<natsOptions> options);

  // Takes `connection` in place of the last one, and moves the listeners to it.
  absl::Status Adopt(const std::shared_ptr<natsConnection>& connection);
  // Needs the listeners' lock.
  absl::Status Subscribe(natsConnection* connection, const std::string& subject, Hear hear);

  const NatsOwned<natsOptions> options_;
  const std::shared_ptr<Listeners> listeners_;
  std::atomic<bool> closed_ = false;
  mutable std::mutex mutex_;
  std::shared_ptr<natsConnection> connection_;
  std::shared_ptr<jsCtx> jetstream_;
};

// A subject of its own, for answers. Use it from one thread at a time.
class NatsInbox {
 public:
  struct Message {
    std::string data;
    std::string reply;
  };

  explicit NatsInbox(NatsConnection& connection);

  const std::string& subject() const { return subject_; }

  // UNAVAILABLE if nothing comes in time, or nobody was there to answer.
  absl::StatusOr<Message> Receive(std::chrono::milliseconds patience);

 private:
  std::string subject_;
  NatsOwned<natsSubscription> subscription_{nullptr, natsSubscription_Destroy};
};

}  // namespace hooke::server
