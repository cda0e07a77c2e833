// Joins a gRPC call to a routine. Reactions wake or interrupt the routine, and never wait.
//
// gRPC keeps a reactor, its request and its response until after Finish, and Finish comes only when
// the routine's handler has returned. So a handler may refer to all three.
#pragma once

#include <grpcpp/support/server_callback.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "server/base/admission_control.h"
#include "server/base/errors.h"
#include "server/base/scheduler.h"
#include "server/base/stream.h"

namespace hooke::server {

inline grpc::Status ToGrpcStatus(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  const v1::ErrorTrailer trailer = DescribeError(status);
  return {static_cast<grpc::StatusCode>(trailer.code()), trailer.message(),
          trailer.SerializeAsString()};
}

inline absl::Status CallerGone() { return absl::CancelledError("the call was cancelled"); }

// Runs `body` for a call that `admission` has let in, or refuses one that it has not. Then
// `finish`.
inline std::shared_ptr<Routine> ServeCall(AdmissionControl& admission,
                                          const AdmissionControl::Call& call, Routine::Body body,
                                          std::function<void(grpc::Status)> finish) {
  if (!call.refusal.ok())
    body = [&call](Routine& /*routine*/) -> Task<> { co_return call.refusal; };
  auto on_done = [&admission, &call, finish = std::move(finish)](const absl::Status& end) {
    admission.Leave(call, end);
    finish(ToGrpcStatus(end));
  };
  return admission.scheduler().Spawn(Priority::kInteractive, std::move(body), std::move(on_done),
                                     call.owner);
}

// gRPC holds back every reaction until the reactor has been returned to it, so `routine_` is set by
// then. The reactor deletes itself.
class UnaryReactor final : public grpc::ServerUnaryReactor {
 public:
  UnaryReactor(AdmissionControl& admission, AdmissionControl::Call call, Routine::Body body)
      : call_(std::move(call)),
        routine_(ServeCall(admission, call_, std::move(body),
                           [this](grpc::Status end) { Finish(std::move(end)); })) {}

  void OnCancel() override { routine_->Interrupt(CallerGone()); }
  void OnDone() override { delete this; }

 private:
  const AdmissionControl::Call call_;
  const std::shared_ptr<Routine> routine_;
};

// The same, for the sending side of a `Reactor` that streams its responses.
template <typename Reactor, typename Message>
class SendingReactor : public Reactor, public Stream<Message> {
 public:
  void OnWriteDone(bool ok) override {
    // Once `writing_` is cleared the routine may finish the call, but gRPC defers OnDone until this
    // reaction has returned.
    if (!ok) routine_->Interrupt(CallerGone());
    std::optional<grpc::Status> end;
    bool awaited = false;
    {
      const std::lock_guard lock(mutex_);
      writing_ = false;
      awaited = std::exchange(awaited_, false);
      end.swap(end_);
    }
    if (end) {
      this->Finish(*std::move(end));
    } else if (awaited) {
      routine_->Wake();
    }
  }

  void OnCancel() override { routine_->Interrupt(CallerGone()); }
  void OnDone() override { delete this; }

 protected:
  explicit SendingReactor(AdmissionControl::Call call) : call_(std::move(call)) {}

  // The last thing for a constructor to do.
  void Serve(AdmissionControl& admission, Routine::Body body) {
    routine_ = ServeCall(admission, call_, std::move(body),
                         [this](grpc::Status end) { FinishAfterWrite(std::move(end)); });
  }

  Routine& routine() { return *routine_; }

 private:
  bool busy() const override {
    const std::lock_guard lock(mutex_);
    awaited_ = writing_;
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

  const AdmissionControl::Call call_;
  Message message_;
  mutable std::mutex mutex_;
  bool writing_ = false;
  mutable bool awaited_ = false;  // The routine has found it busy.
  std::optional<grpc::Status> end_;
  std::shared_ptr<Routine> routine_;
};

template <typename Message>
class StreamReactor final : public SendingReactor<grpc::ServerWriteReactor<Message>, Message> {
 public:
  StreamReactor(AdmissionControl& admission, AdmissionControl::Call call,
                std::function<Task<>(Routine&, Stream<Message>&)> body)
      : StreamReactor::SendingReactor(std::move(call)) {
    this->Serve(admission,
                [this, body = std::move(body)](Routine& routine) { return body(routine, *this); });
  }
};

// For a stream each way.
template <typename Request, typename Response>
class DuplexReactor final
    : public SendingReactor<grpc::ServerBidiReactor<Request, Response>, Response>,
      Inbox<Request> {
 public:
  DuplexReactor(AdmissionControl& admission, AdmissionControl::Call call,
                std::function<Task<>(Routine&, Inbox<Request>&, Stream<Response>&)> body)
      : DuplexReactor::SendingReactor(std::move(call)) {
    this->Serve(admission, [this, body = std::move(body)](Routine& routine) {
      return body(routine, *this, *this);
    });
  }

  void OnReadDone(bool ok) override {
    read_ = ok ? Read::kArrived : Read::kEnded;
    this->routine().WakeHere();
  }

 private:
  enum class Read : uint8_t { kWaiting, kArrived, kEnded };

  TaskOr<const Request*> Receive(Routine& routine) override {
    HOOKE_CO_RETURN_IF_ERROR(routine.interruption());
    read_ = Read::kWaiting;
    this->StartRead(&request_);
    do {  // At least once, so that a caller who sends far ahead takes turns like any other.
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park());
    } while (read_ == Read::kWaiting);
    co_return read_ == Read::kArrived ? &request_ : nullptr;
  }

  Request request_;
  std::atomic<Read> read_ = Read::kWaiting;
};

}  // namespace hooke::server
