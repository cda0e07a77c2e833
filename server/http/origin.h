// Keeps other sites from using the server through a visitor's browser.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/http/listener.h"

namespace hooke::server {

// PERMISSION_DENIED, with advice, unless both of these hold:
// - The Host is `localhost`, an IP address, or one of `names`. Whoever owns any other name can
//   point it at this machine, and their pages would then count as the server's own.
// - The Origin, if there is one, is that Host.
absl::Status CheckOrigin(const HttpRequest& request, const std::vector<std::string>& names,
                         bool tls);

}  // namespace hooke::server
