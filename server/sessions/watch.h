#pragma once

#include <string>

#include "hooke/v1/session_service.pb.h"
#include "server/base/stream.h"
#include "server/sessions/session.h"

namespace hooke::server {

// Sends the newest frame of `session` whenever `stream` is free, until the routine is interrupted.
// It queues nothing, however slow the reader is.
Task<> Watch(Routine& routine, Session& session,
             const google::protobuf::RepeatedPtrField<std::string>& columns,
             Stream<v1::WatchSessionResponse>& stream);

}  // namespace hooke::server
