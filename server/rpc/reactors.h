// Joins a gRPC call to a routine. Reactions only wake or interrupt the routine, and never block.
//
// gRPC keeps a reactor, its request and its response until after Finish, and Finish comes only when
// the routine's handler has returned. So a handler may refer to all three.
#pragma once

#include <grpcpp/support/server_callback.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "server/base/errors.h"
#include "server/base/log.h"
#include "server/base/scheduler.h"
#include "server/base/stream.h"

namespace hooke::server {

inline grpc::Status ToGrpcStatus(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  if (absl::IsInternal(status) || absl::IsDataLoss(status)) LogError("a call failed", status);
  const v1::ErrorTrailer trailer = DescribeError(status);
  return {static_cast<grpc::StatusCode>(trailer.code()), trailer.message(),
          trailer.SerializeAsString()};
}

inline absl::Status CallerGone() { return absl::CancelledError("the call was cancelled"); }

// gRPC holds back every reaction until the reactor has been returned to it, so `routine_` is set by
// then. The reactor deletes itself.
class UnaryReactor final : public grpc::ServerUnaryReactor {
 public:
  UnaryReactor(Scheduler& scheduler, Routine::Body body)
      : routine_(scheduler.Spawn(Priority::kInteractive, std::move(body),
                                 [this](const absl::Status& end) { Finish(ToGrpcStatus(end)); })) {}

  void OnCancel() override { routine_->Interrupt(CallerGone()); }
  void OnDone() override { delete this; }

 private:
  const std::shared_ptr<Routine> routine_;
};

// The same, for a stream of responses.
template <typename Message>
class StreamReactor final : public grpc::ServerWriteReactor<Message>, Stream<Message> {
 public:
  StreamReactor(Scheduler& scheduler, std::function<Task<>(Routine&, Stream<Message>&)> body) {
    routine_ = scheduler.Spawn(
        Priority::kInteractive,
        [this, body = std::move(body)](Routine& routine) { return body(routine, *this); },
        [this](const absl::Status& end) { FinishAfterWrite(ToGrpcStatus(end)); });
  }

  void OnWriteDone(bool ok) override {
    // Once `writing_` is cleared the routine may finish the call, but gRPC defers OnDone until this
    // reaction has returned.
    if (!ok) routine_->Interrupt(CallerGone());
    std::optional<grpc::Status> end;
    {
      const std::lock_guard lock(mutex_);
      writing_ = false;
      end.swap(end_);
    }
    if (end) {
      this->Finish(*std::move(end));
    } else {
      routine_->Wake();
    }
  }

  void OnCancel() override { routine_->Interrupt(CallerGone()); }
  void OnDone() override { delete this; }

 private:
  bool busy() const override {
    const std::lock_guard lock(mutex_);
    return writing_;
  }

  void Start(Message message) override {
    message_ = std::move(message);
    {
      const std::lock_guard lock(mutex_);
      writing_ = true;
    }
    this->StartWrite(&message_);
  }

  // The status follows the last message, so that an error never overtakes good samples.
  void FinishAfterWrite(grpc::Status status) {
    {
      const std::lock_guard lock(mutex_);
      if (writing_) {
        end_ = std::move(status);
        return;
      }
    }
    this->Finish(std::move(status));
  }

  Message message_;
  mutable std::mutex mutex_;
  bool writing_ = false;
  std::optional<grpc::Status> end_;
  std::shared_ptr<Routine> routine_;
};

}  // namespace hooke::server
