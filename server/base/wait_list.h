// How routines wait for one another without holding a thread.
#pragma once

#include <list>
#include <mutex>

#include "absl/status/status.h"
#include "server/base/scheduler.h"

namespace hooke::server {

// Routines in the order they joined. It serves as a condition (join, check, park, check again) and
// as a fair lock (whoever is first holds it). Thread-safe. It must outlive its members.
class WaitList {
 public:
  // Keeps a routine on a list for as long as it exists.
  class Member {
   public:
    Member(WaitList& list, Routine& routine);
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member();

    // Whether no earlier member is left. The routine is woken when that comes true.
    bool first() const;

    // Parks until first(). Fails if the routine is interrupted, or has been.
    Task<> WaitUntilFirst();

   private:
    WaitList& list_;
    std::list<Routine*>::iterator place_;
  };

  void WakeAll();

  // Interrupts every member, present and future, with `reason`.
  void Close(const absl::Status& reason);

 private:
  std::mutex mutex_;
  std::list<Routine*> routines_;
  absl::Status closed_;
};

}  // namespace hooke::server
