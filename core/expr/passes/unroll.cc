#include "core/expr/passes/unroll.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/expr/passes/elimination.h"
#include "core/expr/passes/interval.h"

namespace hooke {
namespace {

// Folding constants and sharing nodes shrink a function by up to about this much, so there is no
// use in trying one that starts out larger.
constexpr double kLargestShrinkage = 25;

double WorkOf(const Function& function) {
  double work = 0;
  for (const Statement& statement : function.body) {
    work += statement.solve ? static_cast<double>(statement.solve->matrix.pattern->entries() *
                                                  statement.solve->width)
                            : PassesOf(statement.loops) *
                                  static_cast<double>(1 + PostOrder(RootsOf(statement)).size());
  }
  return work;
}

// Runs a function on expressions in place of numbers.
class Unroller {
 public:
  explicit Unroller(const Function& function)
      : arguments_(function.arguments.begin(), function.arguments.end()) {}

  bool Run(const Statement& statement) {
    statement.solve ? RunSolve(*statement.solve) : RunLoops(statement, 0);
    return possible_;
  }

  Statement Result() const {
    Statement result;
    for (const auto& [array, address] : results_) {
      const Expr value = entries_.at({array, address});
      if (!value.Same(Load(array, address))) result.stores.push_back({array, address, value});
    }
    result.stores.insert(result.stores.end(), scattered_.begin(), scattered_.end());
    return result;
  }

 private:
  using Cell = std::pair<Array, int64_t>;

  Expr Read(Array array, Expr address) {
    possible_ &= !scattered_to_.contains(array);
    if (!address.is_constant()) {
      possible_ &= array->is_constant || (arguments_.contains(array) && !written_.contains(array));
      return Load(array, address);
    }
    const auto found = entries_.find(Cell(array, static_cast<int64_t>(address.value())));
    if (found != entries_.end()) return found->second;
    return array->is_constant || arguments_.contains(array) ? Load(array, address) : Expr(0);
  }

  void Write(Array array, Expr address, Expr value) {
    possible_ &= address.is_constant() && !scattered_to_.contains(array);
    const Cell cell(array, static_cast<int64_t>(address.value()));
    written_.insert(array);
    if (entries_.insert_or_assign(cell, value).second && arguments_.contains(array)) {
      results_.push_back(cell);
    }
  }

  void RunLoops(const Statement& statement, size_t depth) {
    Rewriter evaluate([&](const Node& node, const Rewriter::Args& args) {
      if (node.op == Op::kIndex) return Expr(counters_[node.payload]);
      if (node.op == Op::kSearch) possible_ &= node.array->is_constant;
      return node.op == Op::kLoad ? Read(node.array, args[0]) : Remake(node, args);
    });
    if (depth < statement.loops.size()) {
      const Loop& loop = statement.loops[depth];
      const auto last = static_cast<int64_t>(evaluate(loop.last).value());
      for (auto i = static_cast<int64_t>(evaluate(loop.first).value()); i <= last && possible_;
           ++i) {
        counters_[loop.level] = i;
        RunLoops(statement, depth + 1);
      }
      return;
    }
    for (const Store& store : Rewritten({.stores = statement.stores}, evaluate).stores) {
      if (store.add && arguments_.contains(store.array) &&
          (!store.address.is_constant() || scattered_to_.contains(store.array))) {
        scattered_to_.insert(store.array);
        scattered_.push_back(store);
        continue;
      }
      Write(store.array, store.address,
            store.add ? Read(store.array, store.address) + store.value : store.value);
    }
  }

  void RunSolve(const Solve& solve) {
    const Pattern& pattern = *solve.matrix.pattern;
    auto& elimination = eliminations_[{solve.matrix.values, solve.transpose}];
    if (!elimination) {
      std::vector<Expr> values(pattern.entries());
      for (int32_t e = 0; e < pattern.entries(); ++e) values[e] = Read(solve.matrix.values, e);
      elimination = Elimination::Of(pattern, values, solve.matrix.needs_pivoting, solve.transpose);
    }
    possible_ &= elimination.has_value();
    for (int64_t k = 0; k < solve.width && possible_; ++k) {
      std::vector<Expr> x(pattern.height());
      for (int64_t i = 0; i < pattern.height(); ++i) x[i] = Read(solve.right, i * solve.width + k);
      elimination->Solve(x, solve.matrix.unit_upper);
      for (int64_t i = 0; i < pattern.height(); ++i)
        Write(solve.solution, i * solve.width + k, x[i]);
    }
  }

  const absl::flat_hash_set<Array> arguments_;
  absl::flat_hash_set<Array> written_;
  absl::flat_hash_map<Cell, Expr> entries_;
  std::vector<Cell> results_;  // The entries of arguments that were written, in order.
  absl::flat_hash_map<std::pair<Array, bool>, std::optional<Elimination>> eliminations_;
  // Additions to arguments from the first on whose address only the run knows. They come last.
  std::vector<Store> scattered_;
  absl::flat_hash_set<Array> scattered_to_;
  std::array<int64_t, kMaxLevels> counters_ = {};
  bool possible_ = true;
};

}  // namespace

std::optional<Function> Unrolled(const Function& function, int64_t max_operations) {
  if (!(WorkOf(function) <= kLargestShrinkage * static_cast<double>(max_operations)))
    return std::nullopt;
  Unroller unroller(function);
  for (const Statement& statement : function.body) {
    if (!unroller.Run(statement)) return std::nullopt;
  }
  Statement result = unroller.Result();
  const std::vector<const Node*> nodes = PostOrder(RootsOf(result));
  // Signs are free: they fold into the instructions that use them.
  const auto operations = std::count_if(nodes.begin(), nodes.end(),
                                        [](const Node* node) { return node->op != Op::kNeg; });
  if (operations + std::ssize(result.stores) > max_operations) return std::nullopt;
  return Pruned({function.arguments, {std::move(result)}});
}

}  // namespace hooke
