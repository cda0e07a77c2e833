// Routine::RunInParallel: other routines help with one turn's work.

#include <atomic>
#include <exception>

#include "server/base/scheduler.h"

namespace hooke::server {
namespace {

// What a routine shares with its helpers, some of which may only start after it has gone on.
class Team {
 public:
  explicit Team(const std::function<void(int)>& work) : work_(work) {}

  void Lead() {
    KeepError([&] { work_(0); });
    std::unique_lock lock(mutex_);
    closed_ = true;
    // The helpers use the leader's stack, so it waits for them even when it is interrupted.
    while (!idle_.wait_for(lock, std::chrono::milliseconds(5), [&] { return helping_ == 0; })) {
      lock.unlock();
      KeepError(PollInterruption);
      lock.lock();
    }
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

  void Help(Routine& helper, int index) {
    std::unique_lock lock(mutex_);
    if (closed_) return;
    const Routine::StopCondition once_failed(
        helper, [this] { return failed_ ? absl::CancelledError() : absl::OkStatus(); });
    ++helping_;
    lock.unlock();
    KeepError([&] { work_(index); });
    lock.lock();
    if (--helping_ == 0) idle_.notify_one();
  }

 private:
  template <typename Call>
  void KeepError(const Call& call) {
    try {
      call();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  const std::function<void(int)>& work_;  // Valid until it is closed and no helper is left.
  std::mutex mutex_;
  std::condition_variable idle_;
  int helping_ = 0;
  bool closed_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

Task<> HelpTeam(Routine& helper, std::shared_ptr<Team> team, int index) {
  team->Help(helper, index);
  co_return absl::OkStatus();
}

}  // namespace

void Routine::RunInParallel(int count, const std::function<void(int)>& work) {
  const auto team = std::make_shared<Team>(work);
  for (int index = 1; index < count; ++index) {
    const auto body = [team, index](Routine& helper) { return HelpTeam(helper, team, index); };
    scheduler_.Start(std::make_shared<Routine>(scheduler_, priority_, body, nullptr, owner_),
                     /*yielded=*/true);
  }
  team->Lead();
}

}  // namespace hooke::server
