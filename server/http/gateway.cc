#include "server/http/gateway.h"

#include <filesystem>
#include <fstream>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "server/base/authenticator.h"
#include "server/base/log.h"
#include "server/http/origin.h"
#include "server/scenes/shared_folder.h"

namespace hooke::server {
namespace {

// The editor and the plots set styles of their own. Nothing else is inline, or from elsewhere.
constexpr char kContentPolicy[] =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

constexpr char kPageMissing[] =
    "The viewer's page is not installed: hooke-server looks for it in ../share/hooke/web beside "
    "its own folder. `./dev build` puts it there.\n";

// The files of the page, by their path in a request.
using PageFiles = std::map<std::string, std::string>;

PageFiles ReadPage(const std::filesystem::path& folder) {
  PageFiles files;
  std::error_code missing;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, missing)) {
    if (!entry.is_regular_file()) continue;
    std::ostringstream content;
    content << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    files["/" + entry.path().lexically_relative(folder).string()] = content.str();
  }
  return files;
}

const char* MediaType(const std::string& path) {
  if (path.ends_with(".html")) return "text/html; charset=utf-8";
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  if (path.ends_with(".svg")) return "image/svg+xml";
  return "text/plain; charset=utf-8";
}

HttpReply ServePage(const PageFiles& files, const std::string& path) {
  const auto file = files.find(path == "/" ? "/index.html" : path);
  if (file == files.end()) {
    return {.status = 404, .body = files.empty() ? kPageMissing : "There is no such page.\n"};
  }
  // An asset's name holds a hash of its content.
  const char* cache = path.starts_with("/assets/") ? "max-age=31536000, immutable" : "no-cache";
  return {.content_type = MediaType(file->first),
          .body = file->second,
          .headers = {{"Cache-Control", cache}}};
}

struct GatewayRoutes {
  std::vector<std::string> hosts;
  bool tls = false;
  PageFiles page;
  std::shared_ptr<grpc::Channel> channel;
  Authenticator keys;

  absl::Status CheckKey(const HttpRequest& request) const {
    if (keys.OwnerOf("Bearer " + request.Header("hooke-viewer-key")).ok()) return absl::OkStatus();
    return absl::PermissionDeniedError(
        "this viewer is private; open it by the link that `hooke view` printed");
  }

  HttpReply Route(const HttpRequest& request) const {
    if (const absl::Status allowed = CheckOrigin(request, hosts, tls); !allowed.ok()) {
      return {.status = 403, .body = absl::StrCat("Refused: ", allowed.message(), ".\n")};
    }
    if (request.method == "GET" || request.method == "HEAD") return ServePage(page, request.path);
    if (request.method != "POST") return {.status = 405, .headers = {{"Allow", "GET, HEAD, POST"}}};
    if (request.path.starts_with("/hooke.v1."))
      return ForwardGrpcWeb(request, CheckKey(request), channel);
    return {.status = 404, .body = "There is no such method.\n"};
  }

  HttpReply operator()(const HttpRequest& request) const {
    HttpReply reply = Route(request);
    reply.headers.insert(reply.headers.end(), {{"Content-Security-Policy", kContentPolicy},
                                               {"Cross-Origin-Opener-Policy", "same-origin"},
                                               {"Cross-Origin-Resource-Policy", "same-origin"},
                                               {"Referrer-Policy", "same-origin"},
                                               {"X-Content-Type-Options", "nosniff"}});
    return reply;
  }
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpListener>> StartGateway(GatewayOptions options,
                                                           std::shared_ptr<grpc::Channel> channel) {
  GatewayRoutes routes{.hosts = std::move(options.hosts),
                       .tls = !options.listener.certificate.empty(),
                       .page = ReadPage(SharedFolder() / "web"),
                       .channel = std::move(channel)};
  if (!options.key.empty()) {
    HOOKE_RETURN_IF_ERROR(routes.keys.AddTokens("the key", "anonymous:" + options.key));
  }
  routes.hosts.push_back(options.listener.listen);
  if (routes.page.empty())
    LogWarning("the viewer's page is not installed, so --http has the API alone");
  return HttpListener::Start(std::move(options.listener), std::move(routes));
}

}  // namespace hooke::server
