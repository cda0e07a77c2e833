// Who may call the server, as its options say.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "server/flags.h"

namespace hooke::server {

// Fills `options.rpc` from `options.credentials` and HOOKE_SERVER_TOKENS. No error quotes a secret.
absl::Status LoadCredentials(ServerOptions& options);

// INVALID_ARGUMENT if `address` is malformed, or would let in any caller from another machine
// without --insecure. It logs a warning for what is allowed but unsafe.
absl::Status CheckExposure(const std::string& address, const ServerOptions& options);

}  // namespace hooke::server
