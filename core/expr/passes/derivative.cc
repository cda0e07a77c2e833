#include "core/expr/passes/derivative.h"

#include <algorithm>
#include <numbers>

#include "absl/container/flat_hash_set.h"

namespace hooke {
namespace {

bool IsSumOfSquares(Expr e) {
  for (; e.Is(Op::kFma); e = e.arg(2)) {
    if (!e.arg(0).Same(e.arg(1))) return false;
  }
  return e.Is(Op::kMul) && e.arg(0).Same(e.arg(1));
}

// The derivative of a node by one of its args.
struct Partial {
  Expr value;
  // It may be infinite where the node is finite, so a zero factor must win over it.
  bool singular = false;
};

Partial PartialOf(const Node& node, int k) {
  const Expr self(&node);
  const Expr a = node.args[0];
  const Expr b = node.args[1];
  switch (node.op) {
    case Op::kSwitch:
      return {k == 0 ? 1 : 0};
    case Op::kDerivativeFrom:
      return {k};
    case Op::kSingle:
    case Op::kAdd:
      return {1};
    case Op::kNeg:
      return {-1};
    case Op::kMul:
    case Op::kFma:
      return {k == 2 ? Expr(1) : node.args[1 - k]};
    case Op::kGuardedMul:
      return {node.args[1 - k], true};
    case Op::kDiv:
      // A divisor that has overflowed, as in 1/(1 + exp(x)), has no effect however fast it grows.
      return {k == 0 ? 1 / b : -(self * (1 / b)), k == 1};
    case Op::kSqrt:
      // A length has no slope at the origin, and 0 keeps that of `length * component` finite.
      if (IsSumOfSquares(a)) return {Select(Equal(a, 0), 0, 0.5 * (1 / self))};
      return {0.5 / self, true};
    case Op::kAbs:
      return {Sign(a)};
    case Op::kSin:
      return {Cos(a)};
    case Op::kCos:
      return {-Sin(a)};
    case Op::kTan:
      return {1 + self * self};
    case Op::kAsin:
    case Op::kAcos:
      return {(node.op == Op::kAsin ? 1 : -1) / Sqrt(1 - a * a), true};
    case Op::kAtan:
      return {1 / (1 + a * a)};
    case Op::kSinh:
      return {Make(Op::kCosh, a)};
    case Op::kCosh:
      return {Make(Op::kSinh, a)};
    case Op::kTanh:
      return {1 - self * self};
    case Op::kExp:
      return {self, true};
    case Op::kLog:
      return {1 / a, true};
    case Op::kLog10:
      return {std::numbers::log10e / a, true};
    case Op::kExpm1:
      return {Exp(a), true};
    case Op::kLog1p:
      return {1 / (1 + a), true};
    case Op::kErf:
    case Op::kErfc:
      return {(node.op == Op::kErf ? 2 : -2) * std::numbers::inv_sqrtpi * Exp(-(a * a))};
    case Op::kAsinh:
      return {1 / Sqrt(1 + a * a)};
    case Op::kAcosh:
      return {1 / Sqrt((a - 1) * (a + 1)), true};
    case Op::kAtanh:
      return {1 / ((1 - a) * (1 + a)), true};
    case Op::kBernoulli:
    case Op::kSinc:
      return {k == 0 ? Make(node.op, a, b + 1) : 0};
    case Op::kPow:
      return {k == 0 ? GuardedMul(b, Pow(a, b - 1)) : GuardedMul(self, Log(a)), true};
    case Op::kAtan2:
      return {GuardedMul(k == 0 ? b : -a, 1 / (a * a + b * b)), true};
    default:  // Constant between jumps.
      return {0};
  }
}

// For an op that passes on one of its args: the condition under which it is the first of the two.
Expr ChoiceOf(const Node& node) {
  if (node.op == Op::kSelect) return node.args[0];
  return node.op == Op::kMin ? Less(node.args[0], node.args[1]) : Less(node.args[1], node.args[0]);
}

bool IsChoice(const Node& node) {
  return node.op == Op::kSelect || node.op == Op::kMin || node.op == Op::kMax;
}

int FirstBranch(const Node& node) { return node.op == Op::kSelect ? 1 : 0; }

// The derivative arrays of a function: those of its active arguments and of each temporary that
// depends on one.
class Shadows {
 public:
  Shadows(const Function& function, std::span<const int> active, int64_t width) {
    arguments = function.arguments;
    for (const int k : active) arguments.push_back(Create(function.arguments[k], width));
    const absl::flat_hash_set<Array> given(function.arguments.begin(), function.arguments.end());
    for (const Statement& statement : function.body) {
      const std::vector<Array> reads = ReadsOf(statement);
      if (std::none_of(reads.begin(), reads.end(), [&](Array a) { return Of(a); })) continue;
      for (const Array array : WritesOf(statement)) {
        if (Of(array) == nullptr && !given.contains(array)) {
          temporaries.push_back(Create(array, width));
        }
      }
    }
  }

