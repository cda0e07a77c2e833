#include "core/system/adaptive_rewrites.h"

#include <algorithm>

namespace hooke {
namespace {

// More than this come from springs, whose lengths are never 0.
constexpr int64_t kMostNorms = 1 << 16;

bool IsSumOfSquares(Expr e) {
  int terms = 0;
  for (std::vector<Expr> pending = {e}; !pending.empty() && terms < 16;) {
    e = pending.back();
    pending.pop_back();
    if (e.Is(Op::kAdd)) {
      pending.insert(pending.end(), {e.arg(0), e.arg(1)});
      continue;
    }
    if (!(e.Is(Op::kMul) || e.Is(Op::kFma)) || !e.arg(0).Same(e.arg(1))) return false;
    if (e.Is(Op::kFma)) pending.push_back(e.arg(2));
    ++terms;
  }
  return terms > 1;
}

bool DividesByNorm(const Node& node) {
  const Expr divisor = node.args[1];
  return node.op == Op::kDiv && divisor.Is(Op::kSqrt) &&
         (divisor.sources() & (kFromState | kComputed)) != 0 && IsSumOfSquares(divisor.arg(0));
}

// A norm, and the extent of the loops whose counters it reads.
using NormKey = std::pair<const Node*, uint64_t>;

NormKey KeyOf(Expr norm, const Statement& statement) {
  uint64_t extent = 0;
  for (const Loop& loop : LoopsFor(norm.levels(), statement.loops))
    extent = MixBits(MixBits(extent + loop.first.hash()) + loop.last.hash());
  return {norm.node(), extent};
}

// The norms that a statement divides by, each once.
std::vector<Expr> NormsIn(const Statement& statement) {
  std::vector<Expr> norms;
  absl::flat_hash_map<const Node*, bool> seen;
  for (const Node* node : PostOrder(RootsOf(statement))) {
    if (DividesByNorm(*node) && !std::exchange(seen[node->args[1].node()], true) &&
        PassesOf(LoopsFor(node->args[1].levels(), statement.loops)) <= kMostNorms)
      norms.push_back(node->args[1]);
  }
  return norms;
}

}  // namespace

void CompensateTime(Definition& system) {
  const Array clock = system.rates.arguments[kClock];
  const Expr t = Load(clock, 0);
  const auto is_time = [&](Expr e) { return e.Same(t) || (e.Is(Op::kNeg) && e.arg(0).Same(t)); };
  const auto is_fixed = [](Expr e) { return (e.sources() & kFromMotion) == 0; };
  Rewriter rewrite([&](const Node& node, const Rewriter::Args& args) {
    const Expr value = Remake(node, args);
    if (node.op != Op::kAdd) return value;
    for (const int side : {0, 1}) {
      if (!is_time(args[side]) || !is_fixed(args[1 - side])) continue;
      system.compensates_time = true;
      return args[side].Same(t) ? value + Load(clock, 1) : value - Load(clock, 1);
    }
    return value;
  });
  for (Statement& statement : system.rates.body) statement = Rewritten(statement, rewrite);
}

int64_t CountDividingNorms(const Definition& system) {
  int64_t count = 0;
  for (const Statement& statement : system.rates.body) {
    for (const Expr norm : NormsIn(statement))
      count += Flatten(*system.graph, LoopsFor(norm.levels(), statement.loops)).count;
  }
  return count;
}

void SmoothDividingNorms(Definition& system, int64_t first) {
  Graph& graph = *system.graph;
  const Array parameters = system.rates.arguments[kParameters];
  const Array result = graph.NewArray(CountDividingNorms(system));
  Builder out(graph);
  for (int k = 0; k < kResult; ++k) out.Argument(system.rates.arguments[k]);
  out.Fill(out.Argument(result), 1);  // For the passes that a triangular loop skips.
  int64_t count = 0;
  absl::flat_hash_map<NormKey, Expr> widths;
  for (const Statement& statement : system.rates.body) {
    out.Add(statement);
    for (const Expr norm : NormsIn(statement)) {
      const std::vector<Loop> loops = LoopsFor(norm.levels(), statement.loops);
      const Flattening flat = Flatten(graph, loops);
      out.Add({loops, {{result, flat.position + count, norm}}});
      widths.emplace(KeyOf(norm, statement), Load(parameters, flat.position + (first + count)));
      count += flat.count;
    }
  }
  // An output that reports the force gets the one that holds.
  for (Function* function : {&system.rates, &system.outputs, &system.frozen_outputs}) {
    for (Statement& statement : function->body) {
      Rewriter rewrite([&](const Node& node, const Rewriter::Args& args) {
        const auto width =
            DividesByNorm(node) ? widths.find(KeyOf(node.args[1], statement)) : widths.end();
        if (width == widths.end()) return Remake(node, args);
        return args[0] / Sqrt(args[1].arg(0) + width->second * width->second);
      });
      statement = Rewritten(statement, rewrite);
    }
  }
  system.smoothed_norms = out.Finish();
  system.first_smoothing_width = first;
}

}  // namespace hooke
