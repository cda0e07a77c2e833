#include "server/base/scheduler.h"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"

namespace hooke::server {
namespace {

// A routine whose last turn was this short may take the next in the thread that wakes it.
constexpr std::chrono::microseconds kBriefTurn(500);
// A turn of this length gives way to others at each of the supervisor's ticks.
constexpr std::chrono::milliseconds kLongTurn(20);
constexpr std::chrono::milliseconds kSupervisorTick(10);
// A shorter turn is not stopped in its middle, since it is likely to end soon by itself.
constexpr std::chrono::milliseconds kStoppableTurn(100);
// A turn that has not polled for this long loses its place, and goes on without one.
constexpr std::chrono::milliseconds kOverdueTurn(50);
constexpr ptrdiff_t kMostUnplacedTurns = 32;

// How many more turns than places an owner may have under way, and how long the one after those may
// compute. That one lets the owner's short calls through.
constexpr int kMostWaitingTurns = 64;
constexpr std::chrono::seconds kLongestExtraTurn(1);

constexpr size_t kMostIdleSpares = 4;

}  // namespace

Routine::StopCondition::StopCondition(Routine& routine, std::function<absl::Status()> check)
    : routine_(routine), outer_(std::exchange(routine.stop_condition_, std::move(check))) {}

Routine::StopCondition::~StopCondition() { routine_.stop_condition_ = std::move(outer_); }

Routine::Routine(Scheduler& scheduler, Priority priority, Body body, OnDone on_done,
                 std::string owner)
    : scheduler_(scheduler),
      priority_(priority),
      owner_(std::move(owner)),
      body_(std::move(body)),
      on_done_(std::move(on_done)),
      memory_(*this, owner_) {}

Routine::Pause Routine::Yield() {
  park_until_.reset();
  return Pause(*this);
}

Routine::Pause Routine::YieldAs(std::string owner) {
  next_owner_ = std::move(owner);
  return Yield();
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

double Routine::computed_seconds() const {
  return std::chrono::duration<double>(computed_ + ComputedInTurn()).count();
}

void Routine::Wake() {
  const std::lock_guard lock(scheduler_.mutex_);
  scheduler_.WakeLocked(*this);
}

void Routine::WakeHere() {
  std::unique_lock lock(scheduler_.mutex_);
  if (state_ != State::kParked || last_turn_ > kBriefTurn || !interruption_.ok() ||
      scheduler_.has_guest_ || position_.share->turns >= scheduler_.queue_.most_turns()) {
    scheduler_.WakeLocked(*this);
    return;
  }
  scheduler_.Unpark(*this);
  scheduler_.has_guest_ = true;
  scheduler_.RunTurn(*this, lock);
  scheduler_.has_guest_ = false;
  scheduler_.Dispatch();
}

void Routine::Interrupt(const absl::Status& reason) {
  const std::lock_guard lock(scheduler_.mutex_);
  scheduler_.InterruptLocked(*this, reason);
}

absl::Status Routine::interruption() const {
  const std::lock_guard lock(scheduler_.mutex_);
  return interruption_;
}

int Routine::ParallelThreads() const { return scheduler_.threads(); }

absl::Status Routine::Attend(bool may_stop) {
  if (may_stop) HOOKE_RETURN_IF_ERROR(memory_.CheckGrowth());
  if (Clock::now() - turn_start_ < kLongTurn) return absl::OkStatus();
  if (may_stop) HOOKE_RETURN_IF_ERROR(ReasonToStop());
  return scheduler_.GiveWay(*this, may_stop);
}

absl::Status Routine::ReasonToStop() const {
  if (Clock::now() - turn_start_ < kStoppableTurn) return absl::OkStatus();
  HOOKE_RETURN_IF_ERROR(interruption());
  return stop_condition_ ? stop_condition_() : absl::OkStatus();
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
    const ExecutionContext::Scope context(*this);
    const MemoryMeter::Scope metered(memory_);
    next_.resume();
    if (!task_->await_ready()) return false;
    result = task_->await_resume();
    task_.reset();
  }
  body_ = nullptr;
  if (on_done_) std::exchange(on_done_, nullptr)(result);
  return true;
}

Scheduler::Scheduler(int threads) : places_(threads), queue_(threads + kMostWaitingTurns) {
  const std::lock_guard lock(mutex_);
  int error = 0;
  for (int i = 0; i < threads && error == 0; ++i) error = AddWorker();
  if (workers_.empty()) throw std::system_error(error, std::generic_category(), "starting threads");
  supervisor_ = std::thread([this] { Supervise(); });
}

int Scheduler::AddWorker() {
  if (joining_) return ECANCELED;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  const auto work = [](void* self) -> void* {
    static_cast<Scheduler*>(self)->Work();
    return nullptr;
  };
  const int error = pthread_create(&workers_.emplace_back(), &attributes, work, this);
  if (error != 0) workers_.pop_back();
  pthread_attr_destroy(&attributes);
  return error;
}

Scheduler::~Scheduler() { Join(); }

std::shared_ptr<Routine> Scheduler::Spawn(Priority priority, Routine::Body body,
                                          Routine::OnDone on_done, std::string owner) {
  auto routine = std::make_shared<Routine>(*this, priority, std::move(body), std::move(on_done),
                                           std::move(owner));
  Start(routine, /*yielded=*/false);
  return routine;
}

void Scheduler::Start(const std::shared_ptr<Routine>& routine, bool yielded) {
  const std::lock_guard lock(mutex_);
  routine->interruption_ = stop_reason_;
  routine->position_.share = &queue_.Join(routine->owner_);
  routines_.emplace(routine.get(), routine);
  Enqueue(*routine, yielded);
  Dispatch();
}

void Scheduler::Stop() {
  const std::lock_guard lock(mutex_);
  stop_reason_ = absl::UnavailableError("the server is stopping");
  for (const auto& [routine, owner] : routines_) InterruptLocked(*routine, stop_reason_);
}

void Scheduler::Join() {
  Stop();
  {
    std::unique_lock lock(mutex_);
    emptied_.wait(lock, [this] { return routines_.empty(); });
    if (std::exchange(joining_, true)) return;  // No worker is added or retires after this.
  }
  work_.notify_all();
  supervision_.notify_one();
  supervisor_.join();
  for (const pthread_t worker : workers_) pthread_join(worker, nullptr);
  if (retired_) pthread_join(*retired_, nullptr);
}

Scheduler::Load Scheduler::load() const {
  const std::lock_guard lock(mutex_);
  return {.routines = routines_.size(), .waiting = queue_.waiting(), .threads = workers_.size()};
}

void Scheduler::Work() {
  std::unique_lock lock(mutex_);
  while (!joining_ || !routines_.empty()) {
    RingAlarms();
    Routine* routine = places_taken_ < places_ ? queue_.Peek(/*may_start=*/true) : nullptr;
    if (routine == nullptr) {
      if (!joining_ && workers_.size() - busy_workers_ > places_ + kMostIdleSpares)
        return Retire(lock);
      if (alarms_.empty()) {
        work_.wait(lock);
      } else {
        const Clock::time_point first_alarm = alarms_.begin()->first;
        work_.wait_until(lock, first_alarm);
      }
      continue;
    }
    const bool starts = routine->state_ == Routine::State::kQueued;
    GivePlace(*routine);
    if (!starts) continue;
    ++busy_workers_;
    RunTurn(*routine, lock);
    --busy_workers_;
  }
  work_.notify_all();
}

void Scheduler::Retire(std::unique_lock<std::mutex>& lock) {
  std::erase(workers_, pthread_self());
  const std::optional<pthread_t> earlier = std::exchange(retired_, pthread_self());
  lock.unlock();
  if (earlier) pthread_join(*earlier, nullptr);
}

void Scheduler::RunTurn(Routine& routine, std::unique_lock<std::mutex>& lock) {
  FairQueue::Share& share = *routine.position_.share;
  routine.state_ = Routine::State::kRunning;
  routine.woken_ = false;
  routine.extra_ = ++share.turns > queue_.most_turns();
  routine.turn_start_ = Clock::now();
  routine.gave_way_ = {};
  turns_.push_back(&routine);
  if (!std::exchange(supervising_, true)) supervision_.notify_one();
  Dispatch();
  lock.unlock();
  const bool done = routine.Resume();
  const Clock::duration turn = routine.ComputedInTurn();
  lock.lock();
  routine.last_turn_ = turn;
  routine.computed_ += turn;
  std::erase(turns_, &routine);
  --share.turns;
  TakePlaceFrom(routine);
  if (!done) return Suspend(routine);
  routine.state_ = Routine::State::kDone;
  queue_.Leave(routine.owner_);
  routines_.erase(&routine);
  if (routines_.empty()) emptied_.notify_all();
}

absl::Status Scheduler::GiveWay(Routine& routine, bool may_stop) {
  std::unique_lock lock(mutex_);
  routine.extra_ &= routine.position_.share->turns > queue_.most_turns();
  if (routine.extra_ && may_stop && routine.ComputedInTurn() > kLongestExtraTurn) {
    return absl::ResourceExhaustedError(absl::StrCat("that would pass the limit of ",
                                                     queue_.most_turns(),
                                                     " long steps at a time for one owner"));
  }
  const Clock::time_point start = Clock::now();
  RingAlarms();
  TakePlaceFrom(routine);
  routine.position_.lane = routine.extra_                               ? Lane::kExtraTurn
                           : routine.priority_ == Priority::kBackground ? Lane::kLongBackground
                                                                        : Lane::kLongTurn;
  queue_.Push(routine.position_, routine);
  routine.state_ = Routine::State::kGivingWay;
  Dispatch();

  const auto placed = [&] { return routine.state_ == Routine::State::kRunning; };
  absl::Status reason;
  Clock::time_point counted = start;
  const auto count_wait = [&] {
    const Clock::time_point now = Clock::now();
    routine.gave_way_ += now - std::exchange(counted, now);
  };
  while (reason.ok() && !routine.placed_.wait_for(lock, kStoppableTurn, placed)) {
    count_wait();
    lock.unlock();
    if (may_stop) reason = routine.ReasonToStop();
    lock.lock();
  }
  count_wait();
  if (!placed()) {  // It unwinds without a place.
    queue_.Remove(routine.position_, routine);
    routine.state_ = Routine::State::kRunning;
  }
  return reason;
}

void Scheduler::Supervise() {
  std::unique_lock lock(mutex_);
  while (!joining_) {
    supervising_ = !turns_.empty();
    if (!supervising_) supervision_.wait(lock, [this] { return supervising_ || joining_; });
    if (supervision_.wait_for(lock, kSupervisorTick, [this] { return joining_; })) return;
    const Clock::time_point now = Clock::now();
    ptrdiff_t unplaced = std::ranges::count_if(turns_, [](const Routine* routine) {
      return routine->state_ == Routine::State::kRunning && !routine->placed_since_;
    });
    for (Routine* routine : turns_) {
      if (routine->state_ != Routine::State::kRunning) continue;
      if (now - routine->turn_start_ >= kLongTurn) routine->RequestAttention();
      if (now - routine->placed_since_.value_or(now) < kOverdueTurn) continue;
      if (unplaced++ < kMostUnplacedTurns) TakePlaceFrom(*routine);
    }
    RingAlarms();
    Dispatch();
  }
}

void Scheduler::Dispatch() {
  bool has_thread = true;
  while (places_taken_ < places_) {
    Routine* next = queue_.Peek(has_thread);
    if (next == nullptr) return;
    if (next->state_ == Routine::State::kGivingWay) {
      GivePlace(*next);
    } else if (busy_workers_ < workers_.size() || AddWorker() == 0) {
      return work_.notify_one();
    } else {
      has_thread = false;
    }
  }
}

void Scheduler::GivePlace(Routine& routine) {
  queue_.Pop(routine.position_);
  ++places_taken_;
  routine.placed_since_ = Clock::now();
  if (std::exchange(routine.state_, Routine::State::kRunning) == Routine::State::kGivingWay)
    routine.placed_.notify_one();
}

void Scheduler::TakePlaceFrom(Routine& routine) {
  if (!routine.placed_since_) return;
  --places_taken_;
  // One turn that could not give way must not shut its lane out for long afterwards.
  const std::chrono::duration<double> held =
      std::min<Clock::duration>(Clock::now() - *routine.placed_since_, kOverdueTurn);
  FairQueue::Charge(routine.position_, held.count());
  routine.placed_since_.reset();
}

void Scheduler::Unpark(Routine& routine) {
  if (routine.alarm_) alarms_.erase(*routine.alarm_);
  routine.alarm_.reset();
}

void Scheduler::Suspend(Routine& routine) {
  if (routine.next_owner_) {
    routine.position_.share = &queue_.Join(*routine.next_owner_);
    queue_.Leave(routine.owner_);
    routine.owner_ = *std::exchange(routine.next_owner_, std::nullopt);
    routine.memory_.SetOwner(routine.owner_);
  }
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
  routine.position_.lane = routine.priority_ == Priority::kBackground ? Lane::kBackground
                           : yielded                                  ? Lane::kYielded
                                                                      : Lane::kPrompt;
  queue_.Push(routine.position_, routine);
  routine.state_ = Routine::State::kQueued;
}

void Scheduler::WakeLocked(Routine& routine) {
  routine.woken_ = true;
  if (routine.state_ != Routine::State::kParked) return;
  Unpark(routine);
  Enqueue(routine, /*yielded=*/false);
  Dispatch();
}

void Scheduler::InterruptLocked(Routine& routine, const absl::Status& reason) {
  routine.interruption_.Update(reason);
  WakeLocked(routine);
}

void Scheduler::RingAlarms() {
  const Clock::time_point now = Clock::now();
  while (!alarms_.empty() && alarms_.begin()->first <= now) WakeLocked(*alarms_.begin()->second);
}

}  // namespace hooke::server
