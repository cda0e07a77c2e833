#include "server/startup.h"

#include <algorithm>
#include <random>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "core/base/status_macros.h"
#include "server/base/log.h"
#include "server/credentials.h"
#include "server/scenes/scene_handlers.h"

namespace hooke::server {
namespace {

// 128 random bits.
std::string NewViewerKey() {
  std::random_device entropy("/dev/urandom");
  return absl::StrFormat("%08x%08x%08x%08x", entropy(), entropy(), entropy(), entropy());
}

}  // namespace

int Fail(const std::string& what, const absl::Status& cause) {
  LogError(what, cause);
  return absl::IsInvalidArgument(cause) ? kBadUsage : kFailed;
}

absl::StatusOr<std::unique_ptr<HttpListener>> OfferViewer(const ServerOptions& options,
                                                          RpcServer& server, Backend& backend) {
  GatewayOptions http = options.http;
  if (http.listener.listen.empty()) return nullptr;
  if (const absl::Status safe = CheckExposure(http.listener.listen, options); !safe.ok()) {
    if (!options.private_socket) return safe;
    return absl::InvalidArgumentError(
        "a private server takes a loopback HOST:PORT; for others, run `hooke-server --http`");
  }
  std::string fragment;
  if (options.private_socket) {
    http.key = NewViewerKey();
    fragment = "#key=" + http.key;
    // A browser may take the name for ::1, where another user could listen on the same port.
    http.listener.listen =
        absl::StrReplaceAll(http.listener.listen, {{"localhost:", "127.0.0.1:"}});
  }
  const TlsIdentity& tls = options.rpc.tls;
  http.listener.certificate = tls.certificate;
  http.listener.key = tls.key;
  http.listener.client_ca = tls.client_ca;
  http.listener.max_body_bytes =
      std::min<size_t>(options.rpc.max_request_bytes, kMostHttpBodyBytes);
  HOOKE_ASSIGN_OR_RETURN(auto gateway, StartGateway(std::move(http), server.LocalChannel()));
  const std::string url = (tls.enabled() ? "https://" : "http://") + gateway->address() + "/";
  backend.scenes().SetViewerUrl(url + fragment);
  LogInfo("the viewer is at " + url);
  return gateway;
}

}  // namespace hooke::server
