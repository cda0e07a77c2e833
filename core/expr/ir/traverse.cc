#include "core/expr/ir/traverse.h"

#include "absl/container/flat_hash_set.h"

namespace hooke {

std::vector<const Node*> PostOrder(std::span<const Expr> roots) {
  std::vector<const Node*> order;
  absl::flat_hash_set<const Node*> seen;
  std::vector<std::pair<const Node*, int>> path;
  const auto enter = [&](Expr e) {
    if (!e.is_constant() && seen.insert(e.node()).second) path.emplace_back(e.node(), 0);
  };
  for (const Expr root : roots) {
    enter(root);
    while (!path.empty()) {
      const auto [node, next] = path.back();
      if (next == 3) {
        PollInterruption();
        order.push_back(node);
        path.pop_back();
      } else {
        ++path.back().second;
        enter(node->args[next]);
      }
    }
  }
  return order;
}

}  // namespace hooke
