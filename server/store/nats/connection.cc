#include "server/store/nats/connection.h"

#include <random>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/base/status_macros.h"
#include "server/base/log.h"

namespace hooke::server {
namespace {

using std::chrono::steady_clock;

// A JetStream cluster takes up to 9 seconds to notice that a leader is gone.
constexpr std::chrono::seconds kElectionPatience(20);
constexpr std::chrono::seconds kConnectionPatience(3);
constexpr std::chrono::milliseconds kRetryPause(100);
constexpr int64_t kPingMilliseconds = 5000;

std::string DataOf(const natsMsg* message) {
  const int size = natsMsg_GetDataLength(message);
  return size == 0 ? "" : std::string(natsMsg_GetData(message), size);
}

absl::Status Configure(natsOptions* options, const std::string& urls) {
  std::vector<std::string> servers;
  std::vector<const char*> pointers;
  for (const absl::string_view url : absl::StrSplit(urls, ',')) {
    servers.emplace_back(absl::StripAsciiWhitespace(url));
  }
  pointers.reserve(servers.size());
  for (const std::string& url : servers) {
    if (!url.starts_with("nats://") && !url.starts_with("tls://")) {
      return absl::InvalidArgumentError("a queue's URL starts with nats:// or tls://");
    }
    if (url.starts_with("tls://")) {
      HOOKE_RETURN_IF_ERROR(NatsStatus(natsOptions_SetSecure(options, true)));
    }
    pointers.push_back(url.c_str());
  }
  const auto on_loss = [](natsConnection* connection, void*) {
    if (!natsConnection_IsClosed(connection)) LogWarning("lost the connection to NATS");
  };
  const auto on_return = [](natsConnection*, void*) { LogInfo("connected to NATS again"); };
  const auto on_error = [](natsConnection*, natsSubscription*, natsStatus status, void*) {
    LogWarning(absl::StrCat("NATS: ", natsStatus_GetText(status)));
  };
  for (const natsStatus status : {
           natsOptions_SetServers(options, pointers.data(), static_cast<int>(pointers.size())),
           natsOptions_SetName(options, "hooke-server"),
           natsOptions_SetMaxReconnect(options, -1),
           natsOptions_SetReconnectWait(options, 2 * kRetryPause.count()),
           natsOptions_SetPingInterval(options, kPingMilliseconds),
           natsOptions_SetWriteDeadline(options, 2 * kPingMilliseconds),
           natsOptions_SetSendAsap(options, true),
           natsOptions_SetFailRequestsOnDisconnect(options, true),
           natsOptions_SetDisconnectedCB(options, on_loss, nullptr),
           natsOptions_SetReconnectedCB(options, on_return, nullptr),
           natsOptions_SetErrorHandler(options, on_error, nullptr),
       }) {
    if (status != NATS_OK) return absl::InternalError(natsStatus_GetText(status));
  }
  return absl::OkStatus();
}

absl::Status CannotConnect(natsStatus status) {
  return absl::UnavailableError(
      absl::StrCat("cannot connect to NATS: ", natsStatus_GetText(status)));
}

}  // namespace

std::string UniqueToken() {
  thread_local std::random_device entropy;
  return absl::StrFormat("%08x%08x%08x", entropy(), entropy(), entropy());
}

absl::Status NatsStatus(natsStatus status, jsErrCode code) {
  if (status == NATS_OK) return absl::OkStatus();
  std::string cause = natsStatus_GetText(status);
  if (const char* detail = nats_GetLastError(nullptr); code != 0 && detail != nullptr) {
    // Without the place in libnats that it starts with.
    cause = std::vector<std::string>(absl::StrSplit(detail, absl::MaxSplits("): ", 1))).back();
  }
  switch (code) {
    case JSNoMessageFoundErr:
    case JSConsumerNotFoundErr:
    case JSStreamNotFoundErr:
      return absl::NotFoundError("NATS: " + cause);
    case JSAccountResourcesExceededErr:
    case JSInsufficientResourcesErr:
    case JSStorageResourcesExceededErr:
    case JSStreamStoreFailedErr:
      return absl::ResourceExhaustedError("the queue has no room: NATS says: " + cause);
    default:
      return absl::UnavailableError("the server cannot use its queue: NATS says: " + cause);
  }
}

absl::Status StreamStatus(natsStatus status, jsErrCode code) {
  absl::Status result = NatsStatus(status, code);
  if (!absl::IsNotFound(result)) return result;
  return absl::UnavailableError(
      absl::StrCat("the server cannot use its queue: ", result.message()));
}

// libnats may still deliver a message after its subscription is gone, so it shares these.
struct NatsConnection::Listeners {
  struct Listener {
    std::shared_ptr<Listeners> all;
    Hear hear;
  };

