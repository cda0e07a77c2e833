#include "core/system/pulse_features.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/system/switches.h"

namespace hooke {
namespace {

// Beyond e^36, one side of a sigmoid is lost in the rounding of the other.
constexpr double kFlatBeyond = 36;
// A lower power has no narrow peak.
constexpr double kLowestSharpPower = 4;
// One knot of a table counts for this much.
constexpr double kWeightOfKnot = 4;
constexpr int64_t kFeaturesPerState = 16;
constexpr int64_t kFewestFeaturesAllowed = 1 << 20;

bool Moves(Expr e) { return (e.sources() & kFromMotion) != 0; }

// A product of equal factors.
struct PowerOf {
  PowerOf() = default;
  explicit PowerOf(double /*constant*/) {}
  PowerOf(Expr of, double power) : base(of), exponent(power) {}
  Expr base;
  double exponent = 0;
};

PowerOf PowerRule(const Node& node, const Folder<PowerOf>::Args& args) {
  const bool product =
      node.op == Op::kMul && args[0].exponent > 0 && args[0].base.Same(args[1].base);
  return product ? PowerOf(args[0].base, args[0].exponent + args[1].exponent)
                 : PowerOf(Expr(&node), 1);
}

// Whether `e` can turn round where what it reads does not, as a square or a magnitude can.
bool Bends(Expr e) {
  while (e.Is(Op::kNeg) ||
         ((e.Is(Op::kMul) || e.Is(Op::kDiv)) && Moves(e.arg(0)) != Moves(e.arg(1))))
    e = Moves(e.arg(0)) ? e.arg(0) : e.arg(1);
  return !e.Is(Op::kLoad) && !e.Is(Op::kExp) && !e.Is(Op::kAdd) &&
         !(e.Is(Op::kFma) && Moves(e.arg(0)) != Moves(e.arg(1)));
}

class FeatureFinder {
 public:
  explicit FeatureFinder(const Statement& statement) {
    Rewriter as_computed([](const Node& node, const Rewriter::Args& args) {
      return node.op == Op::kDerivativeFrom ? args[0] : Remake(node, args);
    });
    for (const Node* node : PostOrder(RootsOf(Rewritten(statement, as_computed)))) {
      if (Moves(Expr(node))) Visit(*node);
    }
    for (const auto& [base, exponent] : powers_) Add(Saturated(exponent * Log(Abs(base))));
  }

  std::vector<Expr> features;

 private:
  static Expr Saturated(Expr u) { return Clamp(u, -kFlatBeyond, kFlatBeyond); }
  static Expr LogOfSize(Expr u) { return Min(Log(1 + Abs(u)), 10 * kFlatBeyond); }

  void Add(Expr feature) {
    if (Moves(feature) && seen_.insert(feature.node()).second) features.push_back(feature);
  }

  void Visit(const Node& node) {
    const Expr a = node.args[0];
    switch (node.op) {
      case Op::kExp:
      case Op::kExpm1:
      case Op::kBernoulli:
      case Op::kCosh:
      case Op::kSinh:
        return Add(Saturated(a));
      case Op::kTanh:
        return Add(Saturated(2 * a));
      case Op::kErf:
      case Op::kErfc:
        return Add(Saturated(6 * a));
      case Op::kSinc:
      case Op::kAtan:
        return Add(Select(Less(a, 0), -2, 2) * LogOfSize(a));
      case Op::kDiv:
        return AddSums(node.args[1], true);
      case Op::kSqrt:
        return AddSums(a);
      case Op::kPow:
        if (!Moves(a)) return Add(Saturated(node.args[1] * Log(Abs(a))));
        AddSums(a);
        if (node.args[1].is_constant() && std::abs(node.args[1].value()) < kLowestSharpPower)
          return;
        if (Peaks(a)) Add(Saturated(node.args[1] * Log(Abs(a))));
        return;
      case Op::kMul:
        return NotePower(power_(Expr(&node)));
      case Op::kSwitch:  // One that is not located.
        if (KindOf(node) == SwitchKind::kSegment) return Add(kWeightOfKnot * a);
        return AddSums(node.args[1]);
      default:
        return;
    }
  }

