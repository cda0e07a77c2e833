#include "server/store/nats/batches.h"

#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "server/base/errors.h"

namespace hooke::server {
namespace {

using store::v1::Batch;
using store::v1::RequestEntry;

std::string SubjectOf(const RequestKey& request) {
  return absl::StrCat(SubjectToken(request.owner), ".", SubjectToken(request.id));
}

absl::StatusOr<Batch> BatchOf(const RequestEntry& winner, const RequestKey& request) {
  if (winner.action() != request.action) {
    return RequestError("request_id", Quoted(request.id) + " was used for a different request");
  }
  return winner.batch();
}

}  // namespace

NatsBatches::NatsBatches(NatsAccount& account, NatsJobRecords& records, NatsTickets& tickets)
    : records_(records),
      tickets_(tickets),
      open_(account, "batches", NatsStream::Keeps::kNewestOfASubject),
      requests_(account, "requests", NatsStream::Keeps::kAllForADay) {}

absl::Status NatsBatches::Declare() {
  HOOKE_RETURN_IF_ERROR(open_.Declare());
  return requests_.Declare();
}

Batch NatsBatches::New(const RequestKey& request) {
  Batch batch;
  batch.set_id(UniqueToken());
  batch.set_owner(request.owner);
  batch.set_request_subject(request.id.empty() ? batch.id() : SubjectOf(request));
  return batch;
}

absl::StatusOr<std::shared_ptr<const Batch>> NatsBatches::Open(const Batch& batch) {
  HOOKE_RETURN_IF_ERROR(open_.Append("open." + batch.id(), batch.SerializeAsString()).status());
  auto opening = std::make_shared<const Batch>(batch);
  const std::lock_guard lock(mutex_);
  ours_[batch.id()] = opening;
  return opening;
}

void NatsBatches::Renew() {
  const std::lock_guard lock(mutex_);
  std::erase_if(ours_, [&](const auto& entry) {
    const std::shared_ptr<const Batch> batch = entry.second.lock();
    if (batch) open_.Send("open." + batch->id(), batch->SerializeAsString());
    return batch == nullptr;
  });
}

absl::Status NatsBatches::Shut(const Batch& batch) {
  {
    const std::lock_guard lock(mutex_);
    ours_.erase(batch.id());
  }
  // A renewal that is still on its way would open it again.
  if (absl::Status synced = open_.Sync(); absl::IsUnavailable(synced)) return synced;
  return open_.RemoveLast("open." + batch.id());
}

absl::StatusOr<bool> NatsBatches::IsOpen(const std::string& id) {
  HOOKE_ASSIGN_OR_RETURN(const auto entry, open_.Last("open." + id));
  return entry.has_value();
}

absl::StatusOr<std::optional<RequestEntry>> NatsBatches::Winner(const std::string& subject) {
  std::set<std::string> given_up;
  for (uint64_t sequence = 0;;) {
    HOOKE_ASSIGN_OR_RETURN(const auto stored, requests_.Next(subject, sequence));
    if (!stored) return std::nullopt;
    sequence = stored->sequence;
    HOOKE_ASSIGN_OR_RETURN(RequestEntry entry, ParseStored<RequestEntry>(stored->data));
    if (entry.given_up()) given_up.insert(entry.batch().id());
    if (!given_up.contains(entry.batch().id())) return entry;
  }
}

absl::StatusOr<std::optional<RequestEntry>> NatsBatches::Enter(const RequestEntry& entry) {
  const std::string& subject = entry.batch().request_subject();
  HOOKE_RETURN_IF_ERROR(requests_.Append(subject, entry.SerializeAsString()).status());
  HOOKE_ASSIGN_OR_RETURN(std::optional<RequestEntry> winner, Winner(subject));
  if (winner) return winner;
  HOOKE_RETURN_IF_ERROR(requests_.Sync());
  return Winner(subject);
}

absl::StatusOr<std::optional<Batch>> NatsBatches::Find(const RequestKey& request) {
  if (request.id.empty()) return std::nullopt;
  HOOKE_ASSIGN_OR_RETURN(const auto any, requests_.Last(SubjectOf(request)));
  if (!any) return std::nullopt;
  HOOKE_ASSIGN_OR_RETURN(const auto winner, Winner(SubjectOf(request)));
  if (!winner) return std::nullopt;
  return BatchOf(*winner, request);
}

absl::StatusOr<Batch> NatsBatches::Commit(const Batch& batch, const RequestKey& request) {
  RequestEntry entry;
  entry.set_action(request.action);
  *entry.mutable_batch() = batch;
  HOOKE_ASSIGN_OR_RETURN(const auto winner, Enter(entry));
  if (!winner) return absl::UnavailableError("the queue was too slow to store that; try again");
  return BatchOf(*winner, request);
}

absl::Status NatsBatches::Publish(const Batch& batch) {
  std::vector<std::string> keys(batch.jobs_size());
  for (int i = 0; i < batch.jobs_size(); ++i) {
    HOOKE_ASSIGN_OR_RETURN(keys[i], NatsJobRecords::KeyOf(batch.owner(), batch.jobs(i)));
  }
  HOOKE_RETURN_IF_ERROR(tickets_.Add(keys));
  return Shut(batch);
}

absl::Status NatsBatches::Erase(const Batch& batch) {
  for (const std::string& name : batch.jobs()) {
    HOOKE_ASSIGN_OR_RETURN(const std::string key, NatsJobRecords::KeyOf(batch.owner(), name));
    HOOKE_RETURN_IF_ERROR(records_.Erase(key));
  }
  return Shut(batch);
}

absl::Status NatsBatches::Settle(const Batch& batch) {
  RequestEntry entry;
  entry.set_given_up(true);
  entry.mutable_batch()->set_id(batch.id());
  entry.mutable_batch()->set_request_subject(batch.request_subject());
  HOOKE_ASSIGN_OR_RETURN(const auto winner, Enter(entry));
  return winner && winner->batch().id() == batch.id() ? Publish(batch) : Erase(batch);
}

absl::Status NatsBatches::SettleQuiet() {
  const uint64_t seen_before = newest_seen_;
  for (uint64_t sequence = 0;;) {
    HOOKE_ASSIGN_OR_RETURN(const auto stored, open_.Next("open.*", sequence));
    if (!stored) return absl::OkStatus();
    sequence = stored->sequence;
    newest_seen_ = std::max(newest_seen_, sequence);
    if (sequence > seen_before) continue;
    HOOKE_ASSIGN_OR_RETURN(const Batch batch, ParseStored<Batch>(stored->data));
    HOOKE_ASSIGN_OR_RETURN(const auto opening, Open(batch));  // So that others leave it to us.
    HOOKE_RETURN_IF_ERROR(Settle(batch));
  }
}

}  // namespace hooke::server
