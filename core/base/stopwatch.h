// Accounts for where a thread's time goes.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

namespace hooke {

enum class Activity : uint8_t { kStepping, kCompiling, kSolving, kSampling };

// Seconds spent on each activity.
class TimeSheet {
 public:
  double& operator[](Activity activity) { return seconds_[static_cast<size_t>(activity)]; }

 private:
  std::array<double, 4> seconds_ = {};
};

// While it lives, the thread's time is booked to one activity, except what stopwatches inside it
// book to theirs. One that is given no sheet uses that of the stopwatch around it, and costs
// nothing if there is none.
class Stopwatch {
 public:
  explicit Stopwatch(Activity activity, TimeSheet* sheet = nullptr)
      : outer_(innermost_),
        sheet_(sheet != nullptr || outer_ == nullptr ? sheet : outer_->sheet_),
        activity_(activity) {
    if (sheet_ == nullptr) return;
    innermost_ = this;
    start_ = std::chrono::steady_clock::now();
  }

  ~Stopwatch() {
    if (sheet_ == nullptr) return;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    (*sheet_)[activity_] += elapsed.count();
    if (outer_ != nullptr && outer_->sheet_ == sheet_)
      (*sheet_)[outer_->activity_] -= elapsed.count();
    innermost_ = outer_;
  }

  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

 private:
  static inline thread_local Stopwatch* innermost_ = nullptr;

  Stopwatch* outer_;
  TimeSheet* sheet_;
  Activity activity_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace hooke
