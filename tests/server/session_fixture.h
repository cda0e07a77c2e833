// A test with a server, and short ways to use its sessions.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "tests/server/scenes.h"
#include "tests/server/server_process.h"

namespace hooke::server {

class SessionServiceTest : public ServerTest {
 protected:
  std::string Create(const v1::Scene& scene, const std::string& more = "") {
    const auto request = WithScene<v1::CreateSessionRequest>(scene, more);
    return Call(sessions_, &Sessions::CreateSession, request).value().session().name();
  }

  // Calls `method` for the session `name`, with the request's other fields in `text`.
  template <typename Request, typename Response>
  Reply<Response> Do(grpc::Status (Sessions::*method)(grpc::ClientContext*, const Request&,
                                                      Response*),
                     const std::string& name, const std::string& text = "") {
    return Call(sessions_, method, WithName<Request>(name, text));
  }

  v1::Session Get(const std::string& name) {
    return Do(&Sessions::GetSession, name).value().session();
  }

  std::string Fork(const std::string& name, const std::string& text = "") {
    return Do(&Sessions::ForkSession, name, text).value().session().name();
  }

  void Rewind(const std::string& name, double time) {
    Do(&Sessions::RewindSession, name, absl::StrFormat("to: %.17g", time)).value();
  }

  Streamed<v1::StepSessionResponse> StartStep(const std::string& name, const std::string& text) {
    return {sessions_, &Sessions::StepSession, WithName<v1::StepSessionRequest>(name, text)};
  }

  std::vector<double> Step(const std::string& name, const std::string& text) {
    auto step = StartStep(name, text);
    EXPECT_EQ(step.ReadAll().code(), grpc::OK) << step.message();
    return step.table.values;
  }

  std::vector<double> Sample(const std::string& name) {
    Streamed sample(sessions_, &Sessions::SampleSession, WithName<v1::SampleSessionRequest>(name));
    EXPECT_EQ(sample.ReadAll().code(), grpc::OK) << sample.message();
    return sample.table.values;
  }

  Streamed<v1::WatchSessionResponse> Watch(const std::string& name) {
    return {sessions_, &Sessions::WatchSession, WithName<v1::WatchSessionRequest>(name)};
  }

  [[nodiscard]] bool AwaitTimePast(const std::string& name, double time) {
    return Eventually([&] { return Get(name).time() > time; });
  }
};

}  // namespace hooke::server
