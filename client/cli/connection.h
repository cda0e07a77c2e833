// Calls to a server. The only part of the client that sees gRPC.
#pragma once

#include <google/protobuf/message.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/options.h"
#include "hooke/v1/errors.pb.h"

namespace hooke::client {

// Each request type belongs to one method, so a request is all that a call needs.
//
// A failed call has the server's code. It is CANCELLED after Ctrl-C and for no other reason, and
// UNAVAILABLE if the server cannot be reached. Use it from the main thread.
class Connection {
 public:
  // Prepares calls to `options.server`, or to a private server, started at once, if that is empty.
  static absl::StatusOr<Connection> Open(const Options& options);

  Connection(Connection&&) noexcept;
  Connection& operator=(Connection&&) noexcept;
  ~Connection();

  // Calls a method that answers once.
  template <typename Response>
  absl::StatusOr<Response> Call(const google::protobuf::Message& request) {
    Response response;
    absl::Status status = Exchange(request, response, [] { return absl::OkStatus(); });
    if (!status.ok()) return status;
    return response;
  }

  // Gives each answer to `receive` as it arrives. An error from that cancels the call, and is the
  // result.
  template <typename Response>
  absl::Status Stream(const google::protobuf::Message& request,
                      const std::function<absl::Status(const Response&)>& receive) {
    Response response;
    return Exchange(request, response, [&] { return receive(response); });
  }

  // Makes the call in `attempt` again whenever a named server that it had reached goes away, until
  // it has been gone for `options.reconnect`. For calls that only follow something.
  absl::Status Persist(const std::function<absl::Status()>& attempt);

  // Gives each page of a List method to `receive`.
  template <typename Request, typename Response>
  absl::Status List(const std::function<void(const Response&)>& receive) {
    Request request;
    do {
      const absl::StatusOr<Response> page = Call<Response>(request);
      if (!page.ok()) return page.status();
      receive(*page);
      request.set_page_token(page->next_page_token());
    } while (!request.page_token().empty());
    return absl::OkStatus();
  }

 private:
  struct State;

  explicit Connection(std::unique_ptr<State> state);

  absl::Status Exchange(const google::protobuf::Message& request,
                        google::protobuf::Message& response,
                        const std::function<absl::Status()>& received);

  std::unique_ptr<State> state_;
};

// What the server attached to a failed call, if anything.
std::optional<v1::ErrorInfo> ErrorInfoOf(const absl::Status& status);

}  // namespace hooke::client
