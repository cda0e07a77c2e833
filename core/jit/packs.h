// Groups the slow instructions of straight-line code, so that each group runs as one vector.
//
// A vector's root, division or sine takes little longer than one number's, and gives the same bits.
// LLVM's own vectorizer starts from stores, and so misses those between which a sum lies.
#pragma once

#include <cstdint>
#include <vector>

#include "core/expr/ir/code.h"

namespace hooke {

// Instructions of one op, none of which needs another's result.
using Pack = std::vector<int32_t>;

// The instructions in [begin, end), in an order in which they can run, and up to `width` at a time.
std::vector<Pack> PacksOf(const Code& code, int32_t begin, int32_t end, int32_t width);

// The writes of code whose addresses are all constant, with each `width` neighbours together.
std::vector<Pack> StorePacksOf(const Code& code, int32_t width);

// Whether its time goes to one chain of results, and not to the number of its instructions. Vectors
// then only add their shuffles to that chain.
bool WaitsOnItself(const Code& code);

}  // namespace hooke
