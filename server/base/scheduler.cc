#include "server/base/scheduler.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace hooke::server {
namespace {

// Room for the deepest recursion that the limits on a scene allow. Unused pages cost nothing.
constexpr size_t kStackBytes = size_t{64} << 20;

constexpr size_t kPromptLane = 0;
constexpr size_t kLongLane = 1;
constexpr size_t kBackgroundLane = 2;

}  // namespace

Routine::Routine(Scheduler& scheduler, Priority priority, Body body, OnDone on_done,
                 std::string owner)
    : scheduler_(scheduler),
      priority_(priority),
      owner_(std::move(owner)),
      body_(std::move(body)),
      on_done_(std::move(on_done)) {}

Routine::Pause Routine::Yield() {
  park_until_.reset();
  return Pause(*this);
}

Routine::Pause Routine::Park(Clock::time_point deadline) {
  park_until_ = deadline;
  return Pause(*this);
}

Task<> Routine::RunInSlices(std::function<absl::StatusOr<bool>(const Slice&)> advance) {
  while (true) {
    HOOKE_CO_ASSIGN_OR_RETURN(const bool done, advance(NextSlice()));
    if (done) co_return absl::OkStatus();
    HOOKE_CO_RETURN_IF_ERROR(co_await Yield());
  }
}

void Routine::Wake() {
  const std::lock_guard lock(scheduler_.mutex_);
  scheduler_.WakeLocked(*this);
}

void Routine::Interrupt(const absl::Status& reason) {
  const std::lock_guard lock(scheduler_.mutex_);
  scheduler_.InterruptLocked(*this, reason);
}

absl::Status Routine::interruption() const {
  const std::lock_guard lock(scheduler_.mutex_);
  return interruption_;
}

bool Routine::Resume() {
  absl::Status result;
  if (!task_) {
    result = interruption();
    try {
      if (result.ok()) next_ = task_.emplace(body_(*this)).await_suspend(std::noop_coroutine());
    } catch (...) {
      result = CurrentExceptionAsStatus();
    }
  }
  if (task_) {
    next_.resume();
    if (!task_->await_ready()) return false;
    result = task_->await_resume();
    task_.reset();
  }
  body_ = nullptr;
  if (on_done_) std::exchange(on_done_, nullptr)(result);
  return true;
}

Scheduler::Scheduler(int threads) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  const auto work = [](void* self) -> void* {
    static_cast<Scheduler*>(self)->Work();
    return nullptr;
  };
  int error = 0;
  for (int i = 0; i < threads && error == 0; ++i) {
    pthread_t thread{};
    error = pthread_create(&thread, &attributes, work, this);
    if (error == 0) threads_.push_back(thread);
  }
  pthread_attr_destroy(&attributes);
  if (threads_.empty()) throw std::system_error(error, std::generic_category(), "starting threads");
}

Scheduler::~Scheduler() { Join(); }

std::shared_ptr<Routine> Scheduler::Spawn(Priority priority, Routine::Body body,
                                          Routine::OnDone on_done, std::string owner) {
  auto routine = std::make_shared<Routine>(*this, priority, std::move(body), std::move(on_done),
                                           std::move(owner));
  const std::lock_guard lock(mutex_);
  routine->interruption_ = stop_reason_;
  routines_.emplace(routine.get(), routine);
  Enqueue(*routine, /*yielded=*/false);
  work_.notify_one();
  return routine;
}

void Scheduler::Stop() {
  const std::lock_guard lock(mutex_);
  stop_reason_ = absl::UnavailableError("the server is stopping");
  for (const auto& [routine, owner] : routines_) InterruptLocked(*routine, stop_reason_);
}

void Scheduler::Join() {
  Stop();
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(joining_, true)) return;
  }
  work_.notify_all();
  for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
}

void Scheduler::Work() {
  std::unique_lock lock(mutex_);
  while (!joining_ || !routines_.empty()) {
    RingAlarms();
    Lane* lane = NextLane();
    if (lane == nullptr) {
      if (alarms_.empty()) {
        work_.wait(lock);
      } else {
        const Clock::time_point first_alarm = alarms_.begin()->first;
        work_.wait_until(lock, first_alarm);
      }
      continue;
    }
    Routine& routine = *lane->queue.front();
    lane->queue.pop_front();
    last_used_ = lane->used;
    routine.state_ = Routine::State::kRunning;
    routine.woken_ = false;

    lock.unlock();
    const Clock::time_point start = Clock::now();
    const bool done = routine.Resume();
    const std::chrono::duration<double> turn = Clock::now() - start;
    lock.lock();

    // One turn that could not be sliced must not shut its whole lane out for long afterwards.
    constexpr double kLongestCharge = 0.02;
    lane->used += std::min(turn.count(), kLongestCharge) / lane->share;
    if (done) {
      routine.state_ = Routine::State::kDone;
      routines_.erase(&routine);
    } else {
      Suspend(routine);
    }
  }
  work_.notify_all();
}

void Scheduler::Suspend(Routine& routine) {
  const std::optional<Clock::time_point> until = routine.park_until_;
  if (!until || routine.woken_) {
    Enqueue(routine, /*yielded=*/!until);
    return;
  }
  routine.state_ = Routine::State::kParked;
  if (*until == Clock::time_point::max()) return;
  const auto alarm = alarms_.emplace(*until, &routine);
  routine.alarm_ = alarm;
  // This thread may be busy when it rings, and the idle ones do not know of it yet.
  if (alarm == alarms_.begin()) work_.notify_all();
}

void Scheduler::Enqueue(Routine& routine, bool yielded) {
  const size_t interactive_lane = yielded ? kLongLane : kPromptLane;
  Lane& lane =
      lanes_[routine.priority_ == Priority::kBackground ? kBackgroundLane : interactive_lane];
  lane.used = std::max(lane.used, last_used_);  // An idle lane saves up no time.
  lane.queue.push_back(&routine);
  routine.state_ = Routine::State::kQueued;
}

void Scheduler::WakeLocked(Routine& routine) {
  routine.woken_ = true;
  if (routine.state_ != Routine::State::kParked) return;
  if (routine.alarm_) alarms_.erase(*routine.alarm_);
  routine.alarm_.reset();
  Enqueue(routine, /*yielded=*/false);
  work_.notify_one();
}

void Scheduler::InterruptLocked(Routine& routine, const absl::Status& reason) {
  routine.interruption_.Update(reason);
  WakeLocked(routine);
}

void Scheduler::RingAlarms() {
  const Clock::time_point now = Clock::now();
  while (!alarms_.empty() && alarms_.begin()->first <= now) WakeLocked(*alarms_.begin()->second);
}

Scheduler::Lane* Scheduler::NextLane() {
  Lane* next = nullptr;
  for (Lane& lane : lanes_) {
    if (!lane.queue.empty() && (next == nullptr || lane.used < next->used)) next = &lane;
  }
  return next;
}

}  // namespace hooke::server
