#include "server/rpc/health_client.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <chrono>

#include "grpc/health/v1/health.pb.h"
#include "server/rpc/grpc_log.h"

namespace hooke::server {
namespace {

constexpr std::chrono::seconds kHealthDeadline(3);

std::shared_ptr<grpc::ChannelCredentials> ProbingCredentials(const TlsIdentity& tls) {
  if (!tls.enabled()) return grpc::InsecureChannelCredentials();
  namespace api = grpc::experimental;
  api::TlsChannelCredentialsOptions options;
  options.set_certificate_provider(std::make_shared<api::StaticDataCertificateProvider>(
      tls.certificate, std::vector<api::IdentityKeyCertPair>{{tls.key, tls.certificate}}));
  options.watch_root_certs();
  options.watch_identity_key_cert_pairs();
  options.set_verify_server_certs(false);
  options.set_check_call_host(false);
  options.set_certificate_verifier(std::make_shared<api::NoOpCertificateVerifier>());
  return api::TlsCredentials(options);
}

}  // namespace

absl::Status CheckHealth(const std::string& address, const TlsIdentity& tls) {
  ForwardGrpcLog();
  using grpc::health::v1::HealthCheckRequest;
  using grpc::health::v1::HealthCheckResponse;
  const HealthCheckRequest request;
  HealthCheckResponse response;

  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  grpc::TemplatedGenericStub<HealthCheckRequest, HealthCheckResponse> stub(
      grpc::CreateCustomChannel(address, ProbingCredentials(tls), arguments));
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