  // A state to a high power is steep, but has a peak only if the state has one.
  static bool Peaks(Expr base) { return !base.Is(Op::kLoad); }

  void NotePower(const PowerOf& power) {
    if (power.exponent < kLowestSharpPower || !Peaks(power.base)) return;
    const auto known = std::ranges::find_if(
        powers_, [&](const PowerOf& each) { return each.base.Same(power.base); });
    if (known == powers_.end()) return powers_.push_back(power);
    known->exponent = std::max(known->exponent, power.exponent);
  }

  // In a factor c + m, such as the 1 + v² of a Lorentzian, the scale of m is the constant c.
  void AddSums(Expr product, bool divides = false) {
    std::vector<Expr> factors = {product};
    while (!factors.empty()) {
      const Expr e = factors.back();
      factors.pop_back();
      if (!Moves(e) || !summed_.insert(e.node()).second) continue;
      if (e.Is(Op::kMul) || e.Is(Op::kNeg)) factors.insert(factors.end(), {e.arg(0), e.arg(1)});
      if (e.Is(Op::kAdd) || e.Is(Op::kFma)) AddSum(e, divides);
    }
  }

  void AddSum(Expr sum, bool divides) {
    constexpr size_t kMostTerms = 16;
    Expr constant = 0;
    Expr moving = 0;
    bool bends = false;
    bool all_bend = true;
    std::vector<Expr> terms = {sum};
    for (size_t k = 0; k < terms.size(); ++k) {
      const Expr e = terms[k];
      const bool opens = Moves(e) && terms.size() < kMostTerms;
      if (opens && e.Is(Op::kAdd)) {
        terms.insert(terms.end(), {e.arg(0), e.arg(1)});
      } else if (opens && e.Is(Op::kFma)) {
        terms.insert(terms.end(), {e.arg(0) * e.arg(1), e.arg(2)});
      } else {
        (Moves(e) ? moving : constant) += e;
        bends |= Moves(e) && Bends(e);
        all_bend &= Bends(e);
      }
    }
    if (bends && !constant.Is(0.0)) Add(2 * LogOfSize(moving / constant));
    // The width may move too, as z does in a fly-by, 1/(x² + z²).
    if (divides && all_bend && constant.Is(0.0))
      Add(2 * Clamp(Log(Abs(moving)), -5 * kFlatBeyond, 5 * kFlatBeyond));
  }

  Folder<PowerOf> power_{PowerRule};
  std::vector<PowerOf> powers_;
  absl::flat_hash_set<const Node*> seen_, summed_;
};

}  // namespace

Function PulseFeatures(const Function& rates, int64_t states) {
  Graph& graph = *rates.arguments[kClock]->graph;
  ArrayInfo* result = graph.NewArray(0);
  std::vector<Statement> body;
  for (const Statement& statement : rates.body) {
    body.push_back(statement);
    Statement unlooped;
    for (const Expr feature : FeatureFinder(statement).features) {
      const std::vector<Loop> loops = LoopsFor(feature.levels(), statement.loops);
      const auto [member, count] = Flatten(graph, loops);
      if (count > std::max(kFewestFeaturesAllowed, kFeaturesPerState * states)) continue;
      const Store store{result, member + result->size, feature};
      loops.empty() ? unlooped.stores.push_back(store) : body.push_back({loops, {store}});
      result->size += count;
    }
    if (!unlooped.stores.empty()) body.push_back(std::move(unlooped));
  }
  Builder out(graph);
  for (int k = 0; k < kResult; ++k) out.Argument(rates.arguments[k]);
  out.Argument(result);
  if (result->size == 0) return out.Finish();
  out.Fill(result, 0);  // For the passes that a triangular loop skips.
  for (Statement& statement : body) out.Add(std::move(statement));
  return out.Finish();
}

}  // namespace hooke
