#include "core/base/execution.h"

#include <sched.h>

#include <future>
#include <limits>
#include <vector>

namespace hooke {

bool ExecutionContext::MustStop() {
  attention_.store(false, std::memory_order_relaxed);
  if (reason_.ok()) reason_ = Attend(/*may_stop=*/uninterrupted_ == 0);
  return !reason_.ok();
}

void ExecutionContext::ThrowIfStopped() {
  if (MustStop()) throw Interrupted(std::exchange(reason_, absl::OkStatus()));
}

bool PollWithoutThrowing() noexcept {
  ExecutionContext* const context = ExecutionContext::current_;
  if (context == nullptr || !context->attention_.load(std::memory_order_relaxed) ||
      !context->MustStop()) {
    return false;
  }
  context->RequestAttention();
  return true;
}

Uninterrupted::Uninterrupted() : context_(ExecutionContext::Current()) {
  if (context_ != nullptr) ++context_->uninterrupted_;
}

Uninterrupted::~Uninterrupted() {
  if (context_ != nullptr) --context_->uninterrupted_;
}

int ParallelThreads() {
  if (const ExecutionContext* context = ExecutionContext::Current())
    return context->ParallelThreads();
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void RunInParallel(int count, const std::function<void(int)>& work) {
  if (count == 1) return work(0);
  if (ExecutionContext* context = ExecutionContext::Current())
    return context->RunInParallel(count, work);
  std::vector<std::future<void>> helpers;
  for (int k = 1; k < count; ++k) helpers.push_back(std::async(std::launch::async, work, k));
  work(0);
  for (std::future<void>& helper : helpers) helper.get();
}

int64_t MostMemory() {
  const ExecutionContext* context = ExecutionContext::Current();
  return context != nullptr ? context->MostMemory() : std::numeric_limits<int64_t>::max();
}

}  // namespace hooke
