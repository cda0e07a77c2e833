// The gRPC side of the server. No gRPC header is needed to use it.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/backend.h"
#include "server/base/authenticator.h"
#include "server/base/tls.h"

namespace hooke::server {

struct RpcOptions {
  // `host:port` or `unix:PATH`. Port 0 takes a free one. Empty listens nowhere; see Adopt.
  std::string listen;
  // A larger request is refused with RESOURCE_EXHAUSTED.
  int max_request_bytes = 1 << 30;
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

  // Serves a socket that is connected already, and closes it in the end.
  void Adopt(int socket);

  // Where it listens, with the port that it got.
  const std::string& address() const { return address_; }

 private:
  struct Parts;

  explicit RpcServer(Backend& backend);

  std::unique_ptr<Parts> parts_;
  std::string address_;
};

// OK if the server at `address` reports SERVING within a few seconds.
absl::Status CheckHealth(const std::string& address);

}  // namespace hooke::server
