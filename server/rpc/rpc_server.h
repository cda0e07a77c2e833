// The gRPC side of the server. No gRPC header is needed to use it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/backend.h"
#include "server/base/authenticator.h"
#include "server/base/tls.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace hooke::server {

struct RpcOptions {
  // `host:port` or `unix:PATH`. Port 0 takes a free one. Empty listens nowhere; see Adopt.
  std::string listen;
  // A larger request is refused with RESOURCE_EXHAUSTED.
  int64_t max_request_bytes = 1 << 30;
  TlsIdentity tls;
  Authenticator authenticator;
};

// Serves a backend, with gRPC's health and reflection services, until it is destroyed.
class RpcServer {
 public:
  // INVALID_ARGUMENT for a malformed address, and UNAVAILABLE for one that cannot be had.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(Backend& backend,
                                                          const RpcOptions& options);

  // Reports NOT_SERVING, stops the backend's scheduler, and waits for the calls to end. After a
  // second it cancels them, but it still waits for a client that has left its socket full.
  ~RpcServer();

  // Reports NOT_SERVING, refuses new calls, and gives those under way until `deadline`.
  void Drain(Clock::time_point deadline);

  // For a gateway in this process. Calls on it need a token like any other. Where a client
  // certificate is needed, the header `hooke-certificate-bin` holds one that was verified.
  std::shared_ptr<grpc::Channel> LocalChannel();

  // Serves a socket that is connected already, and closes it in the end.
  void Adopt(int socket);

  // Where it listens, with the port that it got.
  const std::string& address() const { return address_; }

 private:
  struct Parts;

  RpcServer(Backend& backend, const RpcOptions& options);

  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace hooke::server
