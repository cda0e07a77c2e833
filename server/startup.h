// What a named server and a private one both do as they start.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/flags.h"

namespace hooke::server {

// Logs the error, and returns the exit status for it.
int Fail(const std::string& what, const absl::Status& cause);

// Null without `--http`. It has the RPC server's keys, and is held to the same rule on exposure.
absl::StatusOr<std::unique_ptr<HttpListener>> OfferViewer(const ServerOptions& options,
                                                          RpcServer& server, Backend& backend);

}  // namespace hooke::server
