// Makes a change to many jobs take effect whole and once, although NATS has no transactions.
//
// A server opens a batch, stores its jobs, and commits it with one entry in its request's log. It
// then settles the batch: the jobs of one that took effect get their tickets, and those of any
// other are erased. Any process settles a batch whose server has gone quiet.
//
//   stream          subject    message
//   hooke-batches   open.ID    Batch, until it is settled
//   hooke-requests  OWNER.ID   RequestEntry, for a day
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "server/base/resources.h"
#include "server/store/nats/job_records.h"
#include "server/store/nats/tickets.h"

namespace hooke::server {

// Thread-safe, but for SettleQuiet.
class NatsBatches {
 public:
  NatsBatches(NatsAccount& account, NatsJobRecords& records, NatsTickets& tickets);
  absl::Status Declare();

  // A batch without jobs, which is not stored yet.
  static store::v1::Batch New(const RequestKey& request);

  // Opens `batch`. While the result lives, Renew shows others that this process works on it.
  absl::StatusOr<std::shared_ptr<const store::v1::Batch>> Open(const store::v1::Batch& batch);
  void Renew();
  absl::StatusOr<bool> IsOpen(const std::string& id);

  // The batch that took effect for `request`. INVALID_ARGUMENT if its id had another action.
  absl::StatusOr<std::optional<store::v1::Batch>> Find(const RequestKey& request);

  // Returns the batch that took effect: this one, or that of the same request from elsewhere.
  absl::StatusOr<store::v1::Batch> Commit(const store::v1::Batch& batch, const RequestKey& request);

  // The two ways to settle.
  absl::Status Publish(const store::v1::Batch& batch);
  absl::Status Erase(const store::v1::Batch& batch);

  // Settles the batches that have not been renewed since the last call. For one thread.
  absl::Status SettleQuiet();

 private:
  absl::Status Settle(const store::v1::Batch& batch);
  absl::Status Shut(const store::v1::Batch& batch);

  absl::StatusOr<std::optional<store::v1::RequestEntry>> Winner(const std::string& subject);
  absl::StatusOr<std::optional<store::v1::RequestEntry>> Enter(
      const store::v1::RequestEntry& entry);

  NatsJobRecords& records_;
  NatsTickets& tickets_;
  NatsStream open_;
  NatsStream requests_;
  uint64_t newest_seen_ = 0;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const store::v1::Batch>> ours_;
};

}  // namespace hooke::server
