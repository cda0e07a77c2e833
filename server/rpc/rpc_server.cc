#include "server/rpc/rpc_server.h"

#include <fcntl.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server_posix.h>

#include <chrono>

#include "absl/strings/str_cat.h"
#include "grpc/health/v1/health.pb.h"
#include "server/rpc/listen_address.h"
#include "server/rpc/services.h"

namespace hooke::server {
namespace {

constexpr std::chrono::seconds kShutdownGrace(1);
constexpr std::chrono::seconds kHealthDeadline(3);
constexpr int kShortestPingMilliseconds = 5000;

void ForwardGrpcLog(gpr_log_func_args* entry) {
  LogWarning(absl::StrCat("gRPC: ", entry->message));
}

}  // namespace

struct RpcServer::Parts {
  Backend& backend;
  SimulationService simulations{backend.scheduler(), backend.simulations()};
  SessionService sessions{backend.scheduler(), backend.sessions()};
  JobService jobs{backend.scheduler(), backend.jobs()};
  std::unique_ptr<grpc::Server> server;
};

RpcServer::RpcServer(Backend& backend) : parts_(new Parts{backend}) {}

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(Backend& backend,
                                                            const RpcOptions& options) {
  gpr_set_log_function(ForwardGrpcLog);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  std::unique_ptr<RpcServer> self(new RpcServer(backend));
  Parts& parts = *self->parts_;

  grpc::ServerBuilder builder;
  builder.RegisterService(&parts.simulations)
      .RegisterService(&parts.sessions)
      .RegisterService(&parts.jobs)
      .SetMaxReceiveMessageSize(options.max_request_bytes)
      .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)
      .AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1)
      .AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                          kShortestPingMilliseconds);
  ListenAddress address;
  int port = 0;
  if (!options.listen.empty()) {
    HOOKE_ASSIGN_OR_RETURN(address, ListenAddress::Parse(options.listen));
    HOOKE_RETURN_IF_ERROR(address.CheckFree());
    builder.AddListeningPort(options.listen, grpc::InsecureServerCredentials(), &port);
  }
  parts.server = builder.BuildAndStart();
  if (!parts.server) return absl::UnavailableError("gRPC cannot listen there");

  for (const char* service :
       {v1::SimulationService::service_full_name(), v1::SessionService::service_full_name(),
        v1::JobService::service_full_name()}) {
    parts.server->GetHealthCheckService()->SetServingStatus(service, true);
  }
  if (!options.listen.empty()) self->address_ = address.WithPort(port);
  return self;
}

RpcServer::~RpcServer() {
  if (!parts_->server) return;
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->backend.scheduler().Stop();
  parts_->server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
}

void RpcServer::Adopt(int socket) {
  fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_NONBLOCK);  // gRPC requires it.
  grpc::AddInsecureChannelFromFd(parts_->server.get(), socket);
}

absl::Status CheckHealth(const std::string& address) {
  using grpc::health::v1::HealthCheckRequest;
  using grpc::health::v1::HealthCheckResponse;
  const HealthCheckRequest request;
  HealthCheckResponse response;

  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  grpc::TemplatedGenericStub<HealthCheckRequest, HealthCheckResponse> stub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kHealthDeadline);
  grpc::CompletionQueue queue;
  const auto call =
      stub.PrepareUnaryCall(&context, "/grpc.health.v1.Health/Check", request, &queue);
  call->StartCall();
  grpc::Status status;
  call->Finish(&response, &status, &status);
  void* tag = nullptr;
  bool ok = false;
  queue.Next(&tag, &ok);

  if (!status.ok()) return absl::UnavailableError(status.error_message());
  if (response.status() != HealthCheckResponse::SERVING)
    return absl::UnavailableError("it reports that it is not serving");
  return absl::OkStatus();
}

}  // namespace hooke::server
