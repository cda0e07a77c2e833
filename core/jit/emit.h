#pragma once

#include <string>

#include "core/expr/ir/code.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace hooke {

// Adds to `module` a function `name` with the signature of NativeCode::Entry.
void Emit(const Code& code, const std::string& name, llvm::Module& module);

// Whether that function uses its registers.
bool NeedsRegisters(const Code& code);

}  // namespace hooke
