// Runs many copies of a function at once, each in a lane of the processor's vectors.
#pragma once

#include <cstdint>
#include <vector>

#include "core/expr/ir/op.h"

namespace hooke {

// Entry i of lane l is at i*count + l in every array but the constants and the `shared` arguments,
// which all lanes read and none writes. Each lane gets the bits that it would get alone.
struct Lanes {
  int32_t count = 1;        // A power of two.
  std::vector<int> shared;  // Positions of arguments.
};

// How many doubles one of this processor's vectors holds. Two to four times as many lanes hide the
// latency of short functions.
int32_t NativeLanes();

// LibraryFunctionOf(op) for one native vector, with the same bits, or null if there is none. It
// takes as many vectors as the op has arguments.
using VectorFunction = void (*)();
VectorFunction VectorFunctionOf(Op op);

}  // namespace hooke
