// Keeps the process within its memory, so that the request that asks for too much is refused and
// the kernel kills nobody. The measure is resident memory. Thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "absl/status/status.h"

namespace hooke::server {

// The smallest allocation that is checked. Sample chunks and gRPC's own needs stay below it.
inline constexpr size_t kCheckedAllocationBytes = size_t{4} << 20;

class MemoryLimitReached : public std::bad_alloc {
 public:
  // RESOURCE_EXHAUSTED, naming the limit.
  static absl::Status status();
};

int64_t ResidentBytes();

// There is no limit until one is set.
void SetMemoryLimit(int64_t bytes);
int64_t MemoryLimit();

// For the start of work that will take memory: RESOURCE_EXHAUSTED if the limit is passed already.
absl::Status CheckMemory();

// For the allocator: throws MemoryLimitReached if `bytes` more would pass the limit, and the
// calling thread is within a RefusableAllocations.
void CheckAllocation(size_t bytes);

// Marks code that turns an exception into the failure of one request.
class RefusableAllocations {
 public:
  RefusableAllocations();
  RefusableAllocations(const RefusableAllocations&) = delete;
  RefusableAllocations& operator=(const RefusableAllocations&) = delete;
  ~RefusableAllocations();

 private:
  const bool outer_;
};

}  // namespace hooke::server
