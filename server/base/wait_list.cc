#include "server/base/wait_list.h"

namespace hooke::server {

WaitList::Member::Member(WaitList& list, Routine& routine) : list_(list) {
  const std::lock_guard lock(list_.mutex_);
  place_ = list_.routines_.insert(list_.routines_.end(), &routine);
  if (!list_.closed_.ok()) routine.Interrupt(list_.closed_);
}

WaitList::Member::~Member() {
  const std::lock_guard lock(list_.mutex_);
  const bool was_first = place_ == list_.routines_.begin();
  list_.routines_.erase(place_);
  if (was_first && !list_.routines_.empty()) list_.routines_.front()->Wake();
}

bool WaitList::Member::first() const {
  const std::lock_guard lock(list_.mutex_);
  return place_ == list_.routines_.begin();
}

Task<> WaitList::Member::WaitUntilFirst() {
  Routine& routine = **place_;
  while (!first()) HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park());
  co_return routine.interruption();
}

void WaitList::WakeAll() {
  const std::lock_guard lock(mutex_);
  for (Routine* routine : routines_) routine->Wake();
}

void WaitList::Close(const absl::Status& reason) {
  const std::lock_guard lock(mutex_);
  closed_ = reason;
  for (Routine* routine : routines_) routine->Interrupt(reason);
}

}  // namespace hooke::server
