#include "client/cli/connection.h"

#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/cli/console.h"
#include "client/cli/credentials.h"
#include "client/cli/private_server.h"
#include "client/cli/signals.h"
#include "core/base/status_macros.h"

namespace hooke::client {
namespace {

using google::protobuf::Message;

constexpr char kErrorInfoPayload[] = "hooke/error-info";
constexpr auto kIdleInterval = std::chrono::milliseconds(50);
constexpr int kConnectTimeoutMs = 4000;
constexpr int kKeepaliveMs = 30'000;

// The path of the method that takes `request` and gives `response`, or "" if there is none.
std::string MethodPath(const Message& request, const Message& response) {
  const google::protobuf::FileDescriptor& file = *request.GetDescriptor()->file();
  for (int s = 0; s < file.service_count(); ++s) {
    for (int m = 0; m < file.service(s)->method_count(); ++m) {
      const google::protobuf::MethodDescriptor& method = *file.service(s)->method(m);
      if (method.input_type() == request.GetDescriptor() &&
          method.output_type() == response.GetDescriptor()) {
        return absl::StrCat("/", file.service(s)->full_name(), "/", method.name());
      }
    }
  }
  return "";
}

std::shared_ptr<grpc::Channel> OpenChannel(const Credentials& credentials, PrivateServer* server) {
  // Every failure is reported through a status, which gRPC's own log would only repeat.
  if (std::getenv("GRPC_VERBOSITY") == nullptr) gpr_set_log_function([](gpr_log_func_args*) {});
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  if (server != nullptr) {
    return grpc::CreateCustomInsecureChannelFromFd("private", server->TakeSocket(), arguments);
  }
  // Despite its name, this is how long one attempt to connect may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kConnectTimeoutMs);
  // A quiet stream must not wait forever on a server that has vanished.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A new channel then connects at once, where a shared one would wait out its back-off.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (credentials.IsLocal()) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto security =
      credentials.tls
          ? grpc::SslCredentials({credentials.authority, credentials.key, credentials.certificate})
          : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel(credentials.target, security, arguments);
}

// A copy of `request` that has `id`, or null if there is no id or no place for one.
std::unique_ptr<Message> WithRequestId(const Message& request, const std::string& id) {
  const auto* field = request.GetDescriptor()->FindFieldByName("request_id");
  if (id.empty() || field == nullptr) return nullptr;
  std::unique_ptr<Message> copy(request.New());
  copy->CopyFrom(request);
  copy->GetReflection()->SetString(copy.get(), field, id);
  return copy;
}

// Waits for the one operation on `queue`, and returns whether it succeeded.
bool Await(grpc::CompletionQueue& queue, grpc::ClientContext& context) {
  void* tag = nullptr;
  bool ok = false;
  do {
    if (Interrupted()) context.TryCancel();
    Idle();
  } while (queue.AsyncNext(&tag, &ok, std::chrono::system_clock::now() + kIdleInterval) ==
           grpc::CompletionQueue::TIMEOUT);
  return ok;
}

// The error that a hooke server sent, if this is one.
std::optional<absl::Status> ServerError(const grpc::Status& status) {
  v1::ErrorTrailer trailer;
  if (!trailer.ParseFromString(status.error_details()) || trailer.details().empty() ||
      status.error_code() == grpc::StatusCode::CANCELLED) {
    return std::nullopt;
  }
  const bool unknown = status.error_code() == grpc::StatusCode::UNAUTHENTICATED;
  absl::Status error(
      static_cast<absl::StatusCode>(status.error_code()),
      status.error_message() + (unknown ? "; see --token-file, HOOKE_TOKEN and --tls-cert" : ""));
  error.SetPayload(kErrorInfoPayload, absl::Cord(trailer.details(0).info().SerializeAsString()));
  return error;
}

}  // namespace

struct Connection::State {
  // Explains a call that failed on the way, or that something other than hooke answered.
  absl::Status TransportError(const grpc::Status& status, bool answered) const {
    if (status.error_code() == grpc::StatusCode::RESOURCE_EXHAUSTED &&
        status.error_message().find("larger than max") != std::string::npos) {
      return absl::InvalidArgumentError("the request is past the server's limit on size: " +
                                        status.error_message());
    }
    if (server != nullptr) {
      return absl::UnavailableError("the private server " +
                                    server->Stop().value_or("failed: " + status.error_message()));
    }
    return absl::UnavailableError(absl::StrCat(
        answered ? "lost the server at " : "cannot reach a hooke server at ", address, ": ",
        status.error_code() == grpc::StatusCode::UNIMPLEMENTED ? "it lacks this method"
                                                               : status.error_message(),
        answered ? "" : TlsAdvice(status)));
  }

