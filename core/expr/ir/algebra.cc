#include "core/expr/ir/algebra.h"

#include <tuple>
#include <utility>

namespace hooke {
namespace {

// Whole powers up to this become multiplications.
constexpr double kLargestExpandedPower = 32;

Expr Raw(Op op, Expr a, Expr b = {}, Expr c = {}) {
  for (const Expr arg : {a, b, c}) {
    if (!arg.is_constant()) return arg.node()->graph->Intern({.op = op, .args = {a, b, c}});
  }
  return Apply(op, a.value(), b.value(), c.value());
}

// Constants come last.
bool InOrder(Expr a, Expr b) {
  return std::tuple(a.shape(), a.hash()) >= std::tuple(b.shape(), b.hash());
}

Expr Commutative(Op op, Expr a, Expr b) { return InOrder(a, b) ? Raw(op, a, b) : Raw(op, b, a); }

// Signs are kept outside of products and differences, so that x - y and y - x, and all that is
// computed from them, share their nodes.
struct Signed {
  explicit Signed(Expr e) : negative(e.Is(Op::kNeg)), size(negative ? e.arg(0) : e) {}
  bool negative;
  Expr size;
};

Expr WithSign(bool negative, Expr e) { return negative ? -e : e; }

bool IsBoolean(Expr e) { return e.Is(Op::kLess) || e.Is(Op::kLessEqual) || e.Is(Op::kEqual); }

// Index arithmetic is exact, so it is kept in the form `varying + constant`.
Expr AddWhole(Expr a, Expr b) {
  const SplitAddress x = SplitOffset(a);
  const SplitAddress y = SplitOffset(b);
  Expr varying = x.varying.Is(0.0) ? y.varying : x.varying;
  if (!x.varying.Is(0.0) && !y.varying.Is(0.0)) {
    varying = x.varying.Same(-y.varying) ? Expr(0) : Commutative(Op::kAdd, x.varying, y.varying);
  }
  const double offset = x.offset + y.offset;
  return offset == 0 ? varying : Raw(Op::kAdd, varying, offset);
}

Expr Add(Expr a, Expr b) {
  if (a.Is(0.0)) return b;
  if (b.Is(0.0)) return a;
  if (a.integral() && b.integral()) return AddWhole(a, b);
  const Signed x(a);
  const Signed y(b);
  const auto is_product = [](Expr e) { return e.Is(Op::kMul) && !e.integral(); };
  // A difference of two products is not fused: it must be 0 when they are equal.
  const bool cancels = is_product(x.size) && is_product(y.size) && x.negative != y.negative;
  if (!cancels && is_product(y.size)) {
    return Raw(Op::kFma, WithSign(y.negative, y.size.arg(0)), y.size.arg(1), a);
  }
  if (!cancels && is_product(x.size)) {
    return Raw(Op::kFma, WithSign(x.negative, x.size.arg(0)), x.size.arg(1), b);
  }
  if (x.negative != y.negative && !a.is_constant() && !b.is_constant() && !cancels) {
    // Which way round is canonical decides only the sign of a zero.
    const bool ordered = InOrder(x.size, y.size);
    const Expr difference =
        ordered ? Raw(Op::kAdd, x.size, -y.size) : Raw(Op::kAdd, y.size, -x.size);
    return WithSign(ordered ? x.negative : y.negative, difference);
  }
  return Commutative(Op::kAdd, a, b);
}

Expr Multiply(Expr a, Expr b) {
  if (a.is_constant()) std::swap(a, b);
  if (b.Is(0.0)) return 0;
  if (b.Is(1.0)) return a;
  if (b.Is(-1.0)) return -a;
  if (b.is_constant() && b.integral() && a.integral()) {
    if (const SplitAddress x = SplitOffset(a); x.offset != 0) {
      return x.varying * b + x.offset * b.value();
    }
  }
  if (b.is_constant() && b.value() < 0) return -(a * -b.value());
  const Signed x(a);
  const Signed y(b);
  return WithSign(x.negative != y.negative, Commutative(Op::kMul, x.size, y.size));
}

Expr Divide(Expr a, Expr b) {
  if (a.Is(0.0)) return 0;
  int exponent = 0;
  if (b.is_constant() && std::abs(std::frexp(b.value(), &exponent)) == 0.5)
    return a * (1 / b.value());
  const Signed x(a);
  const Signed y(b);
  // Powers of a distance are inexact already, and usually divide several components.
  if (y.size.Is(Op::kMul) && (y.size.arg(0).Is(Op::kSqrt) || y.size.arg(1).Is(Op::kSqrt))) {
    return a * WithSign(y.negative, Raw(Op::kDiv, 1, y.size));
  }
  // A difference of equal numbers must divide as +0, whichever way round it is stored.
  if (y.negative && y.size.Is(Op::kAdd)) b = Raw(Op::kAdd, b, 0);
  return WithSign(x.negative, Raw(Op::kDiv, x.size, b));
}

Expr WholePower(Expr a, int n) {
  if (n == 1) return a;
  if (n % 2 == 1) return WholePower(a, n - 1) * a;
  const Expr half = WholePower(a, n / 2);
  return half * half;
}

Expr Power(Expr a, Expr b) {
  const double twice = 2 * b.value();
  if (!b.is_constant() || twice != std::floor(twice) ||
      std::abs(b.value()) > kLargestExpandedPower) {
    return Raw(Op::kPow, a, b);
  }
  if (twice == 0) return 1;
  if (twice < 0) return 1 / Power(a, -b.value());
  const int whole = static_cast<int>(b.value());
  if (whole == b.value()) return WholePower(a, whole);
  return whole == 0 ? Sqrt(a) : WholePower(a, whole) * Sqrt(a);
}

Expr Choose(Expr condition, Expr a, Expr b) {
  if (condition.is_constant()) return condition.value() != 0 ? a : b;
  if (a.Same(b)) return a;
  if (IsBoolean(condition) && a.Is(1.0) && b.Is(0.0)) return condition;
  return Raw(Op::kSelect, condition, a, b);
}

}  // namespace

Expr Make(Op op, Expr a, Expr b, Expr c) {
  if (a.is_constant() && b.is_constant() && c.is_constant()) return Raw(op, a, b, c);
  switch (op) {
    case Op::kNeg:
      if (const SplitAddress x = SplitOffset(a); x.offset != 0) return -x.varying - x.offset;
      return a.Is(Op::kNeg) ? a.arg(0) : Raw(op, a);
    case Op::kDerivativeFrom:
      return a.is_constant() || a.Same(b) ? a : Raw(op, a, b);
    case Op::kAdd:
      return Add(a, b);
    case Op::kMul:
      return Multiply(a, b);
    case Op::kDiv:
      return Divide(a, b);
    case Op::kFma: {
      const Expr product = a * b;
      const Signed x(product);
      if (!x.size.Is(Op::kMul) || c.Is(0.0) || (product.integral() && c.integral())) {
        return product + c;
      }
      return Raw(op, WithSign(x.negative, x.size.arg(0)), x.size.arg(1), c);
    }
    case Op::kGuardedMul:
      if ((a.is_constant() || b.is_constant()) && std::isfinite(a.value() + b.value()))
        return a * b;
      return Commutative(op, a, b);
    case Op::kAbs:
    case Op::kCos:
      return Raw(op, Signed(a).size);
    case Op::kSin:
      return WithSign(Signed(a).negative, Raw(op, Signed(a).size));
    case Op::kFloor:
      return a.integral() ? a : Raw(op, a);
    case Op::kSingle:
      return a.Is(Op::kSingle) ? a : Raw(op, a);
    case Op::kMin:
    case Op::kMax:
      return a.Same(b) ? a : Raw(op, a, b);
    case Op::kSelect:
      return Choose(a, b, c);
    case Op::kPow:
      return Power(a, b);
    default:
      return Raw(op, a, b, c);
  }
}

Expr Remake(const Node& node, const std::array<Expr, 3>& args) {
  if (args[0].Same(node.args[0]) && args[1].Same(node.args[1]) && args[2].Same(node.args[2])) {
    return Expr(&node);
  }
  switch (node.op) {
    case Op::kLoad:
      return Load(node.array, args[0]);
    case Op::kSearch:
      return CountUpTo(node.array, args[0]);
    case Op::kSwitch:
      return args[0].is_constant() ? args[0] : Copied(node, args);
    case Op::kAdd:
      // The one sum with 0 that the graph holds is there to clear the sign of a zero.
      return node.args[1].Is(0.0) ? Raw(Op::kAdd, args[0], 0) : args[0] + args[1];
    default:
      return Make(node.op, args[0], args[1], args[2]);
  }
}

Expr Copied(const Node& node, const std::array<Expr, 3>& args, Array array) {
  return node.graph->Intern({.op = node.op,
                             .payload = node.payload,
                             .array = array != nullptr ? array : node.array,
                             .args = args});
}

Expr operator-(Expr a) { return a.Is(0.0) ? Expr(0) : Make(Op::kNeg, a); }
Expr operator+(Expr a, Expr b) { return Make(Op::kAdd, a, b); }
Expr operator-(Expr a, Expr b) { return a + -b; }
Expr operator*(Expr a, Expr b) { return Make(Op::kMul, a, b); }
Expr operator/(Expr a, Expr b) { return Make(Op::kDiv, a, b); }

Expr Load(Array array, Expr address) {
  if (array->is_constant && address.is_constant()) {
    // Only a branch that is not taken can ask for an entry that is not there.
    const bool inside = address.value() >= 0 && address.value() < static_cast<double>(array->size);
    return inside ? array->values[static_cast<size_t>(address.value())] : kNan;
  }
  return array->graph->Intern({.op = Op::kLoad, .array = array, .args = {address}});
}

Expr CountUpTo(Array sorted, Expr x) {
  if (sorted->is_constant && x.is_constant()) {
    return SearchSorted(sorted->values.data(), sorted->size, x.value());
  }
  return sorted->graph->Intern({.op = Op::kSearch, .array = sorted, .args = {x}});
}

SplitAddress SplitOffset(Expr address) {
  if (address.is_constant()) return {.varying = 0, .offset = address.value()};
  if (address.integral() && address.Is(Op::kAdd) && address.arg(1).is_constant()) {
    return {.varying = address.arg(0), .offset = address.arg(1).value()};
  }
  return {.varying = address};
}

}  // namespace hooke
