// The one pool of threads that all the server's work takes turns on.
#pragma once

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <coroutine>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "core/base/execution.h"
#include "core/base/slice.h"
#include "server/base/fair_queue.h"
#include "server/base/memory.h"
#include "server/base/task.h"

namespace hooke::server {

using Clock = std::chrono::steady_clock;

// A slice of the length that a routine should compute for before it yields.
inline Slice NextSlice() { return Slice::For(std::chrono::milliseconds(5)); }

enum class Priority {
  kInteractive,  // Someone is waiting for it.
  kBackground,   // A job.
};

// Room for the deepest recursion that the limits on a scene allow. Unused pages cost nothing.
inline constexpr size_t kStackBytes = size_t{64} << 20;

class Scheduler;

// One line of work, such as a call: a Task and those it awaits. It runs on one thread at a time,
// though not always on the same one, so it must hold no mutex across a `co_await`.
//
// A turn lasts from one Pause to the next. One that is long gives way to others at the core's
// polls, and there it throws Interrupted if the routine is to stop.
class Routine final : public ExecutionContext {
  enum class State { kQueued, kRunning, kGivingWay, kParked, kDone };

 public:
  using Body = std::function<Task<>(Routine&)>;
  using OnDone = std::function<void(const absl::Status&)>;

  // Awaiting one gives interruption(). An interrupted routine is never suspended.
  class [[nodiscard]] Pause {
   public:
    bool await_ready() const { return !routine_.interruption().ok(); }
    void await_suspend(std::coroutine_handle<> next) { routine_.next_ = next; }
    absl::Status await_resume() const { return routine_.interruption(); }

   private:
    friend class Routine;
    explicit Pause(Routine& routine) : routine_(routine) {}
    Routine& routine_;
  };

  // While it lives, a long turn also stops if `check` fails. The routine's own thread calls that,
  // up to a hundred times a second. Unlike Interrupt, it leaves the routine free to go on.
  class StopCondition {
   public:
    StopCondition(Routine& routine, std::function<absl::Status()> check);
    StopCondition(const StopCondition&) = delete;
    StopCondition& operator=(const StopCondition&) = delete;
    ~StopCondition();

   private:
    Routine& routine_;
    std::function<absl::Status()> outer_;
  };

  // Use Scheduler::Spawn.
  Routine(Scheduler& scheduler, Priority priority, Body body, OnDone on_done, std::string owner);

  // Whom it works for. Empty for the server itself, and for callers without credentials.
  const std::string& owner() const { return owner_; }

  Scheduler& scheduler() const { return scheduler_; }

  // For the routine itself: lets others take a turn.
  Pause Yield();

  // The same, after which it works for `owner`, on that owner's share of time and memory.
  Pause YieldAs(std::string owner);

  // For the routine itself: waits for Wake, or for `deadline`. A Wake that came while it ran counts
  // too, so none is lost, but the caller must check in a loop for what it is waiting for.
  Pause Park(Clock::time_point deadline = Clock::time_point::max());

  // For the routine itself: calls `advance` with one slice after another, yielding between them,
  // until it fails or returns true.
  Task<> RunInSlices(std::function<absl::StatusOr<bool>(const Slice&)> advance);

  // For the routine itself: how long its turns have taken, without the time they gave way.
  double computed_seconds() const;

  // Ends a Park. Safe from any thread, also once the routine is done.
  void Wake();

  // The same, but a routine whose last turn was brief takes its next one in the calling thread,
  // which saves a switch of threads. That needs a stack of kStackBytes, and must hold no lock.
  // The turn may prove long, so only one thread at a time is used so; gRPC has at least two.
  void WakeHere();

  // Asks the routine to end with `reason`, which is not OK. The first reason stays. Safe from any
  // thread, also once the routine is done.
  void Interrupt(const absl::Status& reason);

  // OK until the routine is interrupted.
  absl::Status interruption() const;

  int ParallelThreads() const override;
  void RunInParallel(int count, const std::function<void(int)>& work) override;
  int64_t MostMemory() const override { return memory_.Most(); }
  absl::StatusOr<MemoryCharge> ChargeMemory(int64_t bytes) override {
    return memory_.Charge(bytes);
  }

 private:
  friend class Scheduler;

  // Runs until the next Pause, and returns whether the routine is done.
  bool Resume();

  absl::Status Attend(bool may_stop) override;
  absl::Status ReasonToStop() const;
  Clock::duration ComputedInTurn() const { return Clock::now() - turn_start_ - gave_way_; }

