#pragma once

namespace hooke::server {

// From now on, gRPC's errors go to the server's log, but for those that may hold a token.
void ForwardGrpcLog();

}  // namespace hooke::server
