// The one pool of threads that all the server's work takes turns on.
#pragma once

#include <pthread.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <coroutine>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "core/base/slice.h"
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
class Routine {
  enum class State { kQueued, kRunning, kParked, kDone };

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

  // Use Scheduler::Spawn.
  Routine(Scheduler& scheduler, Priority priority, Body body, OnDone on_done, std::string owner);

  // Whom it works for. Empty for the server itself, and for callers without credentials.
  const std::string& owner() const { return owner_; }

  Scheduler& scheduler() const { return scheduler_; }

  // For the routine itself: lets others take a turn.
  Pause Yield();

  // For the routine itself: waits for Wake, or for `deadline`. A Wake that came while it ran counts
  // too, so none is lost, but the caller must check in a loop for what it is waiting for.
  Pause Park(Clock::time_point deadline = Clock::time_point::max());

  // For the routine itself: calls `advance` with one slice after another, yielding between them,
  // until it fails or returns true.
  Task<> RunInSlices(std::function<absl::StatusOr<bool>(const Slice&)> advance);

  // Ends a Park. Safe from any thread, also once the routine is done.
  void Wake();

  // The same, but a routine whose last turn was brief takes its next one in the calling thread,
  // which saves a switch of threads. That needs a stack of kStackBytes, and must hold no lock.
  void WakeHere();

  // Asks the routine to end with `reason`, which is not OK. The first reason stays. Safe from any
  // thread, also once the routine is done.
  void Interrupt(const absl::Status& reason);

  // OK until the routine is interrupted.
  absl::Status interruption() const;

 private:
  friend class Scheduler;

  // Runs until the next Pause, and returns whether the routine is done.
  bool Resume();

  Scheduler& scheduler_;
  const Priority priority_;
  const std::string owner_;

  // Touched only by the thread that runs the routine.
  Body body_;
  OnDone on_done_;
  std::optional<Task<>> task_;
  std::coroutine_handle<> next_;
  std::optional<Clock::time_point> park_until_;  // Unset after a Yield.

  // Guarded by the scheduler's mutex.
  State state_ = State::kQueued;
  bool woken_ = false;
  Clock::duration last_turn_{0};
  absl::Status interruption_;
  std::optional<std::multimap<Clock::time_point, Routine*>::iterator> alarm_;
};

// Runs routines in three lanes, which share the threads' time 16 to 4 to 1 when all are busy:
// interactive routines that have just started or woken, those that have yielded, and background
// ones. So a short call overtakes long runs, calls go before jobs, and nothing starves.
// A turn that cannot be sliced, such as the building of a model, soon stops counting against
// `threads`: a spare thread takes its place, and the kernel shares the cores between them.
// Thread-safe. It must outlive every use of its routines.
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

  struct Lane {
    double share;
    // The seconds that its turns have taken, divided by `share`. The lowest goes next.
    double used = 0;
    std::deque<Routine*> queue;
  };

  struct Worker {
    Scheduler* scheduler = nullptr;
    pthread_t thread{};
    // When its turn began, while that takes up one of the places.
    std::optional<Clock::time_point> placed_since;
  };

  void Work(Worker& worker);
  // Frees the places of turns that are overdue.
  void Supervise();

  // These require `mutex_`.
  // Returns 0, or the error's number.
  int AddWorker();
  // Releases `lock` meanwhile, and returns how long it took.
  Clock::duration RunTurn(Routine& routine, std::unique_lock<std::mutex>& lock);
  void Unpark(Routine& routine);
  void CallWorker();
  void Enqueue(Routine& routine, bool yielded);
  void WakeLocked(Routine& routine);
  void InterruptLocked(Routine& routine, const absl::Status& reason);
  void RingAlarms();
  Lane* NextLane();
  void Suspend(Routine& routine);

  mutable std::mutex mutex_;
  std::condition_variable work_;
  std::array<Lane, 3> lanes_{{{.share = 16}, {.share = 4}, {.share = 1}}};
  double last_used_ = 0;  // Of the lane that went last.
  std::multimap<Clock::time_point, Routine*> alarms_;
  std::map<Routine*, std::shared_ptr<Routine>> routines_;
  absl::Status stop_reason_;
  bool joining_ = false;
  const int places_;
  int places_taken_ = 0;
  size_t turns_ = 0;  // Under way on workers, overdue ones included.
  std::list<Worker> workers_;
  std::condition_variable supervision_;
  bool supervising_ = false;
  std::thread supervisor_;
};

}  // namespace hooke::server
