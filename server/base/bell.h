// Tells routines that something has happened, also those that were busy when it did.
#pragma once

#include <atomic>
#include <cstdint>

#include "server/base/wait_list.h"

namespace hooke::server {

// Read rings(), look at what you care about, and then wait for the next ring. Thread-safe.
class Bell {
 public:
  int64_t rings() const { return rings_; }

  void Ring() {
    ++rings_;
    waiting_.WakeAll();
  }

  // Parks until it has rung more than `heard` times, or until `deadline`.
  Task<> WaitAfter(Routine& routine, int64_t heard,
                   Clock::time_point deadline = Clock::time_point::max()) {
    const WaitList::Member listening(waiting_, routine);
    while (rings_ == heard && Clock::now() < deadline) {
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park(deadline));
    }
    co_return routine.interruption();
  }

 private:
  std::atomic<int64_t> rings_ = 0;
  WaitList waiting_;
};

}  // namespace hooke::server
