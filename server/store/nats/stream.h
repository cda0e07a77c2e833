// A JetStream stream as a store of messages.
//
// It makes no conditional write and no purge. In a cluster of NATS 2.9.10, two writes that expect
// the same revision can both succeed, and a node that restarts replays the purge of one subject as
// a purge of all. Where writers race, each appends, and the stream's order decides. It removes a
// message by overwriting it, since one that was merely deleted is back after a SIGKILL.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/status_macros.h"
#include "hooke/store/v1/queue.pb.h"
#include "server/store/nats/account.h"

namespace hooke::server {

// DATA_LOSS if `bytes` is no such message.
template <typename Message>
absl::StatusOr<Message> ParseStored(const std::string& bytes) {
  Message message;
  if (message.ParseFromString(bytes)) return message;
  return absl::DataLossError("the queue is damaged: a " + message.GetTypeName() +
                             " cannot be read");
}

// The stream `hooke-NAME`. The subjects given to it are relative to `hooke.NAME.`.
// Thread-safe. A call that fails may still have taken effect, and an append may be stored twice.
// A leader that was just elected may answer a read as of a moment ago; see Sync.
class NatsStream {
 public:
  enum class Keeps : uint8_t {
    kAll,
    kNewestOfASubject,
    kAllForADay,
    kUntilAcknowledged,
  };

  struct Entry {
    std::string subject;
    std::string data;
    uint64_t sequence = 0;
  };

  NatsStream(NatsAccount& account, const std::string& name, Keeps keeps);

  // Creates it if it is missing, with three replicas in a cluster. A newer release's is refused.
  absl::Status Declare();

  const std::string& name() const { return name_; }

  // How long NATS keeps a message, as of the last Declare. Zero means for ever.
  std::chrono::nanoseconds max_age() const { return max_age_; }

  // Returns the message's sequence number.
  absl::StatusOr<uint64_t> Append(const std::string& subject, std::string_view data);
  // The same for many, with few round trips.
  absl::Status AppendAll(const std::vector<Entry>& entries);

  // The same at most once, without waiting.
  void Send(const std::string& subject, std::string_view data) {
    connection_.Publish(prefix_ + subject, data);
  }

  // Makes the reads that follow see every write that was acknowledged before.
  absl::Status Sync();

  absl::StatusOr<std::optional<Entry>> At(uint64_t sequence);
  absl::StatusOr<std::optional<Entry>> Last(const std::string& subject);
  // Last, but sure of it if it finds nothing.
  absl::StatusOr<std::optional<Entry>> LastForSure(const std::string& subject);
  // The first message after `sequence` whose subject matches `pattern`.
  absl::StatusOr<std::optional<Entry>> Next(const std::string& pattern, uint64_t sequence = 0);

  // How many subjects match. It takes NATS time in proportion to them, and is tried only once.
  absl::StatusOr<int64_t> CountSubjects(const std::string& pattern);

  // A message that is gone already is no error.
  absl::Status Remove(uint64_t sequence);
  absl::Status RemoveLast(const std::string& subject);
  absl::Status RemoveAll(const std::string& pattern);

  // Stores bytes of any length, in parts on subjects that start with `part.GROUP.` if need be.
  // RESOURCE_EXHAUSTED if the account has no room for results, even if there are no parts.
  absl::StatusOr<store::v1::Blob> WriteBlob(const std::string& group, std::string bytes);
  // DATA_LOSS if a part is gone.
  absl::StatusOr<std::string> ReadBlob(const store::v1::Blob& blob);
  absl::Status RemoveBlob(const store::v1::Blob& blob);

  template <typename Message>
  absl::StatusOr<Message> ReadBlobAs(const store::v1::Blob& blob) {
    HOOKE_ASSIGN_OR_RETURN(const std::string bytes, ReadBlob(blob));
    return ParseStored<Message>(bytes);
  }

 private:
  absl::Status Create();
  absl::StatusOr<std::optional<Entry>> Read(
      const std::function<natsStatus(natsMsg**, jsErrCode*)>& get);
  bool TryToAppend(const Entry* begin, const Entry* end);

  NatsAccount& account_;
  NatsConnection& connection_;
  const std::string name_;
  const std::string prefix_;
  const Keeps keeps_;
  std::atomic<std::chrono::nanoseconds> max_age_{};
};

}  // namespace hooke::server
