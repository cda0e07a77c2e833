#include "server/rpc/rpc_server.h"

#include <fcntl.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server_posix.h>

#include <chrono>

#include "absl/strings/str_cat.h"
#include "server/base/log.h"
#include "server/rpc/grpc_log.h"
#include "server/rpc/listen_address.h"
#include "server/rpc/services.h"

namespace hooke::server {
namespace {

constexpr std::chrono::seconds kShutdownGrace(1);
constexpr int kShortestPingMilliseconds = 5000;
constexpr int kKeepaliveMilliseconds = 600'000;

// gRPC's threads take the brief turns of control loops; see Routine::WakeHere.
void EnlargeNewStacks() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

std::shared_ptr<grpc::ServerCredentials> ListeningCredentials(const TlsIdentity& tls) {
  if (!tls.enabled()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      tls.client_ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                            : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls.client_ca;
  options.pem_key_cert_pairs.push_back({tls.key, tls.certificate});
  return grpc::SslServerCredentials(options);
}

void DeclareMetricsOf(const char* service) {
  const google::protobuf::ServiceDescriptor& methods =
      *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(service);
  for (int i = 0; i < methods.method_count(); ++i) DeclareCallMetrics(methods.method(i)->name());
}

}  // namespace

Caller CallerOf(const grpc::CallbackServerContext& context) {
  const auto header = [&](const char* name) {
    const auto found = context.client_metadata().find(name);
    return found == context.client_metadata().end()
               ? ""
               : std::string(found->second.begin(), found->second.end());
  };
  Caller caller{.authorization = header("authorization"), .address = context.peer()};
  const std::shared_ptr<const grpc::AuthContext> peer = context.auth_context();
  const auto property = [&](const char* name) {
    const std::vector<grpc::string_ref> values = peer->FindPropertyValues(name);
    return values.empty() ? "" : std::string(values[0].begin(), values[0].end());
  };
  // Where certificates count, a call without TLS can only have come from within the process.
  const bool tls = peer != nullptr && property(GRPC_TRANSPORT_SECURITY_TYPE_PROPERTY_NAME) ==
                                          GRPC_SSL_TRANSPORT_SECURITY_TYPE;
  const std::string certificate =
      tls ? property(GRPC_X509_PEM_CERT_PROPERTY_NAME) : header("hooke-certificate-bin");
  // Parsing a certificate takes longer than a small call.
  thread_local std::pair<std::string, std::string> last;
  if (certificate != last.first) last = {certificate, CertificateName(certificate)};
  caller.certificate_name = last.second;
  return caller;
}

struct RpcServer::Parts {
  Backend& backend;
  AdmissionControl admission;
  SimulationService simulations{admission, backend.simulations()};
  SessionService sessions{admission, backend.sessions()};
  JobService jobs{admission, backend.jobs()};
  SceneService scenes{admission, backend.scenes()};
  std::unique_ptr<grpc::Server> server;
};

RpcServer::RpcServer(Backend& backend, const RpcOptions& options)
    : parts_(new Parts{backend,
                       {backend.scheduler(), options.authenticator, backend.quotas().streams,
                        !options.tls.client_ca.empty()}}) {}

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(Backend& backend,
                                                            const RpcOptions& options) {
  EnlargeNewStacks();
  ForwardGrpcLog();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  std::unique_ptr<RpcServer> self(new RpcServer(backend, options));
  Parts& parts = *self->parts_;

  grpc::ServerBuilder builder;
  builder.RegisterService(&parts.simulations)
      .RegisterService(&parts.sessions)
      .RegisterService(&parts.jobs)
      .RegisterService(&parts.scenes)
      .SetMaxReceiveMessageSize(static_cast<int>(options.max_request_bytes))
      .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)
      // A caller that has vanished gives its streams back.
      .AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds)
      .AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMilliseconds)
      .AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0)
      .AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1)
      .AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                          kShortestPingMilliseconds);
  ListenAddress address;
  int port = 0;
  if (!options.listen.empty()) {
    HOOKE_ASSIGN_OR_RETURN(address, ListenAddress::Parse(options.listen));
    HOOKE_RETURN_IF_ERROR(address.CheckFree());
    builder.AddListeningPort(options.listen, ListeningCredentials(options.tls), &port);
  }
  parts.server = builder.BuildAndStart();
  if (!parts.server) return absl::UnavailableError("gRPC cannot listen there");

  for (const char* service :
       {v1::SimulationService::service_full_name(), v1::SessionService::service_full_name(),
        v1::JobService::service_full_name(), v1::SceneService::service_full_name()}) {
    parts.server->GetHealthCheckService()->SetServingStatus(service, true);
    if (!options.listen.empty()) DeclareMetricsOf(service);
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

void RpcServer::Drain(Clock::time_point deadline) {
  parts_->server->GetHealthCheckService()->Shutdown();
  if (const int64_t left = parts_->admission.Drain(deadline); left > 0) {
    LogWarning("ending the calls that are still under way", {{"calls", absl::StrCat(left)}});
  }
}

std::shared_ptr<grpc::Channel> RpcServer::LocalChannel() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return parts_->server->InProcessChannel(arguments);
}

void RpcServer::Adopt(int socket) {
  fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_NONBLOCK);  // gRPC requires it.
  grpc::AddInsecureChannelFromFd(parts_->server.get(), socket);
}

}  // namespace hooke::server
