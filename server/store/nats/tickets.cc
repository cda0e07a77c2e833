#include "server/store/nats/tickets.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

namespace hooke::server {
namespace {

using std::chrono::nanoseconds;

constexpr char kConsumer[] = "workers";
constexpr std::chrono::milliseconds kPullTime(500);
constexpr int kMostIdleTakers = 10'000;

// `reply` is $JS.ACK.stream.consumer.deliveries.sequence and three more tokens. Later servers may
// put a domain and an account before the stream.
bool ReadDelivery(const std::string& reply, NatsTickets::Ticket& ticket) {
  constexpr size_t kShortForm = 9;
  const std::vector<std::string> tokens = absl::StrSplit(reply, '.');
  const size_t at = tokens.size() == kShortForm ? 4 : 6;
  return tokens.size() >= kShortForm && absl::SimpleAtoi(tokens[at], &ticket.deliveries) &&
         absl::SimpleAtoi(tokens[at + 1], &ticket.sequence);
}

}  // namespace

NatsTickets::NatsTickets(NatsAccount& account, const std::string& name)
    : connection_(account.connection()),
      stream_(account, name, NatsStream::Keeps::kUntilAcknowledged) {}

absl::Status NatsTickets::Declare(std::optional<std::chrono::milliseconds> lease) {
  HOOKE_RETURN_IF_ERROR(stream_.Declare());
  const char* stream = stream_.name().c_str();
  return connection_.Retry([&] {
    jsConsumerInfo* raw = nullptr;
    jsErrCode code{};
    natsStatus status =
        js_GetConsumerInfo(&raw, connection_.jetstream().get(), stream, kConsumer, nullptr, &code);
    const NatsOwned<jsConsumerInfo> info(raw, jsConsumerInfo_Destroy);
    if (status == NATS_OK) {
      lease_ = std::chrono::ceil<std::chrono::milliseconds>(nanoseconds(info->Config->AckWait));
      if (!lease || *lease == lease_.load()) return absl::OkStatus();
    }
    if (status == NATS_OK || code == JSConsumerNotFoundErr) {
      lease_ = lease.value_or(lease_);
      jsConsumerConfig config;
      jsConsumerConfig_Init(&config);
      config.Durable = kConsumer;
      config.AckPolicy = js_AckExplicit;
      config.AckWait = nanoseconds(lease_.load()).count();
      config.MaxAckPending = std::numeric_limits<int32_t>::max();
      config.MaxWaiting = kMostIdleTakers;
      status =
          js_AddConsumer(nullptr, connection_.jetstream().get(), stream, &config, nullptr, &code);
    }
    const absl::Status result = NatsStatus(status, code);
    return absl::IsNotFound(result) ? absl::UnavailableError(result.message()) : result;
  });
}

absl::Status NatsTickets::Add(const std::vector<std::string>& tickets) {
  std::vector<NatsStream::Entry> entries;
  entries.reserve(tickets.size());
  for (const std::string& ticket : tickets)
    entries.push_back({.subject = "ticket", .data = ticket});
  return stream_.AppendAll(entries);
}

// Each pull has an inbox of its own. With libnats's shared one, a late ticket would lie there
// unrenewed until the next pull.
absl::StatusOr<std::optional<NatsTickets::Ticket>> NatsTickets::Take() {
  NatsInbox inbox(connection_);
  HOOKE_RETURN_IF_ERROR(connection_.Health());
  connection_.Publish(
      absl::StrCat("$JS.API.CONSUMER.MSG.NEXT.", stream_.name(), ".", kConsumer),
      absl::StrFormat(R"({"batch":1,"expires":%d})", nanoseconds(kPullTime).count()),
      inbox.subject());
  HOOKE_ASSIGN_OR_RETURN(NatsInbox::Message message,
                         inbox.Receive(kPullTime + NatsConnection::kAnswerTime));
  Ticket ticket{.id = UniqueToken(), .data = std::move(message.data)};
  if (!ReadDelivery(message.reply, ticket)) return std::nullopt;  // The pull has expired.
  const std::lock_guard lock(mutex_);
  held_[ticket.id] = message.reply;
  return ticket;
}

void NatsTickets::Settle(const std::string& id, const std::string& verdict) {
  const std::lock_guard lock(mutex_);
  const auto held = held_.extract(id);
  if (held && !verdict.empty()) connection_.Publish(held.mapped(), verdict);
}

void NatsTickets::Discard(const std::string& id) { Settle(id, "+ACK"); }

void NatsTickets::PutBack(const std::string& id, std::chrono::milliseconds delay) {
  Settle(id, delay.count() == 0
                 ? "-NAK"
                 : absl::StrFormat(R"(-NAK {"delay":%d})", nanoseconds(delay).count()));
}

void NatsTickets::LetGo(const std::string& id) { Settle(id, ""); }

void NatsTickets::Renew() {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, reply] : held_) connection_.Publish(reply, "+WPI");
}

absl::StatusOr<NatsTickets::Counts> NatsTickets::Count() {
  HOOKE_RETURN_IF_ERROR(connection_.Health());
  jsConsumerInfo* raw = nullptr;
  jsErrCode code{};
  const natsStatus status = js_GetConsumerInfo(&raw, connection_.jetstream().get(),
                                               stream_.name().c_str(), kConsumer, nullptr, &code);
  const NatsOwned<jsConsumerInfo> info(raw, jsConsumerInfo_Destroy);
  HOOKE_RETURN_IF_ERROR(NatsStatus(status, code));
  return Counts{.waiting = static_cast<int64_t>(info->NumPending),
                .taken = info->NumAckPending,
                .idle_takers = info->NumWaiting};
}

}  // namespace hooke::server
