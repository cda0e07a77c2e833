#include "core/expr/passes/reassociation.h"

#include <algorithm>
#include <optional>
#include <tuple>

namespace hooke {
namespace {

constexpr double kInstructionsPerCycle = 2;
constexpr double kLargestShareOfCycles = 0.9;
constexpr int kMostStages = 16;

// What an expression reads. A constant reads nothing.
struct Inputs {
  Inputs() = default;
  explicit Inputs(double /*constant*/) {}

  bool stages = false;
  bool h = false;
};

class Reassociator {
 public:
  Reassociator(Expr h, std::span<const Array> steady)
      : inputs_([h, steady](const Node& node, const Folder<Inputs>::Args& args) {
          Inputs inputs;
          inputs.h = &node == h.node();
          inputs.stages = node.op == Op::kLoad && !node.array->is_constant &&
                          std::ranges::find(steady, node.array) == steady.end();
          for (const Inputs& arg : args) {
            inputs.stages |= arg.stages;
            inputs.h |= arg.h;
          }
          return inputs;
        }) {}

  Expr Regrouped(const Node& node, const Rewriter::Args& args) {
    const bool binary = node.op == Op::kAdd || node.op == Op::kMul;
    for (int side = 0; binary && side < 2; ++side) {
      const Expr number = args[1 - side];
      const std::optional<Increment> state = IncrementOf(args[side]);
      // A sum with 0 is there to clear the sign of a zero. A product with `h` is another stage's.
      if (!state || !Steady(number) || number.Is(0.0) || inputs_(number).h) continue;
      return node.op == Op::kAdd ? Sum({state->base + number, state->weight, state->rate})
                                 : Sum({state->base * number, state->weight * number, state->rate});
    }
    const Expr remade = Remake(node, args);
    const std::optional<Increment> state = IncrementOf(remade);
    return state && node.op == Op::kFma ? Sum(*state) : remade;
  }

  // About how long the statement takes, on any processor: what counts is the choice it leads to.
  double Cycles(const Statement& statement) {
    absl::flat_hash_map<const Node*, double> ready;
    double longest = 0;
    double instructions = 0;
    for (const Node* node : PostOrder(RootsOf(statement))) {
      if (node->op == Op::kLoad) continue;
      instructions += node->op == Op::kNeg ? 0 : 1;
      if (Steady(Expr(node))) continue;
      double time = 0;
      for (const Expr arg : node->args) time = std::max(time, ready[arg.node()]);
      longest = std::max(longest, ready[node] = time + LatencyOf(node->op));
    }
    return std::max(longest, instructions / kInstructionsPerCycle);
  }

 private:
  // base + weight*rate, where the weight is steady and has `h` in it.
  struct Increment {
    Expr base, weight, rate;
  };

  bool Steady(Expr e) { return !inputs_(e).stages; }

  std::optional<Increment> IncrementOf(Expr e) {
    const bool negative = e.Is(Op::kNeg);
    if (negative) e = e.arg(0);
    for (int side = 0; e.Is(Op::kFma) && side < 2; ++side) {
      const Expr weight = e.arg(side);
      const Expr rate = e.arg(1 - side);
      if (!Steady(weight) || !inputs_(weight).h || Steady(rate)) continue;
      return negative ? Increment{-e.arg(2), -weight, rate} : Increment{e.arg(2), weight, rate};
    }
    return std::nullopt;
  }

  Expr Sum(Increment sum) {
    if (sum.rate.Is(Op::kNeg)) sum = {sum.base, -sum.weight, -sum.rate};
    for (int side = 0; sum.rate.Is(Op::kMul) && side < 2; ++side) {
      if (Steady(sum.rate.arg(side)))
        return Sum({sum.base, sum.weight * sum.rate.arg(side), sum.rate.arg(1 - side)});
    }
    return Make(Op::kFma, sum.weight, Mixed(sum.rate, kMostStages), sum.base);
  }

  // A sum of rates with constant weights, which take in the rates' own constant factors.
  static Expr Mixed(Expr sum, int terms) {
    if (terms == 0 || !(sum.Is(Op::kFma) || sum.Is(Op::kMul)) || !sum.arg(1).is_constant())
      return sum;
    Expr weight = sum.arg(1);
    Expr rate = sum.arg(0);
    if (rate.Is(Op::kNeg)) std::tie(weight, rate) = std::pair(-weight, -rate);
    if (!rate.Is(Op::kMul) || !rate.arg(1).is_constant()) return sum;
    return Make(Op::kFma, rate.arg(0), weight * rate.arg(1), Mixed(sum.arg(2), terms - 1));
  }

  Folder<Inputs> inputs_;
};

}  // namespace

Statement Reassociated(const Statement& step, Expr h, std::span<const Array> steady) {
  Reassociator reassociator(h, steady);
  Rewriter rewrite([&](const Node& node, const Rewriter::Args& args) {
    return reassociator.Regrouped(node, args);
  });
  Statement hastened = Rewritten(step, rewrite);
  return reassociator.Cycles(hastened) <= kLargestShareOfCycles * reassociator.Cycles(step)
             ? hastened
             : step;
}

}  // namespace hooke
