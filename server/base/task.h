// Coroutines that return a status. They let a call be written from top to bottom although it gives
// up its thread between slices, and whenever it waits.
#pragma once

#include <coroutine>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/status_macros.h"

namespace hooke::server {

// The exception being handled: the reason for an interruption, RESOURCE_EXHAUSTED if memory ran
// out, and otherwise INTERNAL.
absl::Status CurrentExceptionAsStatus();

// A coroutine whose Result is absl::Status or an absl::StatusOr. It starts when it is awaited,
// once, within the Routine of the coroutine that awaits it; so arguments that it takes by reference
// need only outlive the `co_await`. An exception that escapes it becomes its result.
template <typename Result = absl::Status>
class [[nodiscard]] Task {
 public:
  struct promise_type {
    struct ReturnToCaller : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().caller;
      }
    };

    Task get_return_object() {
      return Task(std::coroutine_handle<promise_type>::from_promise(*this));
    }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ReturnToCaller final_suspend() noexcept { return {}; }
    void return_value(Result value) { result = std::move(value); }
    void unhandled_exception() { result = CurrentExceptionAsStatus(); }

    Result result;
    std::coroutine_handle<> caller = std::noop_coroutine();
  };

  bool await_ready() const { return handle_.done(); }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) {
    handle_.promise().caller = caller;
    return handle_;
  }
  Result await_resume() { return std::move(handle_.promise().result); }

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (handle_) handle_.destroy();
  }

 private:
  explicit Task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

  std::coroutine_handle<promise_type> handle_;
};

template <typename Value>
using TaskOr = Task<absl::StatusOr<Value>>;

}  // namespace hooke::server

// The early returns of core/base/status_macros.h, for use in a Task.
#define HOOKE_CO_RETURN_IF_ERROR(expression)        \
  do {                                              \
    absl::Status hooke_status = (expression);       \
    if (!hooke_status.ok()) co_return hooke_status; \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define HOOKE_CO_ASSIGN_OR_RETURN(target, expression)                                          \
  auto HOOKE_JOIN(hooke_or, __LINE__) = (expression);                                          \
  if (!HOOKE_JOIN(hooke_or, __LINE__).ok()) co_return HOOKE_JOIN(hooke_or, __LINE__).status(); \
  target = *std::move(HOOKE_JOIN(hooke_or, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
