#pragma once

#include <functional>
#include <string>

#include "core/expr/ir/code.h"
#include "core/jit/native.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace hooke {

// Adds to a module a function of the given name, with the signature of NativeCode::Entry.
using ModuleWriter = std::function<void(const std::string& name, llvm::Module& module)>;
// Compiles a new module that the writer fills, and returns its function. The writer may call it
// too.
using ModuleCompiler = std::function<NativeCode::Entry(const ModuleWriter&)>;

// The function that runs `code`. LLVM cannot be interrupted, so long code is compiled as many
// modules, each of at most 4,000 instructions.
NativeCode::Entry Emit(const Code& code, const ModuleCompiler& compile);

// Whether that function uses its registers.
bool NeedsRegisters(const Code& code);

}  // namespace hooke
