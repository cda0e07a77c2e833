// What is compiled at one time, and the cache that shares it between models.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "core/expr/ir/code.h"
#include "core/jit/native.h"

namespace hooke {

enum class Engine : uint8_t {
  kAuto,  // Interprets a unit until it has cost about as much as compiling it will.
  kCompiled,
  kInterpreted,
};

// Code, and its machine code once that exists. Safe to use from several threads.
class CompilationUnit {
 public:
  // The one unit for this code, from the cache if it is there.
  static std::shared_ptr<CompilationUnit> For(Code code);

  explicit CompilationUnit(Code code);

  const Code& code() const { return code_; }

  // The machine code, if there is some already and `engine` allows it.
  NativeCode::Entry Ready(Engine engine) const {
    return engine == Engine::kInterpreted ? nullptr : entry_.load(std::memory_order_acquire);
  }

  // Counts a call of `passes` passes toward compiling, and compiles if it is time to. Returns the
  // machine code, or null if the call should be interpreted.
  NativeCode::Entry Prepare(Engine engine, double passes);

 private:
  const Code code_;
  std::atomic<double> work_left_;
  std::atomic<NativeCode::Entry> entry_ = nullptr;
  std::timed_mutex compiling_;
  NativeCode native_;
};

}  // namespace hooke
