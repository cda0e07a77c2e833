#include "core/jit/compilation_unit.h"

#include <list>
#include <string>
#include <unordered_map>

#include "core/base/execution.h"
#include "core/base/stopwatch.h"

namespace hooke {
namespace {

// In interpreted instructions, at about 2 ns each: a quarter of the time that compiling takes.
// A long run loses little by waiting that long, and a short one never starts LLVM.
constexpr double kWorkPerUnit = 1e6;
constexpr double kWorkPerInstruction = 1e4;
constexpr double kWorkPerCall = 10;

constexpr size_t kCachedBytes = 16 << 20;
constexpr size_t kBytesPerUnit = 16 << 10;

double LengthOf(const Code& code) {
  return static_cast<double>(code.instructions.size() + code.writes.size());
}

// Keeps the units used last, so that a batch of similar scenes compiles once.
class UnitCache {
 public:
  std::shared_ptr<CompilationUnit> For(Code code) {
    std::string key = code.Key();
    const std::lock_guard lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end()) {
      recent_.splice(recent_.begin(), recent_, found->second);
      return found->second->second;
    }
    auto unit = std::make_shared<CompilationUnit>(std::move(code));
    bytes_ += key.size() + kBytesPerUnit;
    recent_.emplace_front(std::move(key), unit);
    index_.emplace(recent_.front().first, recent_.begin());
    for (; bytes_ > kCachedBytes; recent_.pop_back()) {
      bytes_ -= recent_.back().first.size() + kBytesPerUnit;
      index_.erase(recent_.back().first);
    }
    return unit;
  }

 private:
  using Entries = std::list<std::pair<std::string, std::shared_ptr<CompilationUnit>>>;
  std::mutex mutex_;
  Entries recent_;
  std::unordered_map<std::string_view, Entries::iterator> index_;
  size_t bytes_ = 0;
};

}  // namespace

std::shared_ptr<CompilationUnit> CompilationUnit::For(Code code) {
  static auto* const cache = new UnitCache;
  return cache->For(std::move(code));
}

CompilationUnit::CompilationUnit(Code code)
    : code_(std::move(code)), work_left_(kWorkPerUnit + kWorkPerInstruction * LengthOf(code_)) {}

NativeCode::Entry CompilationUnit::Prepare(Engine engine, double passes) {
  if (engine == Engine::kInterpreted) return nullptr;
  if (const NativeCode::Entry entry = Ready(engine)) return entry;
  const double work = kWorkPerCall + passes * (1 + LengthOf(code_));
  if (engine == Engine::kAuto && work_left_.fetch_sub(work, std::memory_order_relaxed) > work)
    return nullptr;
  const Stopwatch watch(Activity::kCompiling);
  const auto lock = LockInterruptibly(compiling_);
  if (native_.entry == nullptr) {
    native_ = Compile(code_);
    entry_.store(native_.entry, std::memory_order_release);
  }
  return native_.entry;
}

}  // namespace hooke
