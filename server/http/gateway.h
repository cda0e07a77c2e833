// What `--http` serves: the viewer's page, and the API in the form that a browser can call.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/http/grpc_web.h"
#include "server/http/listener.h"

namespace hooke::server {

// A body is held in memory before its credentials are checked, so it has a limit of its own.
inline constexpr size_t kMostHttpBodyBytes = 64 << 20;

struct GatewayOptions {
  HttpListenerOptions listener;
  // The names that the server answers to, besides the one that it listens on. See CheckOrigin.
  std::vector<std::string> hosts;
  // If it is not empty, every call must carry it in the header `Hooke-Viewer-Key`.
  std::string key;
};

// Calls go to `channel`, whose server checks their credentials. The page is read once, here, so no
// request's path reaches the file system. Fails as HttpListener::Start does.
absl::StatusOr<std::unique_ptr<HttpListener>> StartGateway(GatewayOptions options,
                                                           std::shared_ptr<grpc::Channel> channel);

}  // namespace hooke::server