  // Null for an array that has no derivative.
  Array Of(Array array) const {
    const auto found = shadows_.find(array);
    return found == shadows_.end() ? nullptr : found->second;
  }

  std::vector<Array> arguments;
  std::vector<Array> temporaries;

 private:
  Array Create(Array array, int64_t width) {
    return shadows_[array] = array->graph->NewArray(array->size * width, array->sources);
  }

  absl::flat_hash_map<Array, Array> shadows_;
};

// A loop at level 0 over a solve's matrix, and one at level 1 over its right sides.
struct EntryLoop {
  explicit EntryLoop(const Solve& solve) {
    Graph& graph = *solve.right->graph;
    const Pattern& pattern = *solve.matrix.pattern;
    entry = graph.Index(0);
    loops = {{0, 0, pattern.entries() - 1}, {1, 0, solve.width - 1}};
    row = Load(IndexTable(graph, pattern.Rows()), entry) * solve.width + graph.Index(1);
    column = Load(IndexTable(graph, pattern.column), entry) * solve.width + graph.Index(1);
    if (solve.transpose) std::swap(row, column);
  }
  std::vector<Loop> loops;
  Expr entry, row, column;
};

// dx = A^-1 (db - dA x).
void TangentOfSolve(const Solve& solve, const Shadows& shadows, int64_t directions, Builder& out) {
  const Array d_right = shadows.Of(solve.right);
  const Array right = out.Map(solve.right->size * directions,
                              [&](Expr i) { return d_right != nullptr ? Load(d_right, i) : 0; });
  if (const Array d_values = shadows.Of(solve.matrix.values)) {
    EntryLoop over(solve);
    over.loops.push_back({2, 0, directions - 1});
    const Expr d = out.graph().Index(2);
    const Expr term =
        Load(d_values, over.entry * directions + d) * Load(solve.solution, over.column);
    out.Add({.loops = over.loops, .stores = {{right, over.row * directions + d, -term, true}}});
  }
  out.Add({.solve = Solve{solve.matrix, right, shadows.Of(solve.solution), solve.width * directions,
                          solve.transpose}});
}

Statement TangentOfStores(const Statement& statement, const Shadows& shadows, int64_t directions) {
  Statement tangent{.loops = statement.loops};
  Expr d = 0;
  if (directions > 1) {
    tangent.loops.push_back({FreeLevel(statement), 0, directions - 1});
    d = statement.stores[0].array->graph->Index(tangent.loops.back().level);
  }
  Differentiator differentiate([&](const Node& load) {
    const Array shadow = shadows.Of(load.array);
    return shadow != nullptr ? Load(shadow, load.args[0] * directions + d) : Expr(0);
  });
  for (const Store& store : statement.stores) {
    if (const Array shadow = shadows.Of(store.array)) {
      tangent.stores.push_back(
          {shadow, store.address * directions + d, differentiate(store.value), store.add});
    }
  }
  return tangent;
}

// Writes the reverse sweep of a function, a statement at a time from the last.
class Reverser {
 public:
  Reverser(const Function& function, const Shadows& shadows, Guards guards, Builder& out)
      : shadows_(shadows), guards_(guards), out_(out) {
    absl::flat_hash_set<Array> touched;
    for (const Statement& statement : function.body) {
      for (const Array array : ReadsOf(statement)) touched.insert(array);
      for (const Store& store : statement.stores) {
        if (!store.add && touched.contains(store.array)) replaced_.insert(store.array);
        ++stores_[store.array];
      }
      for (const Array array : WritesOf(statement)) touched.insert(array);
    }
  }

