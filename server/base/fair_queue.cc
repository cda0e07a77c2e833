#include "server/base/fair_queue.h"

#include <algorithm>
#include <span>

namespace hooke::server {

FairQueue::Share& FairQueue::Join(const std::string& owner) {
  Share& share = shares_[owner];
  ++share.members_;
  return share;
}

void FairQueue::Leave(const std::string& owner) {
  const auto share = shares_.find(owner);
  if (--share->second.members_ == 0) shares_.erase(share);
}

void FairQueue::Push(Position position, Routine& routine) {
  Share& share = *position.share;
  Share::Line& line = share[position.lane];
  line.routines.push_back(&routine);
  // An idle owner or lane saves up no time.
  share.used_ = std::max(share.used_, last_used_);
  line.used = std::max(line.used, share.last_used_);
  ++share.waiting_;
  ++waiting_;
}

void FairQueue::Remove(Position position, Routine& routine) {
  std::deque<Routine*>& routines = (*position.share)[position.lane].routines;
  routines.erase(std::ranges::find(routines, &routine));
  --position.share->waiting_;
  --waiting_;
}

Routine* FairQueue::Peek(bool may_start) {
  const Share* next = nullptr;
  Routine* routine = nullptr;
  for (const auto& [owner, share] : shares_) {
    if (share.waiting_ == 0 || (next != nullptr && share.used_ >= next->used_)) continue;
    const Lane first = may_start && share.turns <= most_turns_ ? Lane::kPrompt : Lane::kLongTurn;
    const Share::Line* least = nullptr;
    for (const Share::Line& line : std::span(share.lines_).subspan(static_cast<size_t>(first))) {
      if (!line.routines.empty() && (least == nullptr || line.used < least->used)) least = &line;
    }
    if (least == nullptr) continue;
    next = &share;
    routine = least->routines.front();
  }
  return routine;
}

void FairQueue::Pop(Position position) {
  Share& share = *position.share;
  Share::Line& line = share[position.lane];
  last_used_ = std::max(last_used_, share.used_);
  share.last_used_ = std::max(share.last_used_, line.used);
  Remove(position, *line.routines.front());
}

void FairQueue::Charge(Position position, double seconds) {
  Share::Line& line = (*position.share)[position.lane];
  position.share->used_ += seconds;
  line.used += seconds / line.weight;
}

}  // namespace hooke::server
