#include "core/expr/passes/precision.h"

namespace hooke {

Function InSinglePrecision(const Function& function, Sources exact) {
  Rewriter round([&](const Node& node, Rewriter::Args args) {
    const Expr self(&node);
    if (node.integral || node.sources == exact) return self;
    if (node.op == Op::kLoad) return Make(Op::kSingle, self);
    for (Expr& arg : args) {
      if (arg.is_constant()) arg = Make(Op::kSingle, arg);
    }
    return Make(Op::kSingle, Remake(node, args));
  });
  Function rounded = function;
  for (Statement& statement : rounded.body) {
    for (Store& store : statement.stores) store.value = round(store.value);
  }
  return rounded;
}

}  // namespace hooke
