// The operations of the graph, and what each one computes.
#pragma once

#include <cmath>
#include <cstdint>

namespace hooke {

enum class Op : uint8_t {
  kIndex,   // A loop's counter.
  kLoad,    // array[a].
  kSearch,  // How many of the array's increasing entries are <= a.
  kSwitch,  // a, marked as jumping or bending where b crosses a threshold. See SwitchKind.
  // a, with the derivatives of b. The two are equal on paper, but a is quicker and has tighter
  // bounds, and the derivatives of b do not overflow.
  kDerivativeFrom,
  kNeg,
  kAdd,
  kMul,
  kDiv,
  kFma,         // a*b + c, rounded once.
  kGuardedMul,  // a*b, but 0 if either is 0, whatever the other is.
  kSqrt,
  kAbs,
  kFloor,
  kSingle,  // a rounded to single precision.
  kMin,     // a < b ? a : b.
  kMax,     // a > b ? a : b.
  kLess,    // Comparisons give 1 or 0.
  kLessEqual,
  kEqual,
  kSelect,  // a != 0 ? b : c.
  // From here on, each is a call of a library function.
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kTanh,
  kExp,
  kLog,
  kLog10,
  kExpm1,
  kLog1p,
  kErf,
  kErfc,
  kAsinh,
  kAcosh,
  kAtanh,
  kPow,
  kAtan2,
  kHash,  // A number in (0, 1) that depends on every bit of a and b.
  // The derivatives of order b, which is a constant, of quotients that are 0/0 at a = 0.
  kBernoulli,  // a/(exp(a) - 1).
  kSinc,       // sin(a)/a.
};

int Arity(Op op);

// About how many cycles pass before its result can be used. A sign folds into what uses it.
int LatencyOf(Op op);

// The function behind an op from kSin on. The interpreter and compiled code both call it, which
// is why they agree bit for bit. A function of one argument ignores the second.
using LibraryFunction = double (*)(double, double);
LibraryFunction LibraryFunctionOf(Op op);

// The value of any op that reads no array and no counter.
inline double Apply(Op op, double a, double b, double c) {
  switch (op) {
    case Op::kSwitch:
    case Op::kDerivativeFrom:
      return a;
    case Op::kNeg:
      return -a;
    case Op::kAdd:
      return a + b;
    case Op::kMul:
      return a * b;
    case Op::kDiv:
      return a / b;
    case Op::kFma:
      return std::fma(a, b, c);
    case Op::kGuardedMul:
      return a == 0 || b == 0 ? 0 : a * b;
    case Op::kSqrt:
      return std::sqrt(a);
    case Op::kAbs:
      return std::abs(a);
    case Op::kFloor:
      return std::floor(a);
    case Op::kSingle:
      return static_cast<float>(a);
    case Op::kMin:
      return a < b ? a : b;
    case Op::kMax:
      return a > b ? a : b;
    case Op::kLess:
      return a < b ? 1 : 0;
    case Op::kLessEqual:
      return a <= b ? 1 : 0;
    case Op::kEqual:
      return a == b ? 1 : 0;
    case Op::kSelect:
      return a != 0 ? b : c;
    default:
      return LibraryFunctionOf(op)(a, b);
  }
}

// The value of kSearch.
double SearchSorted(const double* entries, int64_t count, double x);

// Scrambles the bits of `x`: the finalizer of Steele, Lea and Flood's SplitMix64.
constexpr uint64_t MixBits(uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

}  // namespace hooke
