// Builds expressions, simplifying as it goes.
//
// The graph fixes the rounding of every result: multiply-adds are fused here and nowhere else, and
// sums keep the order in which they are written. Zero times anything is zero.
#pragma once

#include "core/expr/ir/graph.h"

namespace hooke {

// The node with this op and these args, or something simpler. Not for ops that need an array.
Expr Make(Op op, Expr a, Expr b = {}, Expr c = {});

// Like `node`, with other args.
Expr Remake(const Node& node, const std::array<Expr, 3>& args);

// The same with no simplifying, which could change how it rounds, and perhaps with another array.
Expr Copied(const Node& node, const std::array<Expr, 3>& args, Array array = nullptr);

Expr operator-(Expr a);
Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator*(Expr a, Expr b);
Expr operator/(Expr a, Expr b);
inline Expr& operator+=(Expr& a, Expr b) { return a = a + b; }
inline Expr& operator-=(Expr& a, Expr b) { return a = a - b; }

inline Expr GuardedMul(Expr a, Expr b) { return Make(Op::kGuardedMul, a, b); }
inline Expr Sqrt(Expr a) { return Make(Op::kSqrt, a); }
inline Expr Abs(Expr a) { return Make(Op::kAbs, a); }
inline Expr Floor(Expr a) { return Make(Op::kFloor, a); }
inline Expr Min(Expr a, Expr b) { return Make(Op::kMin, a, b); }
inline Expr Max(Expr a, Expr b) { return Make(Op::kMax, a, b); }
inline Expr Less(Expr a, Expr b) { return Make(Op::kLess, a, b); }
inline Expr LessEqual(Expr a, Expr b) { return Make(Op::kLessEqual, a, b); }
inline Expr Equal(Expr a, Expr b) { return Make(Op::kEqual, a, b); }
inline Expr Select(Expr condition, Expr a, Expr b) { return Make(Op::kSelect, condition, a, b); }
inline Expr Sin(Expr a) { return Make(Op::kSin, a); }
inline Expr Cos(Expr a) { return Make(Op::kCos, a); }
inline Expr Exp(Expr a) { return Make(Op::kExp, a); }
inline Expr Log(Expr a) { return Make(Op::kLog, a); }
inline Expr Expm1(Expr a) { return Make(Op::kExpm1, a); }
inline Expr Log1p(Expr a) { return Make(Op::kLog1p, a); }
inline Expr Bernoulli(Expr a) { return Make(Op::kBernoulli, a); }
inline Expr Sinc(Expr a) { return Make(Op::kSinc, a); }
inline Expr DerivativeFrom(Expr value, Expr twin) { return Make(Op::kDerivativeFrom, value, twin); }
inline Expr Pow(Expr a, Expr b) { return Make(Op::kPow, a, b); }

// `a` held within [low, high]. NaN becomes `low`, so the result is safe as an address.
inline Expr Clamp(Expr a, Expr low, Expr high) { return Min(Max(a, low), high); }
inline Expr IsFinite(Expr a) { return Less(Abs(a), kInfinity); }
inline Expr FiniteOrZero(Expr a) { return Select(IsFinite(a), a, 0); }
// -1, 0 or 1, and NaN for NaN.
inline Expr Sign(Expr a) { return Select(Less(0, a), 1, Select(Less(a, 0), -1, a)); }

// The address must lie in the array.
Expr Load(Array array, Expr address);
Expr CountUpTo(Array sorted, Expr x);

// An address as the sum of a part that varies and a constant.
struct SplitAddress {
  Expr varying;
  double offset = 0;
};
SplitAddress SplitOffset(Expr address);

}  // namespace hooke
