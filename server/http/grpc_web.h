// Passes gRPC-Web calls on to a gRPC server, so that a browser is a client like any other.
#pragma once

#include <memory>

#include "server/http/listener.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace hooke::server {

// Makes the call that `request` holds, with its credentials and deadline, and streams the answers
// and then the status. Destroying the stream cancels the call. It takes the binary form and one
// request message, which is all that a browser can send. Unless `admission` is OK, the call ends
// with that instead.
HttpReply ForwardGrpcWeb(const HttpRequest& request, const absl::Status& admission,
                         const std::shared_ptr<grpc::Channel>& channel);

}  // namespace hooke::server
