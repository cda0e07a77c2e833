#include "server/base/memory.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "core/base/status_macros.h"
#include "server/base/quotas.h"

namespace hooke::server {
namespace {

// The limits are checked at each allocation of this size, and whenever smaller ones have added as
// much. Sample chunks and gRPC's own needs stay below it.
constexpr int64_t kCheckedBytes = int64_t{4} << 20;
// Smaller changes stay with their meter, so that threads do not contend for an account.
constexpr int64_t kPostedBytes = int64_t{256} << 10;

constexpr MemoryAccount kUncharged = 0;
constexpr MemoryAccount kAnonymous = 1;
constexpr size_t kAccounts = size_t{std::numeric_limits<MemoryAccount>::max()} + 1;

constinit MemoryLimits memory_limits;
constinit int64_t resident_at_start = 0;
constinit std::array<std::atomic<int64_t>, kAccounts> balances{};
constinit std::atomic<int64_t> total_balance = 0;
constinit thread_local MemoryMeter* current_meter = nullptr;

// Once every account is taken, new owners share those of others.
MemoryAccount AccountOf(const std::string& owner) {
  if (owner.empty()) return kAnonymous;
  static std::mutex mutex;
  static auto* const accounts = new std::map<std::string, MemoryAccount>;
  const std::lock_guard lock(mutex);
  const size_t next = kAnonymous + 1 + accounts->size() % (kAccounts - kAnonymous - 1);
  return accounts->try_emplace(owner, static_cast<MemoryAccount>(next)).first->second;
}

void AddToBalance(MemoryAccount account, int64_t bytes) {
  balances[account].fetch_add(bytes, std::memory_order_relaxed);
  total_balance.fetch_add(bytes, std::memory_order_relaxed);
}

MemoryLimits LimitsOnGrowth() {
  const auto most = [](int64_t limit) { return limit - limit / 16; };
  return {most(memory_limits.process), most(memory_limits.owner)};
}

// `untouched` bytes are charged already, and not yet resident.
absl::Status CheckBalances(MemoryAccount account, const MemoryLimits& limits, int64_t untouched) {
  if (memory_limits.process == kNoMemoryLimit) return absl::OkStatus();
  const auto fits = [&] { return ResidentBytes() + untouched <= limits.process; };
  const auto fits_trimmed = [&] {
    malloc_trim(0);  // What has been freed may still be resident.
    return fits();
  };
  if (account > kAnonymous && balances[account] > limits.owner) {
    return QuotaReached("MiB of memory for one owner", memory_limits.owner >> 20,
                        "--max-owner-memory-mib");
  }
  if (resident_at_start + total_balance <= limits.process && (fits() || fits_trimmed()))
    return absl::OkStatus();
  return QuotaReached("MiB of memory", memory_limits.process >> 20, "--max-memory-mib");
}

}  // namespace

void SetMemoryLimits(const MemoryLimits& limits) {
  memory_limits = limits;
  resident_at_start = ResidentBytes();
}

int64_t MemoryLimit() { return memory_limits.process; }

int64_t ResidentBytes() {
  static const int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  std::array<char, 128> text{};
  if (pread(statm, text.data(), text.size() - 1, 0) <= 0) return 0;
  char* second = nullptr;
  std::strtoll(text.data(), &second, 10);
  return std::strtoll(second, nullptr, 10) * sysconf(_SC_PAGESIZE);
}

absl::Status CheckMemory() {
  return CheckBalances(current_meter != nullptr ? current_meter->account_ : kUncharged,
                       memory_limits, 0);
}

MemoryAccount ChargeAllocation(size_t bytes) {
  MemoryMeter* const meter = current_meter;
  if (meter == nullptr) return kUncharged;
  if (bytes < kCheckedBytes) {
    meter->Count(static_cast<int64_t>(bytes));
  } else if (absl::Status taken = meter->Take(static_cast<int64_t>(bytes)); !taken.ok()) {
    throw MemoryLimitReached(std::move(taken));
  }
  return meter->account_;
}

void RefundAllocation(MemoryAccount account, size_t bytes) noexcept {
  if (account == kUncharged) return;
  if (current_meter != nullptr && current_meter->account_ == account) {
    current_meter->Count(-static_cast<int64_t>(bytes));
  } else {
    AddToBalance(account, -static_cast<int64_t>(bytes));
  }
}

MemoryMeter::Scope::Scope(MemoryMeter& meter) : outer_(std::exchange(current_meter, &meter)) {}

MemoryMeter::Scope::~Scope() { std::exchange(current_meter, outer_)->Post(); }

MemoryMeter::MemoryMeter(ExecutionContext& context, const std::string& owner)
    : context_(context), account_(AccountOf(owner)) {}

void MemoryMeter::SetOwner(const std::string& owner) {
  account_ = AccountOf(owner);
  growth_ = 0;
}

void MemoryMeter::Count(int64_t bytes) {
  unposted_ += bytes;
  if (std::abs(unposted_) >= kPostedBytes) Post();
}

void MemoryMeter::Post() {
  AddToBalance(account_, unposted_);
  growth_ = std::max<int64_t>(growth_ + std::exchange(unposted_, 0), 0);
  if (growth_ >= kCheckedBytes) context_.RequestAttention();
}

absl::Status MemoryMeter::CheckGrowth() {
  if (growth_ < kCheckedBytes) return absl::OkStatus();
  growth_ = 0;
  return CheckBalances(account_, LimitsOnGrowth(), 0);
}

// The charge comes before the check, so that two requests cannot both take the same room.
absl::Status MemoryMeter::Take(int64_t bytes) {
  AddToBalance(account_, bytes);
  absl::Status status = CheckBalances(account_, LimitsOnGrowth(), bytes);
  if (!status.ok()) AddToBalance(account_, -bytes);
  return status;
}

absl::StatusOr<MemoryCharge> MemoryMeter::Charge(int64_t bytes) {
  if (bytes < kCheckedBytes) {
    Count(bytes);
  } else {
    HOOKE_RETURN_IF_ERROR(Take(bytes));
  }
  return MemoryCharge(
      nullptr, [account = account_, bytes](void* /*none*/) { RefundAllocation(account, bytes); });
}

int64_t MemoryMeter::Most() const {
  const MemoryLimits limits = LimitsOnGrowth();
  return account_ > kAnonymous ? std::min(limits.process, limits.owner) : limits.process;
}

}  // namespace hooke::server
