#pragma once

#include <string>

#include "absl/status/status.h"
#include "server/base/tls.h"

namespace hooke::server {

// OK if the server at `address` reports SERVING within a few seconds. If `tls` is enabled it
// speaks TLS and shows that certificate. It sends no secret, and does not check who answers.
absl::Status CheckHealth(const std::string& address, const TlsIdentity& tls);

}  // namespace hooke::server
