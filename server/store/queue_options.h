// Which queue a server uses.
#pragma once

#include <string>

namespace hooke::server {

struct QueueOptions {
  // `nats://` or `tls://` URLs with commas between them, or empty for the server's own store.
  // They may hold a password: never log them.
  std::string urls;
  // Whether this process runs the jobs and shards in NATS. It always runs those of its own store.
  bool worker = false;
  // How long a worker may be quiet before its work goes to another. It is kept in NATS, and 0
  // leaves it as it is there.
  double lease_seconds = 0;
  // How long a job is kept once it is over. 0 keeps it until it is deleted.
  double retention_seconds = 0;
};

}  // namespace hooke::server
