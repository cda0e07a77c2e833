#include "server/http/origin.h"

#include <arpa/inet.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/text.h"

namespace hooke::server {
namespace {

std::string WithoutPort(const std::string& host) {
  const size_t last = host.find_last_not_of("0123456789");
  return last != std::string::npos && host[last] == ':' ? host.substr(0, last) : host;
}

bool IsIpAddress(const std::string& name) {
  in6_addr ignored{};
  if (name.starts_with('[') && name.ends_with(']')) {
    return inet_pton(AF_INET6, name.substr(1, name.size() - 2).c_str(), &ignored) == 1;
  }
  return inet_pton(AF_INET, name.c_str(), &ignored) == 1;
}

}  // namespace

absl::Status CheckOrigin(const HttpRequest& request, const std::vector<std::string>& names,
                         bool tls) {
  const std::string host = absl::AsciiStrToLower(request.Header("host"));
  const std::string name = WithoutPort(host);
  const auto is_it = [&](const std::string& allowed) {
    return absl::EqualsIgnoreCase(WithoutPort(allowed), name);
  };
  if (name != "localhost" && !IsIpAddress(name) && std::ranges::none_of(names, is_it)) {
    return absl::PermissionDeniedError("this server does not answer to the name " + Quoted(name) +
                                       "; --http-host allows a name");
  }
  if (!request.headers.contains("origin")) return absl::OkStatus();
  const std::string origin = absl::AsciiStrToLower(request.Header("origin"));
  // A server without TLS may stand behind a proxy that has it.
  if (origin == "https://" + host || (!tls && origin == "http://" + host)) return absl::OkStatus();
  return absl::PermissionDeniedError("a page of " + Quoted(origin) + " may not use this server");
}

}  // namespace hooke::server
