#include "server/jobs/blocking_pool.h"

#include <utility>

namespace hooke::server {
namespace {

constexpr size_t kMostBlockingThreads = 32;

// Shared by a call and the routine that waits for it.
struct Rendezvous {
  std::mutex mutex;
  std::condition_variable returned;
  Routine* waiter = nullptr;  // Null once it has left.
  bool done = false;
};

}  // namespace

BlockingPool::~BlockingPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  posted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void BlockingPool::Post(std::function<void()> call) {
  const std::lock_guard lock(mutex_);
  if (calls_.size() >= idle_ && threads_.size() < kMostBlockingThreads) {
    threads_.emplace_back([this] { Work(); });
  }
  calls_.push_back(std::move(call));
  posted_.notify_one();
}

void BlockingPool::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    posted_.wait(lock, [&] { return closing_ || !calls_.empty(); });
    --idle_;
    if (calls_.empty()) return;
    std::function<void()> call = std::move(calls_.front());
    calls_.pop_front();
    lock.unlock();
    std::exchange(call, nullptr)();
    lock.lock();
  }
}

Task<> BlockingPool::Await(Routine& routine, const std::function<void()>& call,
                           std::chrono::milliseconds grace) {
  const auto meeting = std::make_shared<Rendezvous>();
  meeting->waiter = &routine;
  Post([meeting, call] {
    std::unique_lock lock(meeting->mutex);
    if (meeting->waiter == nullptr) return;
    lock.unlock();
    call();
    lock.lock();
    meeting->done = true;
    meeting->returned.notify_one();
    if (meeting->waiter != nullptr) meeting->waiter->Wake();
  });
  while (true) {
    const absl::Status interruption = co_await routine.Park();
    std::unique_lock lock(meeting->mutex);
    if (!interruption.ok()) meeting->returned.wait_for(lock, grace, [&] { return meeting->done; });
    if (meeting->done) co_return absl::OkStatus();
    if (!interruption.ok()) {
      meeting->waiter = nullptr;
      co_return interruption;
    }
  }
}

}  // namespace hooke::server
