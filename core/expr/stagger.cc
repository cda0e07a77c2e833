#include "core/expr/stagger.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"

namespace hooke {
namespace {

// Longer code has enough else to do while it waits.
constexpr size_t kMostStaggered = 24;

// The slow nodes that change from pass to pass, and read nothing that the loop writes.
std::vector<Expr> IndependentSlowNodes(const Statement& loop) {
  const std::vector<Array> written = WritesOf(loop);
  absl::flat_hash_set<const Node*> dependent;
  std::vector<Expr> slow;
  for (const Node* node : PostOrder(RootsOf(loop))) {
    if (std::ranges::count(written, node->array) > 0 ||
        std::ranges::any_of(node->args, [&](Expr arg) { return dependent.contains(arg.node()); })) {
      dependent.insert(node);
    } else if (node->levels != 0 && LatencyOf(node->op) > LatencyOf(Op::kFma)) {
      slow.emplace_back(node);
    }
  }
  return slow;
}

}  // namespace

Function Staggered(Function function) {
  Statement& loop = function.body[0];
  const std::vector<Expr> slow = IndependentSlowNodes(loop);
  if (slow.empty() || slow.size() > kMostStaggered) return function;
  Graph& graph = *slow[0].node()->graph;
  const Array ahead = graph.NewArray(std::ssize(slow));
  const auto in_pass = [&](Expr pass) {
    Rewriter rewrite([&](const Node& node, const Rewriter::Args& args) {
      return node.op == Op::kIndex ? pass : node.integral ? Remake(node, args) : Copied(node, args);
    });
    std::vector<Store> stores;
    stores.reserve(slow.size());
    for (const Expr e : slow) stores.push_back({ahead, std::ssize(stores), rewrite(e)});
    return stores;
  };
  Rewriter from_ahead(
      [](const Node& node, const Rewriter::Args& args) { return Copied(node, args); });
  for (int64_t k = 0; k < std::ssize(slow); ++k) from_ahead.Set(slow[k].node(), Load(ahead, k));
  loop = Rewritten(loop, from_ahead);
  const Loop& passes = loop.loops[0];
  for (const Store& store : in_pass(Min(graph.Index(passes.level) + 1, passes.last)))
    loop.stores.push_back(store);
  function.body.insert(function.body.begin(), {.stores = in_pass(0)});
  return function;
}

}  // namespace hooke