  Scheduler& scheduler_;
  const Priority priority_;

  // Touched only by the thread that runs the routine.
  std::string owner_;
  std::optional<std::string> next_owner_;
  Body body_;
  OnDone on_done_;
  std::optional<Task<>> task_;
  std::coroutine_handle<> next_;
  std::optional<Clock::time_point> park_until_;  // Unset after a Yield.
  std::function<absl::Status()> stop_condition_;
  MemoryMeter memory_;
  Clock::duration computed_{0};  // In earlier turns.
  Clock::duration gave_way_{0};  // In this turn.

  // Guarded by the scheduler's mutex. The routine's thread may also read `turn_start_`.
  State state_ = State::kQueued;
  FairQueue::Position position_;  // Where it waits, or last did.
  bool woken_ = false;
  bool extra_ = false;  // Whether its turn is one more than its owner may have.
  Clock::time_point turn_start_;
  std::optional<Clock::time_point> placed_since_;  // While it takes up one of the places.
  std::condition_variable placed_;
  Clock::duration last_turn_{0};
  absl::Status interruption_;
  std::optional<std::multimap<Clock::time_point, Routine*>::iterator> alarm_;
};

// Lets `threads` turns compute at a time, each in a place, in the order of a FairQueue. So owners
// share the time equally, a short call overtakes long runs, calls go before jobs, and nothing
// starves. A long turn waits on its own thread while it gives way, and a spare thread takes its
// place. A turn that does not poll, such as one that waits for a disk, soon loses its place to a
// spare too. Thread-safe. It must outlive every use of its routines.
class Scheduler {
 public:
  // Throws std::system_error if it can start no thread.
  explicit Scheduler(int threads);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  // Runs `body`, and then `on_done` with its result. A routine that is interrupted before its first
  // turn skips `body`. Never call it after Join.
  std::shared_ptr<Routine> Spawn(Priority priority, Routine::Body body,
                                 Routine::OnDone on_done = nullptr, std::string owner = "");

  // Interrupts every routine, present and future, with UNAVAILABLE.
  void Stop();

  // Stops, and waits for the routines and the threads to end. Never call it from a routine.
  void Join();

  int threads() const { return places_; }

  struct Load {
    size_t routines = 0;
    // Those that are ready, and have no thread.
    size_t waiting = 0;
    // Spare ones included.
    size_t threads = 0;
  };
  Load load() const;

 private:
  friend class Routine;

  void Start(const std::shared_ptr<Routine>& routine, bool yielded);
  void Work();
  // Tells long turns to give way, and frees the places of those that do not.
  void Supervise();
  // For a routine in a long turn: waits for its next share of time, or for a reason to stop.
  absl::Status GiveWay(Routine& routine, bool may_stop);

  // These require `mutex_`.
  // Returns 0, or the error's number.
  int AddWorker();
  // For a spare worker, which must then return. Releases `lock`.
  void Retire(std::unique_lock<std::mutex>& lock);
  // Releases `lock` meanwhile.
  void RunTurn(Routine& routine, std::unique_lock<std::mutex>& lock);
  // Gives free places to the long turns that are next, or calls a worker to start a turn.
  void Dispatch();
  void GivePlace(Routine& routine);
  void TakePlaceFrom(Routine& routine);
  void Unpark(Routine& routine);
  void Enqueue(Routine& routine, bool yielded);
  void WakeLocked(Routine& routine);
  void InterruptLocked(Routine& routine, const absl::Status& reason);
  void RingAlarms();
  void Suspend(Routine& routine);

  const int places_;
  mutable std::mutex mutex_;
  FairQueue queue_;
  std::multimap<Clock::time_point, Routine*> alarms_;
  std::map<Routine*, std::shared_ptr<Routine>> routines_;
  std::condition_variable emptied_;
  absl::Status stop_reason_;
  bool joining_ = false;
  int places_taken_ = 0;
  std::vector<Routine*> turns_;  // Those under way.
  bool has_guest_ = false;       // Whether one of them runs in the thread that woke it.

  std::condition_variable work_;
  std::vector<pthread_t> workers_;
  size_t busy_workers_ = 0;
  std::optional<pthread_t> retired_;  // The last to retire, whom nobody has joined yet.
  std::condition_variable supervision_;
  bool supervising_ = false;
  std::thread supervisor_;
};

}  // namespace hooke::server