  // With w = A^-T (adjoint of x): the adjoint of b gains w, and that of A loses w x^T.
  void Reverse(const Solve& solve) {
    if (shadows_.Of(solve.solution) == nullptr) return;
    const Array w = out_.Temporary(solve.right->size);
    out_.Add({.solve = Solve{solve.matrix, shadows_.Of(solve.solution), w, solve.width,
                             !solve.transpose}});
    const bool guard = guards_ == Guards::kAll;
    if (const Array right = shadows_.Of(solve.right)) {
      const Expr i = out_.graph().Index(0);
      out_.Add({.loops = {{0, 0, w->size - 1}}, .stores = {{right, i, Load(w, i), true}}});
    }
    if (const Array values = shadows_.Of(solve.matrix.values)) {
      const EntryLoop over(solve);
      const Expr term = Make(guard ? Op::kGuardedMul : Op::kMul, Load(w, over.row),
                             Load(solve.solution, over.column));
      out_.Add({.loops = over.loops, .stores = {{values, over.entry, -term, true}}});
    }
  }

  void Reverse(const Statement& statement) {
    Statement adjoint{.loops = statement.loops};
    std::vector<Expr> values;
    std::vector<Expr> weights;
    Rewriter reuse([](const Node& node, const Rewriter::Args& args) { return Remake(node, args); });
    for (const Store& store : statement.stores) {
      const Array shadow = shadows_.Of(store.array);
      if (shadow == nullptr) continue;
      values.push_back(store.value);
      weights.push_back(Load(shadow, store.address));

      if (!store.add && replaced_.contains(store.array))
        adjoint.stores.push_back({shadow, store.address, 0});
      // The slopes of these two are made of their values, which need not be computed again.
      if (!store.add && stores_.at(store.array) == 1 &&
          (store.value.Is(Op::kTanh) || store.value.Is(Op::kExp))) {
        reuse.Set(store.value.node(), Load(store.array, store.address));
      }
    }
    const auto active = [&](Array array) { return shadows_.Of(array) != nullptr; };
    for (const LoadDerivative& term : Gradient(values, weights, active, guards_)) {
      adjoint.stores.push_back(
          {shadows_.Of(term.load->array), term.load->args[0], reuse(term.derivative), true});
    }
    out_.Add(std::move(adjoint));
  }

 private:
  const Shadows& shadows_;
  const Guards guards_;
  Builder& out_;
  absl::flat_hash_set<Array> replaced_;  // A later store to these may replace an earlier one.

