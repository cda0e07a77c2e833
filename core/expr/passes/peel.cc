#include "core/expr/passes/peel.h"

#include <set>

#include "core/expr/passes/interval.h"

namespace hooke {
namespace {

// More parts than this in one loop would cost more to compile than they save.
constexpr size_t kMostParts = 5;
constexpr size_t kMostStatements = 27;

bool ComparesCounters(const Node& node) {
  const bool compares = node.op == Op::kLess || node.op == Op::kLessEqual ||
                        node.op == Op::kEqual || node.op == Op::kMin || node.op == Op::kMax;
  return compares && node.args[0].integral() && node.args[1].integral();
}

// The value of a comparison, minimum or maximum if it is the same choice in every pass.
std::optional<Expr> Decided(Op op, Expr a, Expr b, std::span<const Loop> loops) {
  const auto [low, high] = RangeOver(loops, a - b);
  if (op == Op::kMin || op == Op::kMax) {
    if (high <= 0 || low >= 0) return (high <= 0) == (op == Op::kMin) ? a : b;
    return std::nullopt;
  }
  const double truth = Apply(op, low, 0, 0);
  if (truth != Apply(op, high, 0, 0) || (low < 0 && high > 0)) return std::nullopt;
  return truth;
}

Statement Simplified(const Statement& statement) {
  Rewriter decide([&](const Node& node, const Rewriter::Args& args) {
    if (!ComparesCounters(node)) return Remake(node, args);
    return Decided(node.op, args[0], args[1], statement.loops).value_or(Remake(node, args));
  });
  return {.loops = statement.loops,
          .stores = Rewritten({.stores = statement.stores}, decide).stores};
}

// The values of a loop's counter at which a new part begins.
std::set<double> Cuts(const Statement& statement, const Loop& loop) {
  std::set<double> cuts;
  for (const Node* node : PostOrder(RootsOf(statement))) {
    if (!ComparesCounters(*node) || node->levels != 1 << loop.level) continue;
    const auto [varying, offset] = SplitOffset(node->args[0] - node->args[1]);
    const bool falling = varying.Is(Op::kNeg);
    if (!(falling ? varying.arg(0) : varying).Is(Op::kIndex)) continue;
    const double tie = falling ? offset : -offset;
    for (const double cut : {tie, tie + 1}) {
      const std::array<Loop, 1> around = {Loop{loop.level, cut - 1, cut}};
      if (cut > loop.first.value() && cut <= loop.last.value() &&
          !Decided(node->op, node->args[0], node->args[1], around)) {
        cuts.insert(cut);
      }
    }
  }
  return cuts;
}

void Peel(const Statement& statement, size_t depth, size_t allowance, std::vector<Statement>& out) {
  if (depth == statement.loops.size()) return out.push_back(statement);
  const Loop& loop = statement.loops[depth];
  std::set<double> cuts;
  if (loop.first.is_constant() && loop.last.is_constant()) cuts = Cuts(statement, loop);
  if (cuts.empty() || cuts.size() >= std::min(kMostParts, allowance)) {
    return Peel(statement, depth + 1, allowance, out);
  }
  cuts.insert(loop.last.value() + 1);
  double first = loop.first.value();
  for (const double cut : cuts) {
    Statement part = statement;
    part.loops[depth] = {loop.level, first, cut - 1};
    Peel(Simplified(part), depth + 1, allowance / cuts.size(), out);
    first = cut;
  }
}

}  // namespace

Function Peeled(const Function& function) {
  Function peeled{.arguments = function.arguments};
  for (const Statement& statement : function.body) {
    if (statement.loops.empty() || statement.carried) {
      peeled.body.push_back(statement);
    } else {
      Peel(Simplified(statement), 0, kMostStatements, peeled.body);
    }
  }
  return Pruned(std::move(peeled));
}

}  // namespace hooke
