#include "server/base/scheduler.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "server/base/memory.h"

namespace hooke::server {
namespace {

constexpr std::chrono::microseconds kBriefTurn(500);
constexpr std::chrono::milliseconds kOverdueTurn(50);
constexpr size_t kMostSpareThreads = 32;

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

void Routine::WakeHere() {
  std::unique_lock lock(scheduler_.mutex_);
  if (state_ != State::kParked || last_turn_ > kBriefTurn || !interruption_.ok()) {
    scheduler_.WakeLocked(*this);
    return;
  }
  scheduler_.Unpark(*this);
  scheduler_.RunTurn(*this, lock);
  if (state_ == State::kQueued) scheduler_.CallWorker();
  if (scheduler_.joining_) scheduler_.work_.notify_all();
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
    const RefusableAllocations refusable;
    next_.resume();
    if (!task_->await_ready()) return false;
    result = task_->await_resume();
    task_.reset();
  }
  body_ = nullptr;
  if (on_done_) std::exchange(on_done_, nullptr)(result);
  return true;
}

Scheduler::Scheduler(int threads) : places_(threads) {
  const std::lock_guard lock(mutex_);
  int error = 0;
  for (int i = 0; i < threads && error == 0; ++i) error = AddWorker();
  if (workers_.empty()) throw std::system_error(error, std::generic_category(), "starting threads");
  supervisor_ = std::thread([this] { Supervise(); });
}

int Scheduler::AddWorker() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  const auto work = [](void* self) -> void* {
    Worker& worker = *static_cast<Worker*>(self);
    worker.scheduler->Work(worker);
    return nullptr;
  };
  Worker& worker = workers_.emplace_back(Worker{.scheduler = this});
  const int error = pthread_create(&worker.thread, &attributes, work, &worker);
  if (error != 0) workers_.pop_back();
  pthread_attr_destroy(&attributes);
  return error;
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
  CallWorker();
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
  supervision_.notify_one();
  supervisor_.join();  // No worker is added after this.
  for (const Worker& worker : workers_) pthread_join(worker.thread, nullptr);
}

Scheduler::Load Scheduler::load() const {
  const std::lock_guard lock(mutex_);
  Load load{.routines = routines_.size(), .threads = workers_.size()};
  for (const Lane& lane : lanes_) load.waiting += lane.queue.size();
  return load;
}

void Scheduler::Work(Worker& worker) {
  std::unique_lock lock(mutex_);
  while (!joining_ || !routines_.empty()) {
    RingAlarms();
    Lane* lane = places_taken_ < places_ ? NextLane() : nullptr;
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
    worker.placed_since = Clock::now();
    ++places_taken_;
    ++turns_;
    if (!std::exchange(supervising_, true)) supervision_.notify_one();
    const std::chrono::duration<double> turn = RunTurn(routine, lock);
    --turns_;
    if (std::exchange(worker.placed_since, std::nullopt)) --places_taken_;

    // One turn that could not be sliced must not shut its whole lane out for long afterwards.
    constexpr double kLongestCharge = 0.02;
    lane->used += std::min(turn.count(), kLongestCharge) / lane->share;
  }
  work_.notify_all();
}

Clock::duration Scheduler::RunTurn(Routine& routine, std::unique_lock<std::mutex>& lock) {
  routine.state_ = Routine::State::kRunning;
  routine.woken_ = false;
  lock.unlock();
  const Clock::time_point start = Clock::now();
  const bool done = routine.Resume();
  const Clock::duration turn = Clock::now() - start;
  lock.lock();
  routine.last_turn_ = turn;
  if (done) {
    routine.state_ = Routine::State::kDone;
    routines_.erase(&routine);
  } else {
    Suspend(routine);
  }
  return turn;
}

void Scheduler::Supervise() {
  std::unique_lock lock(mutex_);
  while (!joining_) {
    supervising_ = places_taken_ > 0;
    if (!supervising_) supervision_.wait(lock, [this] { return supervising_ || joining_; });
    if (supervision_.wait_for(lock, kOverdueTurn / 2, [this] { return joining_; })) return;
    const Clock::time_point overdue = Clock::now() - kOverdueTurn;
    for (Worker& worker : workers_) {
      if (worker.placed_since.value_or(overdue) >= overdue) continue;
      worker.placed_since.reset();
      --places_taken_;
      work_.notify_one();
    }
    const size_t wanted = places_ + std::min(turns_ - places_taken_, kMostSpareThreads);
    while (workers_.size() < wanted && AddWorker() == 0) {
    }
  }
}

void Scheduler::CallWorker() {
  if (places_taken_ < places_) work_.notify_one();
}

void Scheduler::Unpark(Routine& routine) {
  if (routine.alarm_) alarms_.erase(*routine.alarm_);
  routine.alarm_.reset();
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
  Unpark(routine);
  Enqueue(routine, /*yielded=*/false);
  CallWorker();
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
