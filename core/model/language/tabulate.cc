#include "core/model/language/tabulate.h"

#include <algorithm>

namespace hooke {

Tabulation::Tabulation(Tracer& tracer, Expr e, std::span<const Loop> all_loops)
    : loops(LoopsFor(e.levels(), all_loops)) {
  if (e.is_constant()) {
    values = {e.value()};
    return;
  }
  const Flattening flat = Flatten(tracer.graph(), loops);
  position = flat.position;
  const Array table = tracer.graph().NewArray(flat.count);
  values = tracer.Run(tracer.Assemble(table, {{loops, {{table, position, e}}}}));
}

Expr KeptFromStart(Tracer& tracer, Expr e, std::span<const Loop> loops, const Place& place) {
  Tabulation table(tracer, e, loops);
  if (e.sources() != 0) {
    const Expr address =
        table.position + tracer.AddParameters(std::ssize(table.values), place).offset;
    tracer.AddToSetUp({{table.loops, {{tracer.parameters, address, e}}}});
    return Load(tracer.parameters, address);
  }
  if (std::ranges::count(table.values, table.values[0]) == std::ssize(table.values))
    return table.values[0];
  return Load(tracer.graph().NewConstant(std::move(table.values)), table.position);
}

Expr WithCounter(Expr e, int level, Expr counter) {
  if (e.levels() == 0) return e;
  return Rewriter([&](const Node& node, const Rewriter::Args& args) {
    return node.op == Op::kIndex && node.payload == level ? counter : Remake(node, args);
  })(e);
}

}  // namespace hooke
