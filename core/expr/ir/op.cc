#include "core/expr/ir/op.h"

// SLEEF declares its fused variants only to a build that assumes FMA, but they are chosen at run
// time.
#ifndef FP_FAST_FMA
#define FP_FAST_FMA
#endif
#include <sleef.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/expr/ir/math_library.h"
#include "core/expr/ir/quotients.h"

namespace hooke {
namespace {

double Hash(double a, double b) {
  // Adding 0 turns -0 into 0.
  const uint64_t bits =
      MixBits(MixBits(std::bit_cast<uint64_t>(a + 0.0)) + std::bit_cast<uint64_t>(b + 0.0));
  return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
}

template <auto kFunction>
double Unary(double a, double /*unused*/) {
  return kFunction(a);
}

template <auto kFunction>
double Binary(double a, double b) {
  return kFunction(a, b);
}

// On paper zero has no sign, so neither may choose between pi and -pi.
template <auto kFunction>
double WithoutSignedZeros(double a, double b) {
  return kFunction(a + 0.0, b + 0.0);
}

// These variants of SLEEF give the same bits at every vector width. The order is that of Op.
// clang-format off
#define HOOKE_SLEEF_TABLE(prefix, suffix) Library {                                  \
    Unary<prefix##sind1_u10##suffix>, Unary<prefix##cosd1_u10##suffix>,              \
    Unary<prefix##tand1_u10##suffix>, Unary<prefix##asind1_u10##suffix>,             \
    Unary<prefix##acosd1_u10##suffix>, Unary<prefix##atand1_u10##suffix>,            \
    Unary<prefix##sinhd1_u10##suffix>, Unary<prefix##coshd1_u10##suffix>,            \
    Unary<prefix##tanhd1_u10##suffix>, Unary<prefix##expd1_u10##suffix>,             \
    Unary<prefix##logd1_u10##suffix>, Unary<prefix##log10d1_u10##suffix>,            \
    Unary<prefix##expm1d1_u10##suffix>, Unary<prefix##log1pd1_u10##suffix>,          \
    Unary<prefix##erfd1_u10##suffix>, Unary<prefix##erfcd1_u15##suffix>,             \
    Unary<prefix##asinhd1_u10##suffix>, Unary<prefix##acoshd1_u10##suffix>,          \
    Unary<prefix##atanhd1_u10##suffix>, Binary<prefix##powd1_u10##suffix>,           \
    WithoutSignedZeros<prefix##atan2d1_u10##suffix>, Hash, BernoulliDerivative, SincDerivative}
// clang-format on

using Library =
    std::array<LibraryFunction, static_cast<int>(Op::kSinc) - static_cast<int>(Op::kSin) + 1>;

bool HasFma() {
#ifdef __x86_64__
  return __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

Library LibraryForThisProcessor() {
  return HasFma() ? HOOKE_SLEEF_TABLE(Sleef_finz_, purecfma)
                  : HOOKE_SLEEF_TABLE(Sleef_cinz_, purec);
}

}  // namespace

std::string MathLibraryFamily() {
  return "SLEEF " + std::to_string(SLEEF_VERSION_MAJOR) + "." +
         std::to_string(SLEEF_VERSION_MINOR) + (HasFma() ? " with FMA" : " without FMA");
}

int Arity(Op op) {
  switch (op) {
    case Op::kIndex:
      return 0;
    case Op::kFma:
    case Op::kSelect:
      return 3;
    case Op::kSwitch:
    case Op::kDerivativeFrom:
    case Op::kAdd:
    case Op::kMul:
    case Op::kDiv:
    case Op::kGuardedMul:
    case Op::kMin:
    case Op::kMax:
    case Op::kLess:
    case Op::kLessEqual:
    case Op::kEqual:
    case Op::kPow:
    case Op::kAtan2:
    case Op::kHash:
    case Op::kBernoulli:
    case Op::kSinc:
      return 2;
    default:
      return 1;
  }
}

int LatencyOf(Op op) {
  if (op == Op::kNeg || op == Op::kSwitch || op == Op::kDerivativeFrom || op == Op::kIndex)
    return 0;
  if (op == Op::kDiv) return 14;
  if (op == Op::kSqrt) return 20;
  return op >= Op::kSin || op == Op::kSearch ? 60 : 4;
}

LibraryFunction LibraryFunctionOf(Op op) {
  static const auto library = LibraryForThisProcessor();
  return library[static_cast<int>(op) - static_cast<int>(Op::kSin)];
}

double SearchSorted(const double* entries, int64_t count, double x) {
  return static_cast<double>(std::upper_bound(entries, entries + count, x) - entries);
}

}  // namespace hooke