  const char* TlsAdvice(const grpc::Status& status) const {
    const std::string cause = status.error_message();
    if (!absl::StrContains(cause, "handshake") && !absl::StrContains(cause, "Socket closed") &&
        !absl::StrContains(cause, "reset by peer") && !absl::StrContains(cause, "Broken pipe")) {
      return "";
    }
    return credentials.tls ? "; check that it serves TLS, that --tls-ca vouches for it, and "
                             "whether it needs --tls-cert"
                           : "; if it serves TLS, use tls://ADDRESS or --tls-ca";
  }

  std::string address;
  Credentials credentials;
  std::string request_id;
  std::chrono::duration<double> patience{0};
  int64_t answers = 0;
  std::unique_ptr<PrivateServer> server;
  std::shared_ptr<grpc::Channel> channel;
};

Connection::Connection(std::unique_ptr<State> state) : state_(std::move(state)) {}
Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

absl::StatusOr<Connection> Connection::Open(const Options& options) {
  auto state = std::make_unique<State>();
  state->address = options.server;
  state->request_id = options.request_id;
  state->patience = std::chrono::duration<double>(options.reconnect.value_or(300));
  if (options.server.empty()) {
    HOOKE_ASSIGN_OR_RETURN(state->server, PrivateServer::Start(options.private_flags));
  } else {
    HOOKE_ASSIGN_OR_RETURN(state->credentials,
                           Credentials::For(options.server, options.credentials));
  }
  return Connection(std::move(state));
}

absl::Status Connection::Persist(const std::function<absl::Status()>& attempt) {
  constexpr int kLongestPause = 40;  // In idle intervals.
  auto lost = std::chrono::steady_clock::now();
  for (int pause = 0;; pause = std::min(2 * pause, kLongestPause)) {
    const int64_t answers = state_->answers;
    absl::Status status = attempt();
    if (!absl::IsUnavailable(status) || state_->server != nullptr || state_->answers == 0)
      return status;
    const bool newly_lost = state_->answers > answers || pause == 0;
    if (newly_lost) lost = std::chrono::steady_clock::now();
    if (std::chrono::steady_clock::now() - lost >= state_->patience) return status;
    if (newly_lost) {
      Say("warning: " + std::string(status.message()) + "; reconnecting");
      pause = 2;
    }
    state_->channel = nullptr;
    for (int i = 0; i < pause; ++i) {
      Idle();
      std::this_thread::sleep_for(kIdleInterval);
    }
  }
}

absl::Status Connection::Exchange(const Message& request, Message& response,
                                  const std::function<absl::Status()>& received) {
  const std::string method = MethodPath(request, response);
  if (method.empty()) return absl::InternalError("no method takes a " + request.GetTypeName());
  if (state_->channel == nullptr) {
    state_->channel = OpenChannel(state_->credentials, state_->server.get());
  }
  const DeferInterrupt defer;
  grpc::ClientContext context;
  const std::string& token = state_->credentials.token;
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
  grpc::CompletionQueue queue;
  void* const tag = &queue;
  // On the wire, every kind of method is a pair of streams.
  const auto call = grpc::TemplatedGenericStub<Message, Message>(state_->channel)
                        .PrepareCall(&context, method, &queue);
  call->StartCall(tag);
  bool open = Await(queue, context);
  if (open) {
    const std::unique_ptr<Message> identified = WithRequestId(request, state_->request_id);
    call->WriteLast(identified ? *identified : request, {}, tag);
    Await(queue, context);  // If it failed, so does the first read.
  }
  absl::Status handled;
  bool answered = false;
  while (open && handled.ok() && !Interrupted()) {
    call->Read(&response, tag);
    open = Await(queue, context);
    if (open) handled = received();
    answered |= open;
  }
  state_->answers += answered ? 1 : 0;
  if (open) context.TryCancel();
  grpc::Status status;
  call->Finish(&status, tag);
  Await(queue, context);

  if (Interrupted()) return absl::CancelledError("interrupted");
  if (!handled.ok()) return handled;
  if (status.ok()) return answered ? handled : absl::UnavailableError("the server sent no answer");
  if (std::optional<absl::Status> error = ServerError(status)) return *std::move(error);
  return state_->TransportError(status, answered);
}

std::optional<v1::ErrorInfo> ErrorInfoOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kErrorInfoPayload);
  v1::ErrorInfo info;
  if (!payload || !info.ParseFromString(std::string(*payload))) return std::nullopt;
  return info;
}

}  // namespace hooke::client
