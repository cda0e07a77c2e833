#include "core/jit/lanes.h"

#ifdef __x86_64__

#include <array>

// In the order of Op, with their errors in tenths of a unit in the last place. SLEEF declares them
// only to a build for their instruction set, and they are called from generated code alone, so
// their true types are not needed.
// clang-format off
#define HOOKE_VECTOR_FUNCTIONS(X) \
  X(sin, 10) X(cos, 10) X(tan, 10) X(asin, 10) X(acos, 10) X(atan, 10) X(sinh, 10) X(cosh, 10) \
  X(tanh, 10) X(exp, 10) X(log, 10) X(log10, 10) X(expm1, 10) X(log1p, 10) X(erf, 10) X(erfc, 15) \
  X(asinh, 10) X(acosh, 10) X(atanh, 10) X(pow, 10) X(atan2, 10)
// clang-format on
#define HOOKE_DECLARE(name, error)                        \
  extern "C" void Sleef_finz_##name##d4_u##error##avx2(); \
  extern "C" void Sleef_finz_##name##d8_u##error##avx512f();
#define HOOKE_BOTH(name, error) \
  std::array{Sleef_finz_##name##d4_u##error##avx2, Sleef_finz_##name##d8_u##error##avx512f},

HOOKE_VECTOR_FUNCTIONS(HOOKE_DECLARE)  // NOLINT(readability-identifier-naming)

namespace hooke {

int32_t NativeLanes() {
  if (__builtin_cpu_supports("avx512f")) return 8;
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? 4 : 2;
}

VectorFunction VectorFunctionOf(Op op) {
  constexpr std::array kFunctions = {HOOKE_VECTOR_FUNCTIONS(HOOKE_BOTH)};
  if (op < Op::kSin || op > Op::kAtan2 || NativeLanes() < 4) return nullptr;
  return kFunctions[static_cast<int>(op) - static_cast<int>(Op::kSin)][NativeLanes() / 8];
}

}  // namespace hooke

#else

namespace hooke {

int32_t NativeLanes() { return 2; }
VectorFunction VectorFunctionOf(Op /*op*/) { return nullptr; }

}  // namespace hooke

#endif
