#include "core/expr/passes/fusion.h"

#include <algorithm>

namespace hooke {

Statement Fused(std::span<const Statement> statements, std::span<const Array> dropped) {
  Statement fused{.loops = statements[0].loops, .carried = true};
  const auto stored_at = [&](Array array, Expr address) {
    return std::ranges::find_if(fused.stores, [&](const Store& store) {
      return store.array == array && store.address.Same(address) && !store.add;
    });
  };
  for (const Statement& statement : statements) {
    Rewriter forward([&](const Node& node, const Rewriter::Args& args) {
      const auto store = node.op == Op::kLoad ? stored_at(node.array, args[0]) : fused.stores.end();
      return store != fused.stores.end() ? store->value : Copied(node, args);
    });
    for (const Store& store : Rewritten(statement, forward).stores) fused.stores.push_back(store);
  }
  std::erase_if(fused.stores,
                [&](const Store& store) { return std::ranges::count(dropped, store.array) > 0; });
  return fused;
}

}  // namespace hooke
