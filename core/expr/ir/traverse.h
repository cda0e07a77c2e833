// Walks over expressions. Nothing here recurses, so a chain of any length is safe.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/execution.h"
#include "core/expr/ir/graph.h"

namespace hooke {

// Every node under `roots`, once each, args first.
std::vector<const Node*> PostOrder(std::span<const Expr> roots);

// Computes a value for each node from the values of its args, once per node.
template <typename Value>
class Folder {
 public:
  using Args = std::array<Value, 3>;
  using Rule = std::function<Value(const Node&, const Args&)>;

  // A constant `c` has the value Value(c).
  explicit Folder(Rule rule) : rule_(std::move(rule)) {}

  // Gives `node` a value, so that nothing below it is visited.
  void Set(const Node* node, Value value) { done_.insert_or_assign(node, std::move(value)); }

  Value operator()(Expr root) {
    if (root.is_constant()) return Value(root.value());
    std::vector<const Node*> pending = {root.node()};
    while (!pending.empty()) {
      PollInterruption();
      const Node* node = pending.back();
      if (done_.contains(node)) {
        pending.pop_back();
        continue;
      }
      Args args{};
      for (int k = 2; k >= 0; --k) {
        const Expr arg = node->args[k];
        if (arg.is_constant()) {
          args[k] = Value(arg.value());
        } else if (const auto found = done_.find(arg.node()); found != done_.end()) {
          args[k] = found->second;
        } else {
          pending.push_back(arg.node());
        }
      }
      if (pending.back() == node) Set(node, rule_(*node, args));
    }
    return done_.at(root.node());
  }

 private:
  Rule rule_;
  absl::flat_hash_map<const Node*, Value> done_;
};

// Rebuilds expressions. A rule that changes nothing returns Remake(node, args).
using Rewriter = Folder<Expr>;

}  // namespace hooke
