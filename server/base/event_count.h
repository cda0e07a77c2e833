// Tells routines that something has happened, also those that were busy when it did.
#pragma once

#include <atomic>
#include <cstdint>

#include "server/base/wait_list.h"

namespace hooke::server {

// An event count: a condition variable that needs no lock. Read count(), test your condition, and
// then wait for the next notification. Thread-safe.
class EventCount {
 public:
  int64_t count() const { return count_; }

  void Notify() {
    ++count_;
    waiting_.WakeAll();
  }

  // Parks until it has been notified more than `seen` times, or until `deadline`.
  Task<> WaitAfter(Routine& routine, int64_t seen,
                   Clock::time_point deadline = Clock::time_point::max()) {
    const WaitList::Member listening(waiting_, routine);
    while (count_ == seen && Clock::now() < deadline) {
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park(deadline));
    }
    co_return routine.interruption();
  }

 private:
  std::atomic<int64_t> count_ = 0;
  WaitList waiting_;
};

}  // namespace hooke::server
