// The order in which routines that are ready get a thread.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>

namespace hooke::server {

class Routine;

// Routines wait in the first three for a turn to start. In the others, a long turn waits to go on.
enum class Lane : uint8_t {
  kPrompt,          // Interactive, and just started or woken.
  kYielded,         // Interactive.
  kBackground,      // A job.
  kLongTurn,        // Interactive.
  kLongBackground,  // A job.
  kExtraTurn,       // The one turn that an owner may have beyond the limit.
};

// Weighted fair queueing on two levels. Owners share the time equally, and an owner's lanes share
// theirs by weight: whichever has used the least goes next. Not thread-safe.
class FairQueue {
 public:
  // One owner's part.
  class Share {
   public:
    // Those under way, each of which holds a thread.
    int turns = 0;

   private:
    friend class FairQueue;
    struct Line {
      double weight = 1;
      double used = 0;  // Seconds, divided by the weight.
      std::deque<Routine*> routines;
    };

    Line& operator[](Lane lane) { return lines_[static_cast<size_t>(lane)]; }

    std::array<Line, 6> lines_{{{16}, {4}, {1}, {4}, {1}, {16}}};
    double last_used_ = 0;  // By the lane that went last.
    double used_ = 0;
    size_t members_ = 0;
    size_t waiting_ = 0;
  };

  // One lane of one owner.
  struct Position {
    Share* share = nullptr;
    Lane lane = Lane::kPrompt;
  };

  // An owner with more than `most_turns` turns under way starts no other.
  explicit FairQueue(int most_turns) : most_turns_(most_turns) {}

  int most_turns() const { return most_turns_; }
  size_t waiting() const { return waiting_; }

  // An owner's share is valid until each Join has had its Leave.
  Share& Join(const std::string& owner);
  void Leave(const std::string& owner);

  void Push(Position position, Routine& routine);
  void Remove(Position position, Routine& routine);

  // The routine that goes next, or null. Without `may_start`, only long turns count.
  Routine* Peek(bool may_start);
  // Takes out the first routine at `position`, whose turn has come.
  void Pop(Position position);

  // Books the time that a routine from `position` has had.
  static void Charge(Position position, double seconds);

 private:
  const int most_turns_;
  std::map<std::string, Share> shares_;
  double last_used_ = 0;  // By the owner who went last.
  size_t waiting_ = 0;
};

}  // namespace hooke::server
