// The two sides of a streaming call, apart from the transport that carries it.
#pragma once

#include <utility>

#include "server/base/scheduler.h"

namespace hooke::server {

// Holds at most one message on its way, so a sender goes no faster than its reader. For use by the
// routine of the call, which the transport interrupts if the reader goes away.
template <typename Message>
class Stream {
 public:
  virtual ~Stream() = default;

  // Whether a message is still on its way. If so, the routine is woken when it has gone.
  virtual bool busy() const = 0;

  // Starts to send. Requires !busy().
  virtual void Start(Message message) = 0;

  // Parks until !busy(). Fails if the routine is interrupted, or has been.
  Task<> Drain(Routine& routine) {
    while (busy()) HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park());
    co_return routine.interruption();
  }

  // Drains, and then starts to send `message`, which it leaves empty.
  Task<> Send(Routine& routine, Message& message) {
    HOOKE_CO_RETURN_IF_ERROR(co_await Drain(routine));
    Start(std::exchange(message, {}));
    co_return absl::OkStatus();
  }
};

// The requests of a call that streams them. For use by the routine of the call.
template <typename Message>
class Inbox {
 public:
  virtual ~Inbox() = default;

  // Parks until the next request, which is valid until the next call. Null means that no more will
  // come. The routine may go on in the transport's thread, so it should yield before slow work.
  virtual TaskOr<const Message*> Receive(Routine& routine) = 0;
};

}  // namespace hooke::server
