#include "client/cli/connection.h"

#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <chrono>
#include <cstdlib>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "client/cli/console.h"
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

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address, PrivateServer* server) {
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
  if (address.starts_with("localhost:") || address.starts_with("127.") ||
      address.starts_with("[::1]")) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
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
  absl::Status error(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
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
                                                               : status.error_message()));
  }

  std::string address;
  std::unique_ptr<PrivateServer> server;
  std::shared_ptr<grpc::Channel> channel;
};

Connection::Connection(std::unique_ptr<State> state) : state_(std::move(state)) {}
Connection::Connection(Connection&&) noexcept = default;
Connection& Connection::operator=(Connection&&) noexcept = default;
Connection::~Connection() = default;

absl::StatusOr<Connection> Connection::Open(const std::string& address) {
  auto state = std::make_unique<State>();
  state->address = address;
  if (address.empty()) {
    HOOKE_ASSIGN_OR_RETURN(state->server, PrivateServer::Start());
  }
  return Connection(std::move(state));
}

absl::Status Connection::Exchange(const Message& request, Message& response,
                                  const std::function<absl::Status()>& received) {
  const std::string method = MethodPath(request, response);
  if (method.empty()) return absl::InternalError("no method takes a " + request.GetTypeName());
  if (state_->channel == nullptr) {
    state_->channel = OpenChannel(state_->address, state_->server.get());
  }
  const DeferInterrupt defer;
  grpc::ClientContext context;
  grpc::CompletionQueue queue;
  void* const tag = &queue;
  // On the wire, every kind of method is a pair of streams.
  const auto call = grpc::TemplatedGenericStub<Message, Message>(state_->channel)
                        .PrepareCall(&context, method, &queue);
  call->StartCall(tag);
  bool open = Await(queue, context);
  if (open) {
    call->WriteLast(request, {}, tag);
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
