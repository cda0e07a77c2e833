// Turns small functions into straight-line code, so that their values stay in registers.
#pragma once

#include <optional>

#include "core/expr/program.h"

namespace hooke {

// `function` as one statement with no loop, no solve and no temporary. Nothing if that statement
// would have more than `max_operations`, or if an address is known only at run time.
std::optional<Function> Unrolled(const Function& function, int64_t max_operations);

}  // namespace hooke
