// What a factorization takes, as its symbolic analysis gives it, and the limits on that.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/base/execution.h"
#include "core/expr/ir/pattern.h"

namespace hooke {

// About a minute's work.
inline constexpr double kMostFactorOperations = 2e11;

// Of one factorization. An analysis stops counting once it has passed kMostFactorOperations.
struct FactorCost {
  int64_t unknowns = 0;
  double bytes = 0;
  double operations = 0;  // Additions and multiplications.
};

// Charges the memory to the caller. Throws Interrupted if that passes a limit, and else
// LimitExceeded if the work does. Both messages end with `alternative`.
MemoryCharge AdmitFactorization(const FactorCost& cost, std::string_view alternative);

// A fill-reducing ordering cannot be interrupted, so this throws LimitExceeded for a pattern that
// would take more than a few seconds.
void CheckOrderable(const Pattern& pattern, std::string_view alternative);

// The entries of L and U, and the operations that compute them.
struct LuFill {
  double entries = 0;
  double operations = 0;
};

// For pivots down the diagonal, with unknown i eliminated at `position[i]`.
LuFill CountLuFill(const Pattern& pattern, std::span<const int32_t> position);

}  // namespace hooke
