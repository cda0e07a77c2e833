#include "server/base/memory.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <limits>
#include <utility>

#include "server/base/quotas.h"

namespace hooke::server {
namespace {

constexpr int64_t kNoMemoryLimit = std::numeric_limits<int64_t>::max();

std::atomic<int64_t> memory_limit = kNoMemoryLimit;
thread_local bool allocations_are_refusable = false;

bool HasRoomFor(size_t bytes) {
  const int64_t limit = memory_limit;
  if (limit == kNoMemoryLimit) return true;
  const auto fits = [&] { return std::cmp_less_equal(bytes, limit - ResidentBytes()); };
  if (fits()) return true;
  malloc_trim(0);  // What has been freed may still be resident.
  return fits();
}

}  // namespace

absl::Status MemoryLimitReached::status() {
  return QuotaReached("MiB of memory", MemoryLimit() >> 20, "--max-memory-mib");
}

int64_t ResidentBytes() {
  static const int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  std::array<char, 128> text{};
  if (pread(statm, text.data(), text.size() - 1, 0) <= 0) return 0;
  char* second = nullptr;
  std::strtoll(text.data(), &second, 10);
  return std::strtoll(second, nullptr, 10) * sysconf(_SC_PAGESIZE);
}

void SetMemoryLimit(int64_t bytes) { memory_limit = bytes; }
int64_t MemoryLimit() { return memory_limit; }

absl::Status CheckMemory() {
  return HasRoomFor(0) ? absl::OkStatus() : MemoryLimitReached::status();
}

void CheckAllocation(size_t bytes) {
  if (allocations_are_refusable && !HasRoomFor(bytes)) throw MemoryLimitReached();
}

RefusableAllocations::RefusableAllocations()
    : outer_(std::exchange(allocations_are_refusable, true)) {}

RefusableAllocations::~RefusableAllocations() { allocations_are_refusable = outer_; }

}  // namespace hooke::server
