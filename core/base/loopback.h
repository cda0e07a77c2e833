#pragma once

#include <string_view>

namespace hooke {

// Whether the host of a `host:port` names this machine's loopback interface.
inline bool IsLoopbackHost(std::string_view host) {
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") &&
          host.find_first_not_of("0123456789.") == std::string_view::npos);
}

}  // namespace hooke
