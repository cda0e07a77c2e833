// Threads for calls that wait on a disk or a network, so that those that compute never do.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <type_traits>
#include <vector>

#include "server/base/scheduler.h"

namespace hooke::server {

// Starts threads as it needs them. Thread-safe. Destroying it waits for the calls under way.
class BlockingPool {
 public:
  BlockingPool() = default;
  BlockingPool(const BlockingPool&) = delete;
  BlockingPool& operator=(const BlockingPool&) = delete;
  ~BlockingPool();

  // Parks until `call` has returned its status or StatusOr. A routine that is interrupted holds its
  // thread for `grace` at most, and then leaves the call behind: so `call` must own its arguments.
  template <typename Call>
  Task<std::invoke_result_t<Call>> Run(Routine& routine, const Call& call,
                                       std::chrono::milliseconds grace = {}) {
    const auto result = std::make_shared<std::invoke_result_t<Call>>();
    const std::function<void()> store = [result, call] {
      try {
        *result = call();
      } catch (...) {
        *result = CurrentExceptionAsStatus();
      }
    };
    HOOKE_CO_RETURN_IF_ERROR(co_await Await(routine, store, grace));
    co_return std::move(*result);
  }

  // Makes `call`, which must not throw, and waits for nothing.
  void Post(std::function<void()> call);

 private:
  Task<> Await(Routine& routine, const std::function<void()>& call,
               std::chrono::milliseconds grace);
  void Work();

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> calls_;
  size_t idle_ = 0;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace hooke::server
