// How the program that runs the core stops its work, counts its memory and lends it threads.
//
// Every loop that may run long calls PollInterruption. A thread without an ExecutionContext is
// never stopped, and has no limit on memory.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/statusor.h"

namespace hooke {

// Ends work that its context has stopped or refused. It passes through the core, and leaves what
// was at work fit only to be destroyed. Models, and other objects that threads share, stay usable.
class Interrupted : public std::exception {
 public:
  explicit Interrupted(absl::Status why) : reason(std::move(why)) {}
  const char* what() const noexcept override { return "the work was interrupted"; }

  absl::Status reason;
};

// Keeps memory charged to a context's caller for as long as it lives.
using MemoryCharge = std::shared_ptr<void>;

// One caller's line of work. One thread at a time has it as its context.
class ExecutionContext {
 public:
  // Makes a context the calling thread's for as long as it lives.
  class Scope {
   public:
    explicit Scope(ExecutionContext& context) : outer_(std::exchange(current_, &context)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = outer_; }

   private:
    ExecutionContext* const outer_;
  };

  virtual ~ExecutionContext() = default;

  // The calling thread's, or null.
  static ExecutionContext* Current() { return current_; }

  // Makes the next poll call Attend. Safe from any thread.
  void RequestAttention() { attention_.store(true, std::memory_order_relaxed); }

  // These serve the functions of the same names below.
  virtual int ParallelThreads() const = 0;
  virtual void RunInParallel(int count, const std::function<void(int)>& work) = 0;
  virtual int64_t MostMemory() const = 0;

  // For memory that `new` does not allocate. RESOURCE_EXHAUSTED if it would pass a limit.
  virtual absl::StatusOr<MemoryCharge> ChargeMemory(int64_t bytes) = 0;

 private:
  friend class Uninterrupted;
  friend void PollInterruption();
  friend bool PollWithoutThrowing() noexcept;

  // May block, to let other work run. With `may_stop`, it may return a reason to stop.
  virtual absl::Status Attend(bool may_stop) = 0;

  // Attends, and returns whether `reason_` then holds a reason to stop.
  bool MustStop();
  void ThrowIfStopped();

  static inline constinit thread_local ExecutionContext* current_ = nullptr;

  std::atomic<bool> attention_ = false;
  absl::Status reason_;  // Until it is thrown.
  int uninterrupted_ = 0;
};

// Throws Interrupted if the work is to stop. It may block for long, so a lock that is held across
// it must be taken with LockInterruptibly. It takes two loads when there is nothing to attend to.
inline void PollInterruption() {
  ExecutionContext* const context = ExecutionContext::current_;
  if (context != nullptr && context->attention_.load(std::memory_order_relaxed)) [[unlikely]]
    context->ThrowIfStopped();
}

// The same for machine code, which no exception may pass. After true, the next poll throws.
bool PollWithoutThrowing() noexcept;

// While it lives, no poll throws. For the work that keeps a result from being lost.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();

 private:
  ExecutionContext* const context_;
};

// Locks `mutex`, and polls while it waits.
template <typename TimedMutex>
std::unique_lock<TimedMutex> LockInterruptibly(TimedMutex& mutex) {
  std::unique_lock lock(mutex, std::try_to_lock);
  // ThreadSanitizer does not follow a wait on the steady clock.
  while (!lock &&
         !lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(5))) {
    PollInterruption();
  }
  return lock;
}

// How many threads are worth giving work to.
int ParallelThreads();

// Calls `work(0)` in this thread, and `work(k)` for 0 < k < `count` in others. A call that has not
// begun when `work(0)` returns may be left out, so the calls must take their tasks from one list.
// Returns, or throws what a call threw, once none is under way.
void RunInParallel(int count, const std::function<void(int)>& work);

// The most bytes that the caller could have on an idle server. It does not depend on other work.
int64_t MostMemory();

}  // namespace hooke
