#include "core/jit/lanes.h"

#ifdef __x86_64__

#include <array>

// In the order of Op. SLEEF declares them only to a build for their instruction set, and they are
// called from generated code alone, so their true types are not needed.
// clang-format off
#define HOOKE_VECTOR_FUNCTIONS(X) \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(exp) X(log) X(log10) \
  X(pow) X(atan2)
// clang-format on
#define HOOKE_DECLARE(name)                        \
  extern "C" void Sleef_finz_##name##d4_u10avx2(); \
  extern "C" void Sleef_finz_##name##d8_u10avx512f();
#define HOOKE_BOTH(name) \
  std::array{Sleef_finz_##name##d4_u10avx2, Sleef_finz_##name##d8_u10avx512f},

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
