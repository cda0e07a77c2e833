#include "tests/benchmarks/peers/bare_grpc.h"

#include <grpcpp/alarm.h>
#include <grpcpp/grpcpp.h>

#include <chrono>
#include <cstdio>
#include <memory>
#include <utility>

#include "hooke/v1/session_service.grpc.pb.h"
#include "hooke/v1/simulation_service.grpc.pb.h"

namespace hooke::peers {
namespace {

class Echo final
    : public grpc::ServerBidiReactor<v1::ControlSessionRequest, v1::ControlSessionResponse> {
 public:
  Echo() {
    response_.set_state(v1::CONTROL_STATE_RUNNING);
    response_.set_time(1);
    response_.mutable_outputs()->Resize(4, 1);
    StartRead(&request_);
  }

  void OnReadDone(bool ok) override { ok ? StartWrite(&response_) : Finish(grpc::Status::OK); }
  void OnWriteDone(bool ok) override { ok ? StartRead(&request_) : Finish(grpc::Status::OK); }
  void OnDone() override { delete this; }

 private:
  v1::ControlSessionRequest request_;
  v1::ControlSessionResponse response_;
};

template <typename Message>
class Repeater final : public grpc::ServerWriteReactor<Message> {
 public:
  Repeater(Message message, bool paced) : message_(std::move(message)), paced_(paced) {
    this->StartWrite(&message_);
  }

  void OnWriteDone(bool ok) override {
    if (!ok) {
      this->Finish(grpc::Status::CANCELLED);
    } else if (paced_) {
      next_ = std::max(next_ + std::chrono::microseconds(16'667), std::chrono::system_clock::now());
      alarm_ = std::make_unique<grpc::Alarm>();
      alarm_->Set(next_, [this](bool /*rang*/) { this->StartWrite(&message_); });
    } else {
      this->StartWrite(&message_);
    }
  }

  void OnDone() override { delete this; }

 private:
  const Message message_;
  const bool paced_;
  std::chrono::system_clock::time_point next_;
  std::unique_ptr<grpc::Alarm> alarm_;
};

class BareSessions final : public v1::SessionService::CallbackService {
  grpc::ServerBidiReactor<v1::ControlSessionRequest, v1::ControlSessionResponse>* ControlSession(
      grpc::CallbackServerContext* /*context*/) override {
    return new Echo;
  }

  grpc::ServerWriteReactor<v1::WatchSessionResponse>* WatchSession(
      grpc::CallbackServerContext* /*context*/, const v1::WatchSessionRequest* request) override {
    v1::WatchSessionResponse frame;
    frame.mutable_samples()->mutable_values()->Resize(5, 1);
    v1::Session& session = *frame.mutable_session();
    session.set_name("sessions/0123456789ab");
    session.set_state(v1::SESSION_STATE_PLAYING);
    session.set_time(1);
    session.set_steps(1000);
    session.set_speed(1);
    session.mutable_create_time()->set_seconds(2'000'000'000);
    return new Repeater(frame, request->name() == "paced");
  }
};

class BareRuns final : public v1::SimulationService::CallbackService {
  grpc::ServerWriteReactor<v1::RunResponse>* Run(grpc::CallbackServerContext* /*context*/,
                                                 const v1::RunRequest* /*request*/) override {
    v1::RunResponse chunk;
    chunk.mutable_samples()->mutable_values()->Resize(1 << 17, 1);
    return new Repeater(chunk, false);
  }
};

}  // namespace

int ServeBareGrpc() {
  BareSessions sessions;
  BareRuns runs;
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
  const auto server = builder.RegisterService(&sessions).RegisterService(&runs).BuildAndStart();
  if (!server) return 1;
  std::fprintf(stderr, "listening on 127.0.0.1:%d\n", port);
  server->Wait();
  return 0;
}

}  // namespace hooke::peers
