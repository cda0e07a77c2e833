// Runs the real hooke-server for a test, and calls it.
#pragma once

#include <gmock/gmock.h>
#include <grpcpp/grpcpp.h>
#include <sys/types.h>

#include <csignal>
#include <memory>
#include <string>
#include <vector>

#include "hooke/v1/errors.pb.h"
#include "hooke/v1/job_service.grpc.pb.h"
#include "hooke/v1/session_service.grpc.pb.h"
#include "hooke/v1/simulation_service.grpc.pb.h"
#include "tests/server/support.h"

namespace hooke::server {

// A process, by default of hooke-server. It never outlives this object, or the test's process.
class ServerProcess {
 public:
  // `input` becomes its standard input, if it is not negative. Its standard output is discarded.
  explicit ServerProcess(std::vector<std::string> arguments, int input = -1,
                         const char* program = HOOKE_SERVER_PATH);
  ~ServerProcess() { Stop(SIGKILL); }

  // Each returns its exit status, or 128 and the signal that ended it.
  int Wait();
  int Stop(int signal);

  void Signal(int signal) const;
  pid_t pid() const { return pid_; }

  // Its standard error so far.
  std::string log() const { return ReadFile(directory_ / "log"); }

  // Waits until it listens, and returns where.
  std::string AwaitAddress() const;

  // Waits until none of its threads is running or wants to.
  [[nodiscard]] bool AwaitIdle() const;

 private:
  TemporaryDirectory directory_;
  pid_t pid_;
  int exit_status_ = -1;
};

// A table, joined from its chunks.
struct Table {
  std::vector<std::string> columns;
  std::vector<double> values;

  void Add(const v1::SampleChunk& chunk);
  size_t rows() const { return columns.empty() ? 0 : values.size() / columns.size(); }
  double at(size_t row, size_t column) const { return values.at(row * columns.size() + column); }
  double last(size_t column) const { return at(rows() - 1, column); }
};

// How a call ended.
struct Ending {
  grpc::Status status;

  grpc::StatusCode code() const { return status.error_code(); }
  std::string message() const { return status.error_message(); }
  v1::ErrorInfo info() const;
  // The field that INVALID_ARGUMENT blames, or else a description of the ending.
  std::string blamed() const;
};

template <typename Response>
struct Reply : Ending {
  Response response;

  // Fails the test unless the call succeeded.
  const Response& value() const {
    EXPECT_TRUE(status.ok()) << message();
    return response;
  }
};

template <typename Stub, typename Request, typename Response>
Reply<Response> Call(const std::unique_ptr<Stub>& stub,
                     grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                     const Request& request) {
  grpc::ClientContext context;
  Reply<Response> reply;
  reply.status = ((*stub).*method)(&context, request, &reply.response);
  return reply;
}

// A streaming call, which is cancelled if it is left unfinished.
template <typename Response>
class Streamed : public Ending {
 public:
  template <typename Stub, typename Request>
  Streamed(const std::unique_ptr<Stub>& stub,
           std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                         const Request&),
           const Request& request)
      : context_(std::make_unique<grpc::ClientContext>()),
        reader_(((*stub).*method)(context_.get(), request)) {}
  Streamed(Streamed&&) noexcept = default;
  ~Streamed() { Cancel(); }

  // Reads a message into `last`, or else the status.
  bool Read() {
    Response next;
    if (!reader_) return false;
    if (!reader_->Read(&next)) {
      status = std::exchange(reader_, nullptr)->Finish();
      return false;
    }
    if constexpr (requires { next.samples(); }) table.Add(next.samples());
    last = std::move(next);
    return true;
  }

  Streamed& ReadAll() {
    while (Read()) {
    }
    return *this;
  }

  void Cancel() {
    if (reader_) context_->TryCancel();
    ReadAll();
  }

  Response last;
  Table table;

 private:
  std::unique_ptr<grpc::ClientContext> context_;
  std::unique_ptr<grpc::ClientReader<Response>> reader_;
};

// A test with a server of its own, which keeps its data.
class ServerTest : public testing::Test {
 protected:
  using Simulations = v1::SimulationService::Stub;
  using Sessions = v1::SessionService::Stub;
  using Jobs = v1::JobService::Stub;

  ServerTest() { Start(); }

  // Starts a server on the same socket and data as the last.
  void Start(const std::vector<std::string>& flags = {});

  void Restart(int signal, const std::vector<std::string>& flags = {}) {
    EXPECT_EQ(server_->Stop(signal), signal == SIGTERM ? 0 : 128 + signal) << server_->log();
    Start(flags);
  }

  TemporaryDirectory directory_;
  const std::string address_ = "unix:" + directory_ / "socket";
  std::unique_ptr<ServerProcess> server_;
  std::unique_ptr<Simulations> simulations_;
  std::unique_ptr<Sessions> sessions_;
  std::unique_ptr<Jobs> jobs_;
};

// A request with `scene` in it, and the rest of its fields from `text`.
template <typename Request>
Request WithScene(const v1::Scene& scene, const std::string& text = "") {
  auto request = FromText<Request>(text);
  *request.mutable_scene() = scene;
  return request;
}

// The same for a request that names a session or a job.
template <typename Request>
Request WithName(const std::string& name, const std::string& text = "") {
  auto request = FromText<Request>(text);
  request.set_name(name);
  return request;
}

}  // namespace hooke::server
