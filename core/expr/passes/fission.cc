#include "core/expr/passes/fission.h"

#include <algorithm>
#include <cmath>

#include "core/expr/passes/interval.h"

namespace hooke {
namespace {

constexpr double kFewestPasses = 32;
// Entries that are further apart never meet in one vector.
constexpr double kWidestVector = 32;
constexpr size_t kMostLoops = 6;

bool CheapToRepeat(const Statement& statement) {
  const std::vector<Array> writes = WritesOf(statement);
  return std::ranges::all_of(PostOrder(RootsOf(statement)), [&](const Node* node) {
    if (node->op == Op::kLoad) return std::ranges::find(writes, node->array) == writes.end();
    return node->op == Op::kIndex || node->op == Op::kNeg || node->op == Op::kAdd ||
           node->op == Op::kMul || node->op == Op::kFma;
  });
}

// The stores of a statement, in groups that do not get in each other's way.
std::vector<Statement> Groups(const Statement& statement) {
  const auto sums = [&](const Store& store) {
    return (store.address.levels() >> statement.loops.back().level & 1) == 0;
  };
  const auto clash = [&](const Store& a, const Store& b) {
    if (sums(a) || sums(b)) return sums(a) != sums(b);
    const auto [base, offset] = SplitOffset(a.address);
    const auto [other_base, other_offset] = SplitOffset(b.address);
    return a.array == b.array && base.Same(other_base) && offset != other_offset &&
           std::abs(offset - other_offset) < kWidestVector;
  };
  std::vector<Statement> groups;
  for (const Store& store : statement.stores) {
    auto group = std::ranges::find_if(groups, [&](const Statement& each) {
      return std::ranges::none_of(each.stores,
                                  [&](const Store& other) { return clash(store, other); });
    });
    if (group == groups.end()) group = groups.insert(group, {.loops = statement.loops});
    group->stores.push_back(store);
  }
  return groups;
}

}  // namespace

Function Fissioned(const Function& function) {
  Function result{.arguments = function.arguments};
  for (const Statement& statement : function.body) {
    std::vector<Statement> groups;
    if (!statement.loops.empty() && PassesOf(statement.loops) >= kFewestPasses &&
        std::ranges::all_of(statement.stores, &Store::add) && CheapToRepeat(statement)) {
      groups = Groups(statement);
    }
    if (groups.empty() || groups.size() > kMostLoops) groups = {statement};
    result.body.insert(result.body.end(), groups.begin(), groups.end());
  }
  return result;
}

}  // namespace hooke