  absl::flat_hash_map<Array, int> stores_;
};

Function WithArguments(Builder& builder, const Shadows& shadows) {
  for (const Array array : shadows.arguments) builder.Argument(array);
  return builder.Finish();
}

}  // namespace

Differentiator::Differentiator(std::function<Expr(const Node&)> of_load)
    : fold_([of_load = std::move(of_load)](const Node& node, const Folder<Value>::Args& args) {
        Value result;
        if (node.op == Op::kLoad) {
          result.derivative = of_load(node);
        } else if (IsChoice(node)) {
          const int k = FirstBranch(node);
          result.derivative = Select(ChoiceOf(node), args[k].derivative, args[k + 1].derivative);
        } else {
          for (int k = Arity(node.op) - 1; k >= 0; --k) {
            const Expr d = args[k].derivative;
            if (d.Is(0.0)) continue;
            const Partial partial = PartialOf(node, k);
            result.derivative +=
                partial.singular ? GuardedMul(partial.value, d) : partial.value * d;
          }
        }
        return result;
      }) {}

void Differentiator::Seed(Expr e, Expr derivative) {
  Value value;
  value.derivative = derivative;
  if (!e.is_constant()) fold_.Set(e.node(), value);
}

Expr Derivative(Expr e, Expr variable) {
  Differentiator differentiate([](const Node& /*load*/) { return Expr(0); });
  differentiate.Seed(variable, 1);
  return differentiate(e);
}

std::vector<LoadDerivative> Gradient(std::span<const Expr> values, std::span<const Expr> weights,
                                     const std::function<bool(Array)>& active, Guards guards) {
  struct Sum {
    Expr adjoint;
    // Only branches that may not be taken use the node, so it may be NaN while its adjoint is 0.
    bool in_branch = true;
  };
  const std::vector<const Node*> order = PostOrder(values);
  absl::flat_hash_map<const Node*, Sum> sums;  // Of the nodes that depend on an active load.
  for (const Node* node : order) {
    const bool varies = node->op == Op::kLoad
                            ? active(node->array)
                            : std::any_of(node->args.begin(), node->args.end(),
                                          [&](Expr arg) { return sums.contains(arg.node()); });
    if (varies) sums.emplace(node, Sum{});
  }
  const auto add = [&](Expr e, Expr term, bool in_branch) {
    const auto found = sums.find(e.node());
    if (found == sums.end() || term.Is(0.0)) return;
    found->second.adjoint += term;
    found->second.in_branch &= in_branch;
  };
  for (size_t k = 0; k < values.size(); ++k) add(values[k], weights[k], guards == Guards::kAll);

  std::vector<LoadDerivative> gradient;
  for (auto it = order.rbegin(); it != order.rend(); ++it) {
    const Node& node = **it;
    const auto found = sums.find(&node);
    if (found == sums.end() || found->second.adjoint.Is(0.0)) continue;
    const auto [adjoint, in_branch] = found->second;
    if (node.op == Op::kLoad) {
      gradient.push_back({&node, adjoint});
    } else if (IsChoice(node)) {
      add(node.args[FirstBranch(node)], Select(ChoiceOf(node), adjoint, 0), true);
      add(node.args[FirstBranch(node) + 1], Select(ChoiceOf(node), 0, adjoint), true);
    } else if (guards == Guards::kNone && node.op == Op::kSqrt && IsSumOfSquares(node.args[0])) {
      // A length passes its adjoint straight to its components, with no halving and doubling.
      const Expr each = Select(Equal(Expr(&node), 0), 0, 1 / Expr(&node)) * adjoint;
      for (Expr sum = node.args[0]; !sum.is_constant(); sum = sum.arg(2))
        add(sum.arg(0), each * sum.arg(0), in_branch);
    } else {
      for (int k = 0; k < Arity(node.op); ++k) {
        if (!sums.contains(node.args[k].node())) continue;
        const Partial partial = PartialOf(node, k);
        const bool guard = guards != Guards::kNone && (in_branch || partial.singular);
        add(node.args[k], guard ? GuardedMul(partial.value, adjoint) : partial.value * adjoint,
            in_branch || node.op == Op::kGuardedMul);
      }
    }
  }
  return gradient;
}

Function Tangent(const Function& function, std::span<const int> active, int64_t directions) {
  const Shadows shadows(function, active, directions);
  Builder out(*function.arguments[0]->graph);
  for (const Statement& statement : function.body) {
    if (statement.solve) {
      out.Add(statement);
      if (shadows.Of(statement.solve->solution) != nullptr) {
        TangentOfSolve(*statement.solve, shadows, directions, out);
      }
      continue;
    }
    // The derivative goes first, since the statement may replace what it reads.
    Statement tangent = TangentOfStores(statement, shadows, directions);
    if (directions == 1) {
      tangent.stores.insert(tangent.stores.end(), statement.stores.begin(), statement.stores.end());
    }
    out.Add(std::move(tangent));
    if (directions > 1) out.Add(statement);
  }
  return WithArguments(out, shadows);
}

Function Adjoint(const Function& function, std::span<const int> active, Guards guards) {
  const Shadows shadows(function, active, 1);
  Builder out(*function.arguments[0]->graph);
  for (const Statement& statement : function.body) out.Add(statement);
  for (const Array shadow : shadows.temporaries) out.Fill(shadow, 0);
  Reverser reverser(function, shadows, guards, out);
  for (auto statement = function.body.rbegin(); statement != function.body.rend(); ++statement)
    statement->solve ? reverser.Reverse(*statement->solve) : reverser.Reverse(*statement);
  return WithArguments(out, shadows);
}

}  // namespace hooke