  std::mutex mutex;
  bool closed = false;
  std::vector<std::pair<std::string, Hear>> wanted;  // With their subjects.
  std::vector<NatsOwned<natsSubscription>> subscriptions;
};

NatsConnection::NatsConnection(NatsOwned<natsOptions> options)
    : options_(std::move(options)), listeners_(std::make_shared<Listeners>()) {}

NatsConnection::~NatsConnection() { Close(); }

absl::StatusOr<std::unique_ptr<NatsConnection>> NatsConnection::Open(const std::string& urls) {
  natsOptions* raw_options = nullptr;
  HOOKE_RETURN_IF_ERROR(NatsStatus(natsOptions_Create(&raw_options)));
  NatsOwned<natsOptions> options(raw_options, natsOptions_Destroy);
  HOOKE_RETURN_IF_ERROR(Configure(options.get(), urls));

  natsConnection* connection = nullptr;
  const auto give_up = steady_clock::now() + kConnectionPatience;
  while (const natsStatus status = natsConnection_Connect(&connection, options.get())) {
    if (status == NATS_INVALID_ARG) return absl::InvalidArgumentError("that is not a valid URL");
    if (status != NATS_NO_SERVER || steady_clock::now() > give_up) return CannotConnect(status);
    std::this_thread::sleep_for(kRetryPause);
  }
  std::unique_ptr<NatsConnection> self(new NatsConnection(std::move(options)));
  HOOKE_RETURN_IF_ERROR(self->Adopt({connection, natsConnection_Destroy}));
  return self;
}

absl::Status NatsConnection::ReopenIfClosed() {
  if (closed_ || !natsConnection_IsClosed(raw().get())) return absl::OkStatus();
  natsConnection* connection = nullptr;
  const natsStatus status = natsConnection_Connect(&connection, options_.get());
  if (status != NATS_OK) return CannotConnect(status);
  HOOKE_RETURN_IF_ERROR(Adopt({connection, natsConnection_Destroy}));
  LogInfo("connected to NATS again");
  return absl::OkStatus();
}

absl::Status NatsConnection::Adopt(const std::shared_ptr<natsConnection>& connection) {
  if (const int64_t allowed = natsConnection_GetMaxPayload(connection.get());
      allowed < kLargestMessage) {
    return absl::UnavailableError(absl::StrFormat(
        "NATS has a max_payload of %d bytes, and hooke needs %d", allowed, kLargestMessage));
  }
  jsOptions settings;
  jsOptions_Init(&settings);
  settings.Wait = kAnswerTime.count();
  jsCtx* raw_jetstream = nullptr;
  HOOKE_RETURN_IF_ERROR(
      NatsStatus(natsConnection_JetStream(&raw_jetstream, connection.get(), &settings)));
  const std::shared_ptr<jsCtx> jetstream(raw_jetstream, jsCtx_Destroy);

  std::vector<NatsOwned<natsSubscription>> outdated;
  const std::lock_guard listening(listeners_->mutex);
  if (listeners_->closed) return NatsStatus(NATS_CONNECTION_CLOSED);
  outdated.swap(listeners_->subscriptions);
  for (const auto& [subject, hear] : listeners_->wanted) {
    HOOKE_RETURN_IF_ERROR(Subscribe(connection.get(), subject, hear));
  }
  const std::lock_guard lock(mutex_);
  connection_ = connection;
  jetstream_ = jetstream;
  return absl::OkStatus();
}

std::shared_ptr<natsConnection> NatsConnection::raw() const {
  const std::lock_guard lock(mutex_);
  return connection_;
}

std::shared_ptr<jsCtx> NatsConnection::jetstream() const {
  const std::lock_guard lock(mutex_);
  return jetstream_;
}

void NatsConnection::Close() {
  closed_ = true;
  std::vector<NatsOwned<natsSubscription>> subscriptions;
  {
    const std::lock_guard lock(listeners_->mutex);
    listeners_->closed = true;
    subscriptions.swap(listeners_->subscriptions);
  }
  natsConnection_Close(raw().get());
}

absl::Status NatsConnection::Health() const {
  if (natsConnection_Status(raw().get()) == NATS_CONN_STATUS_CONNECTED) return absl::OkStatus();
  return absl::UnavailableError("the server cannot use its queue: it is not connected to NATS");
}

absl::Status NatsConnection::Retry(const std::function<absl::Status()>& attempt) const {
  const auto start = steady_clock::now();
  auto last_connected = start;
  while (true) {
    absl::Status status = Health();
    if (status.ok()) {
      status = attempt();
      last_connected = steady_clock::now();
    }
    const auto now = steady_clock::now();
    if (!absl::IsUnavailable(status) || closed_ || now > start + kElectionPatience ||
        now > last_connected + kConnectionPatience) {
      return status;
    }
    std::this_thread::sleep_for(kRetryPause);
  }
}

void NatsConnection::Publish(const std::string& subject, std::string_view data,
                             const std::string& reply) {
  if (!Health().ok()) return;  // libnats would keep it, and send it when it is out of date.
  const int size = static_cast<int>(data.size());
  if (reply.empty()) {
    natsConnection_Publish(raw().get(), subject.c_str(), data.data(), size);
  } else {
    natsConnection_PublishRequest(raw().get(), subject.c_str(), reply.c_str(), data.data(), size);
  }
}

absl::Status NatsConnection::Subscribe(natsConnection* connection, const std::string& subject,
                                       Hear hear) {
  using Listener = Listeners::Listener;
  const auto on_message = [](natsConnection*, natsSubscription*, natsMsg* raw, void* closure) {
    const NatsOwned<natsMsg> message(raw, natsMsg_Destroy);
    const Listener& listener = *static_cast<Listener*>(closure);
    const std::lock_guard lock(listener.all->mutex);
    if (!listener.all->closed) listener.hear(DataOf(raw));
  };
  const auto on_end = [](void* closure) { delete static_cast<Listener*>(closure); };
  auto listener = std::make_unique<Listener>(Listener{listeners_, std::move(hear)});
  natsSubscription* subscription = nullptr;
  HOOKE_RETURN_IF_ERROR(NatsStatus(natsConnection_Subscribe(
      &subscription, connection, subject.c_str(), on_message, listener.get())));
  natsSubscription_SetOnCompleteCB(subscription, on_end, listener.release());
  listeners_->subscriptions.emplace_back(subscription, natsSubscription_Destroy);
  return absl::OkStatus();
}

absl::Status NatsConnection::Listen(const std::string& subject,
                                    std::function<void(const std::string&)> hear) {
  {
    const std::lock_guard lock(listeners_->mutex);
    HOOKE_RETURN_IF_ERROR(Subscribe(raw().get(), subject, hear));
    listeners_->wanted.emplace_back(subject, std::move(hear));
  }
  // Until NATS has the subscription, it tells others that nobody listens.
  return Retry(
      [&] { return NatsStatus(natsConnection_FlushTimeout(raw().get(), kAnswerTime.count())); });
}

NatsInbox::NatsInbox(NatsConnection& connection) : subject_("_INBOX." + UniqueToken()) {
  natsSubscription* subscription = nullptr;
  natsConnection_SubscribeSync(&subscription, connection.raw().get(), subject_.c_str());
  subscription_.reset(subscription);  // Receive reports a failure.
}

absl::StatusOr<NatsInbox::Message> NatsInbox::Receive(std::chrono::milliseconds patience) {
  natsMsg* raw = nullptr;
  HOOKE_RETURN_IF_ERROR(
      NatsStatus(natsSubscription_NextMsg(&raw, subscription_.get(), patience.count())));
  const NatsOwned<natsMsg> message(raw, natsMsg_Destroy);
  const char* reply = natsMsg_GetReply(raw);
  return Message{.data = DataOf(raw), .reply = reply == nullptr ? "" : reply};
}

}  // namespace hooke::server
