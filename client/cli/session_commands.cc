#include <cmath>
#include <utility>

#include "absl/strings/numbers.h"
#include "client/cli/commands.h"
#include "client/cli/connection.h"
#include "client/cli/console.h"
#include "client/cli/reports.h"
#include "client/cli/resources.h"
#include "client/cli/sample_formatter.h"
#include "client/cli/scene_input.h"
#include "client/cli/watch_joiner.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "hooke/v1/session_service.pb.h"
#include "scene_file/overrides.h"

namespace hooke::client {
namespace {

template <typename Request>
Request SessionRequest(const Options& options) {
  auto request = RequestFor<Request>("sessions/", options.id);
  if constexpr (requires { request.columns(); }) {
    request.mutable_columns()->Add(options.columns.begin(), options.columns.end());
  }
  return request;
}

absl::Status AppendNumbers(const v1::Value& value, v1::Change& change) {
  for (const v1::Value& item : value.items()) HOOKE_RETURN_IF_ERROR(AppendNumbers(item, change));
  if (!value.items().empty()) return absl::OkStatus();
  double number = 0;
  if (!absl::SimpleAtod(value.expression(), &number) || !std::isfinite(number)) {
    return absl::InvalidArgumentError("a session takes plain, finite numbers, which " +
                                      Quoted(value.expression()) + " is not");
  }
  change.add_values(number);
  return absl::OkStatus();
}

absl::Status ParseChange(const std::string& text, v1::Change& change) {
  HOOKE_ASSIGN_OR_RETURN(const v1::Parameter setting, ParseSetting(text));
  change.set_name(setting.name());
  return AppendNumbers(setting.value(), change);
}

absl::Status AddChanges(const Options& options,
                        google::protobuf::RepeatedPtrField<v1::Change>& changes) {
  for (const std::string& text : options.settings) {
    if (const absl::Status status = ParseChange(text, *changes.Add()); !status.ok()) {
      return BlameArgument(text, status);
    }
  }
  return absl::OkStatus();
}

// Prints the samples and warnings of a stream.
class SamplePrinter {
 public:
  SamplePrinter(Format format, bool single) : formatter_(format, single) {}

  // ABORTED once the session has failed.
  template <typename Response>
  absl::Status operator()(const Response& response) {
    HOOKE_ASSIGN_OR_RETURN(const std::string lines, formatter_.Add(response.samples()));
    HOOKE_RETURN_IF_ERROR(Print(lines));
    if constexpr (requires { response.warnings(); }) Warn(response.warnings());
    const v1::Session& session = response.session();
    if constexpr (!std::is_same_v<Response, v1::StepSessionResponse>) {
      if (state_ == v1::SESSION_STATE_UNSPECIFIED && !session.note().empty()) Say(session.note());
    }
    if (!response.has_session() || std::exchange(state_, session.state()) == session.state()) {
      return absl::OkStatus();
    }
    if (state_ == v1::SESSION_STATE_ENDED)
      Say("the session ended at t = " + ExactText(session.time()));
    return state_ == v1::SESSION_STATE_FAILED ? absl::AbortedError(session.failure())
                                              : absl::OkStatus();
  }

