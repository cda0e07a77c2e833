#include "server/sessions/session_handlers.h"

#include <cmath>
#include <memory>
#include <string>
#include <utility>

#include "core/base/text.h"
#include "server/base/errors.h"
#include "server/sessions/control.h"
#include "server/sessions/session_registry.h"
#include "server/sessions/watch.h"

namespace hooke::server {
namespace {

// The session that a command is for, and the key of its request.
struct Target {
  std::shared_ptr<Session> session;
  RequestKey key;
};

template <typename Request>
absl::StatusOr<Target> FindTarget(SessionRegistry& registry, const Routine& routine,
                                  const Request& request) {
  Target target;
  HOOKE_ASSIGN_OR_RETURN(target.session, registry.Find(routine.owner(), request.name()));
  HOOKE_ASSIGN_OR_RETURN(target.key, RequestKey::Of(routine.owner(), request, request.name()));
  return target;
}

absl::Status Require(bool valid, const char* field, double value, const std::string& rule) {
  if (valid && std::isfinite(value)) return absl::OkStatus();
  return RequestError(field, "it is " + ExactText(value) + " but must be " + rule);
}

absl::Status CheckGoal(const v1::StepSessionRequest& request) {
  switch (request.goal_case()) {
    case v1::StepSessionRequest::kSteps:
      return Require(request.steps() >= 0, "steps", static_cast<double>(request.steps()),
                     "0 or more");
    case v1::StepSessionRequest::kTo:
      return Require(true, "to", request.to(), "finite");
    case v1::StepSessionRequest::kBy:
      return Require(request.by() >= 0, "by", request.by(), "finite, and 0 or more");
    default:
      return RequestError("goal", "one of `steps`, `to` and `by` is required");
  }
}

}  // namespace

Task<> SessionHandlers::CreateSession(Routine& routine, const v1::CreateSessionRequest& request,
                                      v1::CreateSessionResponse& response) {
  HOOKE_CO_ASSIGN_OR_RETURN(const RequestKey key, RequestKey::Of(routine.owner(), request));
  HOOKE_CO_ASSIGN_OR_RETURN(const auto session,
                            co_await registry_.Create(routine, request.scene(), key));
  HOOKE_CO_ASSIGN_OR_RETURN(const SharedFrame frame, co_await session->Newest(routine));
  *response.mutable_session() = frame->session;
  response.mutable_warnings()->Add(frame->warnings->begin(), frame->warnings->end());
  co_return absl::OkStatus();
}

Task<> SessionHandlers::GetSession(Routine& routine, const v1::GetSessionRequest& request,
                                   v1::GetSessionResponse& response) {
  HOOKE_CO_ASSIGN_OR_RETURN(const auto session, registry_.Find(routine.owner(), request.name()));
  *response.mutable_session() = session->record();
  if (!request.with_scene()) co_return absl::OkStatus();
  HOOKE_CO_ASSIGN_OR_RETURN(*response.mutable_scene(), store_.GetScene(request.name()));
  co_return absl::OkStatus();
}

Task<> SessionHandlers::ListSessions(Routine& routine, const v1::ListSessionsRequest& request,
                                     v1::ListSessionsResponse& response) {
  HOOKE_CO_ASSIGN_OR_RETURN(const PageQuery query,
                            kSessions.ParsePage(request.page_size(), request.page_token()));
  HOOKE_CO_ASSIGN_OR_RETURN(const Page<v1::Session> page, store_.List(routine.owner(), query));
  response.mutable_sessions()->Add(page.items.begin(), page.items.end());
  response.set_next_page_token(kSessions.PageToken(page.next));
  co_return absl::OkStatus();
}

Task<> SessionHandlers::SampleSession(Routine& routine, const v1::SampleSessionRequest& request,
                                      Stream<v1::SampleSessionResponse>& stream) {
  HOOKE_CO_ASSIGN_OR_RETURN(const auto session, registry_.Find(routine.owner(), request.name()));
  HOOKE_CO_ASSIGN_OR_RETURN(const SharedFrame frame, co_await session->Newest(routine));
  HOOKE_CO_ASSIGN_OR_RETURN(FrameTable table, FrameTable::Select(*frame, request.columns()));
  v1::SampleSessionResponse response;
  *response.mutable_session() = frame->session;
  co_return co_await SendSamples(routine, stream, table.Add(*frame), response);
}

Task<> SessionHandlers::StepSession(Routine& routine, const v1::StepSessionRequest& request,
                                    Stream<v1::StepSessionResponse>& stream) {
  HOOKE_CO_RETURN_IF_ERROR(CheckGoal(request));
  HOOKE_CO_ASSIGN_OR_RETURN(const Target target, FindTarget(registry_, routine, request));
  FrameTable table;
  if (!request.columns().empty()) {  // Before the step, which a bad pattern must prevent.
    HOOKE_CO_ASSIGN_OR_RETURN(const SharedFrame before, co_await target.session->Newest(routine));
    HOOKE_CO_ASSIGN_OR_RETURN(table, FrameTable::Select(*before, request.columns()));
  }
  HOOKE_CO_ASSIGN_OR_RETURN(const CommandResult result,
                            co_await target.session->Step(routine, request, target.key));
  v1::StepSessionResponse response;
  *response.mutable_session() = result.frame->session;
  response.mutable_warnings()->Add(result.warnings.begin(), result.warnings.end());
  HOOKE_CO_RETURN_IF_ERROR(
      co_await SendSamples(routine, stream, table.Add(*result.frame), response));
  co_return result.failure.empty() ? absl::OkStatus() : absl::AbortedError(result.failure);
}

Task<> SessionHandlers::SetSession(Routine& routine, const v1::SetSessionRequest& request,
                                   v1::SetSessionResponse& response) {
  if (request.changes().empty()) co_return RequestError("changes", "at least one is required");
  HOOKE_CO_ASSIGN_OR_RETURN(const Target target, FindTarget(registry_, routine, request));
  HOOKE_CO_ASSIGN_OR_RETURN(const CommandResult result,
                            co_await target.session->Set(routine, request.changes(), target.key));
  *response.mutable_session() = result.frame->session;
  response.mutable_warnings()->Add(result.warnings.begin(), result.warnings.end());
  co_return absl::OkStatus();
}

Task<> SessionHandlers::PlaySession(Routine& routine, const v1::PlaySessionRequest& request,
                                    v1::PlaySessionResponse& response) {
  const double speed = request.has_speed() ? request.speed() : 1;
  HOOKE_CO_RETURN_IF_ERROR(Require(speed > 0, "speed", speed, "finite and positive"));
  HOOKE_CO_ASSIGN_OR_RETURN(const Target target, FindTarget(registry_, routine, request));
  HOOKE_CO_ASSIGN_OR_RETURN(const CommandResult result,
                            co_await target.session->Play(routine, speed, target.key));
  *response.mutable_session() = result.frame->session;
  co_return absl::OkStatus();
}

Task<> SessionHandlers::PauseSession(Routine& routine, const v1::PauseSessionRequest& request,
                                     v1::PauseSessionResponse& response) {
  HOOKE_CO_ASSIGN_OR_RETURN(const Target target, FindTarget(registry_, routine, request));
  HOOKE_CO_ASSIGN_OR_RETURN(const CommandResult result,
                            co_await target.session->Pause(routine, target.key));
  *response.mutable_session() = result.frame->session;
  co_return absl::OkStatus();
}

Task<> SessionHandlers::WatchSession(Routine& routine, const v1::WatchSessionRequest& request,
                                     Stream<v1::WatchSessionResponse>& stream) {
  HOOKE_CO_ASSIGN_OR_RETURN(const auto session, registry_.Find(routine.owner(), request.name()));
  co_return co_await Watch(routine, *session, request.columns(), stream);
}

Task<> SessionHandlers::ForkSession(Routine& routine, const v1::ForkSessionRequest& request,
                                    v1::ForkSessionResponse& response) {
  HOOKE_CO_ASSIGN_OR_RETURN(const RequestKey key,
                            RequestKey::Of(routine.owner(), request, request.name()));
  const auto source = registry_.Find(routine.owner(), request.name());
  absl::StatusOr<std::string> name;
  if (source.ok()) {
    name = co_await (*source)->Fork(routine, key);
  } else {
    name = source.status();
  }
  if (absl::IsNotFound(name.status())) {  // A repeat needs only the copy, and not its source.
    HOOKE_CO_ASSIGN_OR_RETURN(const auto earlier, store_.FindOutcome(key));
    if (earlier) name = *earlier;
  }
  HOOKE_CO_RETURN_IF_ERROR(name.status());
  HOOKE_CO_ASSIGN_OR_RETURN(*response.mutable_session(), store_.Get(routine.owner(), *name));
  co_return absl::OkStatus();
}

Task<> SessionHandlers::RewindSession(Routine& routine, const v1::RewindSessionRequest& request,
                                      v1::RewindSessionResponse& response) {
  if (!request.has_to()) co_return RequestError("to", "it is required");
  HOOKE_CO_RETURN_IF_ERROR(Require(true, "to", request.to(), "finite"));
  HOOKE_CO_ASSIGN_OR_RETURN(const Target target, FindTarget(registry_, routine, request));
  HOOKE_CO_ASSIGN_OR_RETURN(const CommandResult result,
                            co_await target.session->Rewind(routine, request.to(), target.key));
  *response.mutable_session() = result.frame->session;
  co_return absl::OkStatus();
}

Task<> SessionHandlers::DeleteSession(Routine& routine, const v1::DeleteSessionRequest& request,
                                      v1::DeleteSessionResponse& /*response*/) {
  HOOKE_CO_ASSIGN_OR_RETURN(const RequestKey key,
                            RequestKey::Of(routine.owner(), request, request.name()));
  co_return registry_.Delete(request.name(), key);
}

Task<> SessionHandlers::ControlSession(Routine& routine, Inbox<v1::ControlSessionRequest>& requests,
                                       Stream<v1::ControlSessionResponse>& stream) {
  return Control(routine, registry_, requests, stream);
}

}  // namespace hooke::server
