// hooke-server's command line and environment.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "server/backend.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/http/gateway.h"
#include "server/rpc/rpc_server.h"

namespace hooke::server {

inline constexpr int kFailed = 1;
inline constexpr int kBadUsage = 2;

// Where the credentials are. Each of the first three is a file's path, or PEM text.
struct CredentialSources {
  std::string certificate;
  std::string key;
  std::string client_ca;
  std::string tokens_file;
};

struct ServerOptions {
  BackendOptions backend;
  RpcOptions rpc;
  bool takes_calls = true;  // A worker need not.
  GatewayOptions http;
  LogOptions log;
  CredentialSources credentials;
  bool insecure = false;
  MemoryLimits memory;
  std::chrono::duration<double> drain_time{5};
  // Empty for none.
  std::string metrics_address;

  // In place of serving at an address.
  std::optional<std::string> health_address;
  std::optional<int> private_socket;
};

// Returns an exit status if there is nothing left to do: it has printed help, or an error.
std::optional<int> ParseFlags(int argc, char** argv, ServerOptions& options);

}  // namespace hooke::server