 private:
  SampleFormatter formatter_;
  v1::SessionState state_ = v1::SESSION_STATE_UNSPECIFIED;
};

}  // namespace

absl::Status CreateSession(const Options& options, Connection& server) {
  HOOKE_ASSIGN_OR_RETURN(const auto response, CallWithScene<v1::CreateSessionResponse>(
                                                  v1::CreateSessionRequest(), options, server));
  Warn(response.warnings());
  return Print(IdOf(response.session().name()) + "\n");
}

absl::Status StepSession(const Options& options, Connection& server) {
  auto request = SessionRequest<v1::StepSessionRequest>(options);
  if (options.steps) request.set_steps(*options.steps);
  if (options.to) request.set_to(*options.to);
  if (options.by) request.set_by(*options.by);
  HOOKE_RETURN_IF_ERROR(AddChanges(options, *request.mutable_changes()));
  SetProgress("stepping");
  return server.Stream<v1::StepSessionResponse>(request,
                                                SamplePrinter(options.format, /*single=*/true));
}

absl::Status SetSession(const Options& options, Connection& server) {
  auto request = SessionRequest<v1::SetSessionRequest>(options);
  HOOKE_RETURN_IF_ERROR(AddChanges(options, *request.mutable_changes()));
  HOOKE_ASSIGN_OR_RETURN(const auto response, server.Call<v1::SetSessionResponse>(request));
  Warn(response.warnings());
  return absl::OkStatus();
}

absl::Status ShowSession(const Options& options, Connection& server) {
  return server.Stream<v1::SampleSessionResponse>(SessionRequest<v1::SampleSessionRequest>(options),
                                                  SamplePrinter(options.format, /*single=*/true));
}

absl::Status WatchSession(const Options& options, Connection& server) {
  const auto request = SessionRequest<v1::WatchSessionRequest>(options);
  SamplePrinter print(options.format, /*single=*/false);
  WatchJoiner joiner;
  return server.Persist([&] {
    joiner.Restart();
    return server.Stream<v1::WatchSessionResponse>(request, [&](const auto& part) {
      const v1::WatchSessionResponse* whole = joiner.Add(part);
      return whole == nullptr ? absl::OkStatus() : print(*whole);
    });
  });
}

absl::Status PlaySession(const Options& options, Connection& server) {
  auto request = SessionRequest<v1::PlaySessionRequest>(options);
  if (options.speed) request.set_speed(*options.speed);
  return server.Call<v1::PlaySessionResponse>(request).status();
}

absl::Status PauseSession(const Options& options, Connection& server) {
  return server.Call<v1::PauseSessionResponse>(SessionRequest<v1::PauseSessionRequest>(options))
      .status();
}

absl::Status RewindSession(const Options& options, Connection& server) {
  auto request = SessionRequest<v1::RewindSessionRequest>(options);
  if (options.to) request.set_to(*options.to);
  SetProgress("rewinding");
  return server.Call<v1::RewindSessionResponse>(request).status();
}

absl::Status ForkSession(const Options& options, Connection& server) {
  HOOKE_ASSIGN_OR_RETURN(const auto response, server.Call<v1::ForkSessionResponse>(
                                                  SessionRequest<v1::ForkSessionRequest>(options)));
  return Print(IdOf(response.session().name()) + "\n");
}

absl::Status OptimizeSession(const Options& options, Connection& server) {
  auto request = SessionRequest<v1::OptimizeSessionRequest>(options);
  if (options.to) request.set_to(*options.to);
  if (options.by) request.set_by(*options.by);
  request.set_apply(options.apply);
  v1::Optimum best;
  SetProgress("starting");
  HOOKE_RETURN_IF_ERROR(server.Stream<v1::OptimizeSessionResponse>(request, [&](auto& response) {
    best = response.optimum();
    SetProgress(OptimumProgress(best));
    return absl::OkStatus();
  }));
  Warn(best.warnings());
  return Print(FormatRecord(OptimumRecord(best, options.format), options.format));
}

absl::Status ListSessions(const Options& options, Connection& server) {
  std::vector<std::vector<Cell>> rows;
  const auto add_rows = [&](const v1::ListSessionsResponse& page) {
    for (const v1::Session& session : page.sessions()) {
      rows.push_back({Cell::Text(IdOf(session.name())),
                      StateCell(v1::SessionState_Name(session.state())),
                      Cell::Number(session.time(), 7), Cell::Count(session.steps()),
                      TimeCell(session.create_time()), Cell::Text(session.label())});
    }
  };
  HOOKE_RETURN_IF_ERROR((server.List<v1::ListSessionsRequest, v1::ListSessionsResponse>(add_rows)));
  return Print(FormatRows({"id", "state", "t", "steps", "created", "name"}, rows, options.format));
}

absl::Status DeleteSession(const Options& options, Connection& server) {
  return server.Call<v1::DeleteSessionResponse>(SessionRequest<v1::DeleteSessionRequest>(options))
      .status();
}

}  // namespace hooke::client
