#include "core/expr/passes/reroll.h"

#include <algorithm>

namespace hooke {
namespace {

constexpr size_t kSmallestGroup = 16;
constexpr int kDeepestMerge = 200;

// Finds one expression of a counter that gives each of several expressions in turn.
class Merger {
 public:
  explicit Merger(Graph& graph) : graph_(graph) {}

  // Nothing if they differ in more than their constants.
  std::optional<Expr> Merge(const std::vector<Expr>& all, int depth = 0) {
    const Expr first = all[0];
    if (std::all_of(all.begin(), all.end(), [&](Expr e) { return e.Same(first); })) return first;
    uint64_t key = 0;
    for (const Expr e : all) {
      if (e.is_constant() != first.is_constant() || depth > kDeepestMerge) return std::nullopt;
      if (!e.is_constant() &&
          (e.node()->op != first.node()->op || e.node()->array != first.node()->array)) {
        return std::nullopt;
      }
      key = MixBits(key + e.hash() + reinterpret_cast<uintptr_t>(e.node()));
    }
    if (const auto found = done_.find(key); found != done_.end()) return found->second;
    const std::optional<Expr> merged = first.is_constant() ? Table(all) : MergeArgs(all, depth);
    if (merged) done_[key] = *merged;
    return merged;
  }

 private:
  Expr Table(const std::vector<Expr>& all) {
    std::vector<double> values;
    values.reserve(all.size());
    const double step = all[1].value() - all[0].value();
    bool even = true;
    for (const Expr e : all) {
      even &=
          e.integral() && e.value() == all[0].value() + step * static_cast<double>(values.size());
      values.push_back(e.value());
    }
    return even ? graph_.Index(0) * step + all[0]
                : Load(graph_.NewConstant(std::move(values)), graph_.Index(0));
  }

  std::optional<Expr> MergeArgs(const std::vector<Expr>& all, int depth) {
    std::array<Expr, 3> args;
    std::vector<Expr> column(all.size());
    for (int k = 0; k < Arity(all[0].node()->op); ++k) {
      std::transform(all.begin(), all.end(), column.begin(), [&](Expr e) { return e.arg(k); });
      const std::optional<Expr> merged = Merge(column, depth + 1);
      if (!merged) return std::nullopt;
      args[k] = *merged;
    }
    return Remake(*all[0].node(), args);
  }

  Graph& graph_;
  absl::flat_hash_map<uint64_t, Expr> done_;
};

std::optional<Statement> AsLoop(const std::vector<Store>& group) {
  if (group.size() < kSmallestGroup) return std::nullopt;
  std::vector<Expr> addresses;
  std::vector<Expr> values;
  for (const Store& store : group) {
    addresses.push_back(store.address);
    values.push_back(store.value);
  }
  Merger merger(*group[0].array->graph);
  const std::optional<Expr> address = merger.Merge(addresses);
  const std::optional<Expr> value = merger.Merge(values);
  if (!address || !value) return std::nullopt;
  return Statement{.loops = {{0, 0, std::ssize(group) - 1}},
                   .stores = {{group[0].array, *address, *value, group[0].add}}};
}

}  // namespace

std::vector<Statement> Rerolled(std::span<const Store> stores) {
  absl::flat_hash_map<std::tuple<Array, uint64_t, bool>, size_t> positions;
  std::vector<std::vector<Store>> groups;
  for (const Store& store : stores) {
    const auto [entry, added] =
        positions.try_emplace({store.array, store.value.shape(), store.add}, groups.size());
    if (added) groups.emplace_back();
    groups[entry->second].push_back(store);
  }
  std::vector<Statement> statements;
  Statement rest;
  for (const std::vector<Store>& group : groups) {
    if (std::optional<Statement> loop = AsLoop(group)) {
      statements.push_back(*std::move(loop));
    } else {
      rest.stores.insert(rest.stores.end(), group.begin(), group.end());
    }
  }
  if (!rest.stores.empty()) statements.push_back(std::move(rest));
  return statements;
}

}  // namespace hooke
