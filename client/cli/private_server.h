// A hooke-server that serves this process alone, and cannot outlive it.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace hooke::client {

// The server's standard input is a pipe whose other end only this process holds. It exits when that
// closes, which the kernel sees to however this process ends.
class PrivateServer {
 public:
  // Starts the hooke-server that lies beside this program, or else the one on PATH, and does not
  // wait for it to be ready. UNAVAILABLE if it cannot be started.
  static absl::StatusOr<std::unique_ptr<PrivateServer>> Start(
      const std::vector<std::string>& flags);

  PrivateServer(const PrivateServer&) = delete;
  PrivateServer& operator=(const PrivateServer&) = delete;
  ~PrivateServer();

  // Hands over a connected, non-blocking socket. Call it once.
  int TakeSocket();

  // Ends the server and waits for that. If it had come to a bad end by itself, says how.
  std::optional<std::string> Stop();

 private:
  PrivateServer(pid_t process, int socket, int lifeline)
      : process_(process), socket_(socket), lifeline_(lifeline) {}

  pid_t process_;
  int socket_;
  int lifeline_;
};

}  // namespace hooke::client
