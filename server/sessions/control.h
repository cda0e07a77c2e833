#pragma once

#include "hooke/v1/session_service.pb.h"
#include "server/base/stream.h"

namespace hooke::server {

class SessionRegistry;

// Serves one control loop, as hooke.v1.SessionService.ControlSession documents it.
Task<> Control(Routine& routine, SessionRegistry& registry,
               Inbox<v1::ControlSessionRequest>& requests,
               Stream<v1::ControlSessionResponse>& stream);

}  // namespace hooke::server
