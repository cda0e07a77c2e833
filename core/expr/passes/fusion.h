#pragma once

#include <span>

#include "core/expr/ir/program.h"

namespace hooke {

// One loop that does in each pass what `statements` do one after another, with the same bits.
//
// They have the same loops, and each entry is written at one address expression. None reads an
// entry that an earlier statement writes in a later pass, or that a later one writes in an earlier
// pass. The stores to `dropped` are left out, so only the pass that makes them may read them.
Statement Fused(std::span<const Statement> statements, std::span<const Array> dropped = {});

}  // namespace hooke
