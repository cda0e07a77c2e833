#include "core/system/wraps.h"

#include "core/system/switches.h"

namespace hooke {
namespace {

constexpr int kDeepestTerm = 4;

// The sign of y tells the sides of a wrap apart, but it also changes at an angle of 0. So the
// surface has a value only within 72 degrees of the wrap, and elsewhere the angle is as written.
Expr MarkedAngle(Expr angle, Expr y, Expr x, int label) {
  if (x.Is(Op::kSqrt) || (x.is_constant() && x.value() >= 0)) return angle;
  const Expr nearness = -3 * x - Abs(y);
  const Expr near = Marked(SwitchKind::kKink, Less(0, nearness), nearness, label);
  return Marked(SwitchKind::kWrap, angle, Select(near, y, kNan), label);
}

// `e` without the marks of the angles that are its terms, in sums of up to `depth` levels.
Expr Unmarked(Expr e, int depth) {
  if (e.Is(Op::kSwitch) && KindOf(*e.node()) == SwitchKind::kWrap) return e.arg(0);
  if (depth == 0 || !(e.Is(Op::kNeg) || e.Is(Op::kAdd))) return e;
  return Remake(*e.node(), {Unmarked(e.arg(0), depth - 1), Unmarked(e.arg(1), depth - 1)});
}

}  // namespace

bool ReadsAngles(const Definition& definition) {
  const auto is_angle = [](const Node* node) { return node->op == Op::kAtan2; };
  return AnyNodeIn(definition.rates, is_angle) || AnyNodeIn(definition.conditions, is_angle);
}

Statement WithWrapsMarked(const Statement& statement, int label) {
  Rewriter rewrite([&](const Node& node, const Rewriter::Args& args) {
    if (node.op == Op::kSin || node.op == Op::kCos || node.op == Op::kTan)
      return Make(node.op, Unmarked(args[0], kDeepestTerm));
    const Expr value = Remake(node, args);
    return node.op == Op::kAtan2 ? MarkedAngle(value, args[0], args[1], label) : value;
  });
  return Rewritten(statement, rewrite);
}

}  // namespace hooke
