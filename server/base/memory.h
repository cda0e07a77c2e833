// Keeps the process within its memory and each owner within a share of it, so that the request that
// asks for too much is refused and the kernel kills nobody.
//
// What a routine allocates with `new` is charged to its owner until it is freed, by whichever
// thread. The process's measure is the sum of all charges, or its resident memory if that is more.
// Work that grows is refused a sixteenth short of a limit, which leaves room for small requests.
// Thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/execution.h"

namespace hooke::server {

inline constexpr int64_t kNoMemoryLimit = std::numeric_limits<int64_t>::max();

struct MemoryLimits {
  int64_t process = kNoMemoryLimit;
  // Callers without credentials are no owner in this sense, since there is then no other.
  int64_t owner = kNoMemoryLimit;
};

// There are none until they are set, which must be before any routine runs.
void SetMemoryLimits(const MemoryLimits& limits);
int64_t MemoryLimit();

int64_t ResidentBytes();

// For the start of work that will take memory: RESOURCE_EXHAUSTED if a limit is passed already.
absl::Status CheckMemory();

class MemoryLimitReached : public std::bad_alloc {
 public:
  explicit MemoryLimitReached(absl::Status naming_the_limit)
      : status(std::move(naming_the_limit)) {}

  absl::Status status;
};

// Names an owner's charges. It is small, since every allocation carries one.
using MemoryAccount = uint16_t;

// For the allocator: charges the calling thread's routine, if any, and returns the account to
// refund. Throws MemoryLimitReached if the allocation is large and passes a limit.
MemoryAccount ChargeAllocation(size_t bytes);
void RefundAllocation(MemoryAccount account, size_t bytes) noexcept;

// Counts the allocations of one routine. Use it from one thread at a time.
class MemoryMeter {
 public:
  // While it lives, the calling thread's allocations go to a meter.
  class Scope {
   public:
    explicit Scope(MemoryMeter& meter);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    MemoryMeter* const outer_;
  };

  // It requests the attention of `context` when CheckGrowth is due.
  MemoryMeter(ExecutionContext& context, const std::string& owner);

  // Call it outside any Scope of this meter.
  void SetOwner(const std::string& owner);

  // RESOURCE_EXHAUSTED if many small allocations have passed a limit together. They cannot be
  // refused one by one, since libraries and destructors make them too.
  absl::Status CheckGrowth();

  // See ExecutionContext.
  absl::StatusOr<MemoryCharge> Charge(int64_t bytes);
  int64_t Most() const;

 private:
  friend absl::Status CheckMemory();
  friend MemoryAccount ChargeAllocation(size_t bytes);
  friend void RefundAllocation(MemoryAccount account, size_t bytes) noexcept;

  void Count(int64_t bytes);
  // Adds `unposted_` to the account.
  void Post();
  // Charges `bytes` at once, unless they pass a limit.
  absl::Status Take(int64_t bytes);

  ExecutionContext& context_;
  MemoryAccount account_;
  int64_t unposted_ = 0;
  int64_t growth_ = 0;  // Since the last check.
};

}  // namespace hooke::server
