#include "server/store/nats/nats_shard_queue.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/store/job_queue.h"

namespace hooke::server {
namespace {

constexpr char kRollCall[] = "hooke.news.roll-call";
constexpr char kShardDone[] = "hooke.news.shard";

std::string RowsSubject(const Shard& shard) {
  return absl::StrCat("rows.", shard.sweep, ".", shard.first);
}

}  // namespace

NatsShardQueue::NatsShardQueue(NatsAccount& account)
    : connection_(account.connection()),
      sweeps_(account, "sweeps", NatsStream::Keeps::kAllForADay),
      tickets_(account, "shard-tickets") {}

absl::Status NatsShardQueue::Listen(bool as_worker) {
  HOOKE_RETURN_IF_ERROR(
      connection_.Listen(kShardDone, [this](const std::string&) { outcomes().Notify(); }));
  if (!as_worker) return absl::OkStatus();
  return connection_.Listen(kRollCall,
                            [this](const std::string& inbox) { connection_.Publish(inbox, "+"); });
}

absl::Status NatsShardQueue::Declare(std::optional<std::chrono::milliseconds> lease) {
  HOOKE_RETURN_IF_ERROR(sweeps_.Declare());
  return tickets_.Declare(lease);
}

absl::StatusOr<int64_t> NatsShardQueue::CountWorkers() {
  HOOKE_RETURN_IF_ERROR(connection_.Health());
  NatsInbox inbox(connection_);
  connection_.Publish(kRollCall, inbox.subject(), inbox.subject());
  if (!inbox.Receive(NatsConnection::kAnswerTime).ok()) return 0;
  const NatsTickets::Counts counts = tickets_.Count().value_or(NatsTickets::Counts{});
  return std::max<int64_t>(1, counts.taken + counts.idle_takers);
}

absl::StatusOr<std::string> NatsShardQueue::Open(const v1::SweepRequest& request) {
  std::string id = UniqueToken();
  HOOKE_RETURN_IF_ERROR(Extend(id, request));
  return id;
}

// The copy before is left to expire, since a worker may be reading it.
absl::Status NatsShardQueue::Extend(const std::string& sweep, const v1::SweepRequest& request) {
  HOOKE_ASSIGN_OR_RETURN(const auto blob, sweeps_.WriteBlob(sweep, request.SerializeAsString()));
  return sweeps_.Append("request." + sweep, blob.SerializeAsString()).status();
}

absl::Status NatsShardQueue::Post(const Shard& shard) {
  store::v1::Shard ticket;
  ticket.set_sweep(shard.sweep);
  ticket.set_first(shard.first);
  ticket.set_count(shard.count);
  return tickets_.Add({ticket.SerializeAsString()});
}

absl::StatusOr<std::optional<ShardOutcome>> NatsShardQueue::Collect(const Shard& shard) {
  HOOKE_ASSIGN_OR_RETURN(const auto entry, sweeps_.Last(RowsSubject(shard)));
  if (!entry) return std::nullopt;
  HOOKE_ASSIGN_OR_RETURN(const auto result, ParseStored<store::v1::ShardResult>(entry->data));
  ShardOutcome outcome{v1::SweepResponse(), result.seconds()};
  if (result.code() != 0) {
    outcome.rows = absl::Status(static_cast<absl::StatusCode>(result.code()), result.failure());
  } else {
    HOOKE_ASSIGN_OR_RETURN(outcome.rows, sweeps_.ReadBlobAs<v1::SweepResponse>(result.rows()));
  }
  HOOKE_RETURN_IF_ERROR(sweeps_.Remove(entry->sequence));
  HOOKE_RETURN_IF_ERROR(sweeps_.RemoveBlob(result.rows()));
  return outcome;
}

absl::Status NatsShardQueue::Close(const std::string& sweep) {
  HOOKE_RETURN_IF_ERROR(sweeps_.RemoveAll("request." + sweep));
  return sweeps_.RemoveAll("*." + sweep + ".*");
}

absl::StatusOr<std::optional<ShardLease>> NatsShardQueue::Claim() {
  HOOKE_ASSIGN_OR_RETURN(const auto ticket, tickets_.Take());
  if (!ticket) return std::nullopt;
  const auto shard = ParseStored<store::v1::Shard>(ticket->data);
  if (!shard.ok() || !IsOpen(shard->sweep()).value_or(true)) {
    tickets_.Discard(ticket->id);
    return std::nullopt;
  }
  const ShardLease lease{ticket->id, {shard->sweep(), shard->first(), shard->count()}};
  if (ticket->deliveries <= kMostLostRuns) return lease;
  HOOKE_RETURN_IF_ERROR(Finish(
      lease, {absl::AbortedError(absl::StrCat("workers died ", kMostLostRuns,
                                              " times on the members from ", shard->first(),
                                              " on; they may have too little memory for them"))}));
  return std::nullopt;
}

absl::StatusOr<v1::SweepRequest> NatsShardQueue::ReadRequest(const std::string& sweep) {
  HOOKE_ASSIGN_OR_RETURN(const auto entry, sweeps_.LastForSure("request." + sweep));
  if (!entry) return absl::CancelledError("the sweep is over");
  HOOKE_ASSIGN_OR_RETURN(const auto blob, ParseStored<store::v1::Blob>(entry->data));
  return sweeps_.ReadBlobAs<v1::SweepRequest>(blob);
}

absl::StatusOr<bool> NatsShardQueue::IsOpen(const std::string& sweep) {
  HOOKE_ASSIGN_OR_RETURN(const auto entry, sweeps_.LastForSure("request." + sweep));
  return entry.has_value();
}

absl::Status NatsShardQueue::Store(const Shard& shard, const ShardOutcome& outcome) {
  HOOKE_ASSIGN_OR_RETURN(const bool open, IsOpen(shard.sweep));
  if (!open) return absl::OkStatus();
  store::v1::ShardResult result;
  result.set_seconds(outcome.seconds);
  result.set_code(outcome.rows.status().raw_code());
  result.set_failure(std::string(outcome.rows.status().message()));
  if (outcome.rows.ok()) {
    HOOKE_ASSIGN_OR_RETURN(*result.mutable_rows(),
                           sweeps_.WriteBlob(shard.sweep, outcome.rows->SerializeAsString()));
  }
  HOOKE_RETURN_IF_ERROR(sweeps_.Append(RowsSubject(shard), result.SerializeAsString()).status());
  connection_.Publish(kShardDone);
  return absl::OkStatus();
}

absl::Status NatsShardQueue::Finish(const ShardLease& lease, const ShardOutcome& outcome) {
  absl::Status stored = Store(lease.shard, outcome);
  if (absl::IsResourceExhausted(stored)) stored = Store(lease.shard, {stored});
  if (stored.ok()) {
    tickets_.Discard(lease.id);
  } else {
    tickets_.LetGo(lease.id);
  }
  return stored;
}

}  // namespace hooke::server
