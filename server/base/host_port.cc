#include "server/base/host_port.h"

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace hooke::server {

std::optional<HostPort> HostPort::Parse(const std::string& text) {
  constexpr int kHighestPort = 65535;
  const size_t colon = text.rfind(':');
  int number = 0;
  if (colon == 0 || colon == std::string::npos || text.starts_with("unix:") ||
      !absl::SimpleAtoi(text.substr(colon + 1), &number) || number < 0 || number > kHighestPort) {
    return std::nullopt;
  }
  return HostPort{.host = text.substr(0, colon), .port = number};
}

std::string HostPort::BareHost() const {
  return std::string(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
}

}  // namespace hooke::server
