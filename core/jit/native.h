// Code as machine code for this processor. LLVM stays behind this header.
#pragma once

#include <memory>

#include "core/expr/ir/code.h"

namespace hooke {

// Does exactly what Interpret does, bit for bit, but returns early where that would throw
// Interrupted. Valid while `owner` lives.
struct NativeCode {
  using Entry = void (*)(double* const* slots, double* registers);
  Entry entry = nullptr;
  std::shared_ptr<void> owner;
};

// Safe to call from several threads. It polls between modules. Throws std::runtime_error if LLVM
// fails.
NativeCode Compile(const Code& code);

}  // namespace hooke
