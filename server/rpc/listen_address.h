#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "server/base/host_port.h"

namespace hooke::server {

// Where a server listens: `host:port` or `unix:PATH`.
class ListenAddress {
 public:
  // INVALID_ARGUMENT if `text` has neither form.
  static absl::StatusOr<ListenAddress> Parse(const std::string& text);

  // UNAVAILABLE, with the cause, if it is taken or cannot be bound. The file of a unix socket that
  // nobody listens on counts as free. gRPC alone would replace a live one too, and would settle for
  // one of a host's addresses while another server holds the rest.
  absl::Status CheckFree() const;

  // Whether only this machine can reach it.
  bool IsLocal() const;

  // Its text, with `port` in place of its own unless it is a unix socket.
  std::string WithPort(int port) const;

 private:
  absl::Status CheckSocketFileFree() const;
  absl::Status CheckPortFree() const;

  std::string path_;  // Empty unless it is a unix socket.
  HostPort network_;
};

}  // namespace hooke::server
