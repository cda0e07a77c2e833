#include "core/system/definition.h"

#include "core/expr/passes/derivative.h"

namespace hooke {

Function TraceLike(const Function& like, int64_t result_size,
                   const std::function<void(Builder&, std::vector<View>)>& trace) {
  Builder out(*like.arguments[kClock]->graph);
  std::vector<View> arguments = out.Arguments(std::span(like.arguments).first(kResult));
  arguments.emplace_back(out.Argument(result_size));
  trace(out, std::move(arguments));
  return out.Finish();
}

void TraceRateOf(Builder& out, const Function& function, std::vector<View> arguments,
                 const View& rates) {
  const View result = std::exchange(arguments[kResult], View());
  arguments.insert(arguments.end(), {out.Vector(std::array<Expr, 2>{1, 0}), rates, result});
  out.Call(Tangent(function, std::array<int, 3>{kClock, kState, kResult}), arguments);
}

}  // namespace hooke
