// Turns small functions into straight-line code, so that their values stay in registers.
#pragma once

#include <optional>

#include "core/expr/ir/program.h"

namespace hooke {

// `function` as one statement with no loop, no solve and no temporary. Nothing if that statement
// would have more than `max_operations`, or if an address is known only at run time.
std::optional<Function> Unrolled(const Function& function, int64_t max_operations);

// Whether `function` is one statement with no loop and no solve.
inline bool IsUnrolled(const Function& function) {
  return function.body.size() == 1 && function.body[0].loops.empty() && !function.body[0].solve;
}

}  // namespace hooke
