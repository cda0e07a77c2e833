// The methods of hooke.v1.SessionService, which documents them.
#pragma once

#include "hooke/v1/session_service.pb.h"
#include "server/base/stream.h"

namespace hooke::server {

class SessionRegistry;
class SessionStore;

// Thread-safe.
class SessionHandlers {
 public:
  SessionHandlers(SessionRegistry& registry, SessionStore& store)
      : registry_(registry), store_(store) {}

  Task<> CreateSession(Routine& routine, const v1::CreateSessionRequest& request,
                       v1::CreateSessionResponse& response);
  Task<> GetSession(Routine& routine, const v1::GetSessionRequest& request,
                    v1::GetSessionResponse& response);
  Task<> ListSessions(Routine& routine, const v1::ListSessionsRequest& request,
                      v1::ListSessionsResponse& response);
  Task<> SampleSession(Routine& routine, const v1::SampleSessionRequest& request,
                       Stream<v1::SampleSessionResponse>& stream);
  Task<> StepSession(Routine& routine, const v1::StepSessionRequest& request,
                     Stream<v1::StepSessionResponse>& stream);
  Task<> SetSession(Routine& routine, const v1::SetSessionRequest& request,
                    v1::SetSessionResponse& response);
  Task<> PlaySession(Routine& routine, const v1::PlaySessionRequest& request,
                     v1::PlaySessionResponse& response);
  Task<> PauseSession(Routine& routine, const v1::PauseSessionRequest& request,
                      v1::PauseSessionResponse& response);
  Task<> WatchSession(Routine& routine, const v1::WatchSessionRequest& request,
                      Stream<v1::WatchSessionResponse>& stream);
  Task<> ForkSession(Routine& routine, const v1::ForkSessionRequest& request,
                     v1::ForkSessionResponse& response);
  Task<> RewindSession(Routine& routine, const v1::RewindSessionRequest& request,
                       v1::RewindSessionResponse& response);
  Task<> OptimizeSession(Routine& routine, const v1::OptimizeSessionRequest& request,
                         Stream<v1::OptimizeSessionResponse>& stream);
  Task<> DeleteSession(Routine& routine, const v1::DeleteSessionRequest& request,
                       v1::DeleteSessionResponse& response);
  Task<> ControlSession(Routine& routine, Inbox<v1::ControlSessionRequest>& requests,
                        Stream<v1::ControlSessionResponse>& stream);

 private:
  SessionRegistry& registry_;
  SessionStore& store_;
};

}  // namespace hooke::server
