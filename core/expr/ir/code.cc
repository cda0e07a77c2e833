#include "core/expr/ir/code.h"

#include <algorithm>
#include <bit>

#include "absl/container/flat_hash_set.h"
#include "core/expr/ir/quotients.h"

namespace hooke {
namespace {

// Moves each array's least constant offset out of the addresses and into its binding.
Statement Rebased(const Statement& statement, absl::flat_hash_map<Array, double>& bases) {
  const auto note = [&](Array array, double offset) {
    double& base = bases.try_emplace(array, offset).first->second;
    base = std::min(base, offset);
  };
  absl::flat_hash_set<Array> searched;
  for (const Node* node : PostOrder(RootsOf(statement))) {
    if (node->op == Op::kLoad) note(node->array, SplitOffset(node->args[0]).offset);
    if (node->op == Op::kSearch) searched.insert(node->array);
  }
  for (const Store& store : statement.stores) note(store.array, SplitOffset(store.address).offset);
  for (const Array array : searched) bases[array] = 0;
  Rewriter rewrite([&](const Node& node, Rewriter::Args args) {
    if (node.op == Op::kSwitch || node.op == Op::kDerivativeFrom) return args[0];
    if ((node.op == Op::kBernoulli || node.op == Op::kSinc) && args[1].Is(0.0))
      return QuotientWrittenOut(node.op, args[0]);
    if (node.op == Op::kLoad) args[0] -= bases[node.array];
    return Copied(node, args);
  });
  Statement rebased = Rewritten(statement, rewrite);
  for (Store& store : rebased.stores) store.address -= bases[store.array];
  return rebased;
}

class Lowerer {
 public:
  explicit Lowerer(const Statement& original) : statement_(Rebased(original, bases_)) {}

  Lowered Run() {
    const std::vector<Expr> roots = RootsOf(statement_);
    const std::vector<const Node*> order = PostOrder(roots);
    AddConstant(0);
    for (const Expr root : roots) AddConstant(root);
    for (const Node* node : order) {
      PollInterruption();
      for (const Expr arg : node->args) AddConstant(arg);
      if (node->op == Op::kSearch) AddConstant(node->array->size);
    }
    code_.levels.resize(statement_.loops.size());
    const std::vector<std::vector<const Node*>> by_depth = ByDepth(order);
    for (size_t depth = 0; depth < by_depth.size(); ++depth) {
      for (const Node* node : by_depth[depth]) Emit(*node, depth);
      if (depth == code_.levels.size()) break;
      const Loop& loop = statement_.loops[depth];
      code_.levels[depth] = {Register(loop.first), Register(loop.last),
                             static_cast<int32_t>(code_.instructions.size())};
    }
    for (const Store& store : statement_.stores) {
      code_.writes.push_back(
          {Slot(store.array), Register(store.address), Register(store.value), store.add});
    }
    code_.slots = static_cast<int32_t>(bindings_.size());
    return {std::move(code_), std::move(bindings_)};
  }

 private:
  // Each node is computed inside as few loops as it can be.
  std::vector<std::vector<const Node*>> ByDepth(const std::vector<const Node*>& order) const {
    const std::vector<Array> written = WritesOf(statement_);
    std::vector<std::vector<const Node*>> by_depth(statement_.loops.size() + 1);
    absl::flat_hash_set<const Node*> changing;
    for (const Node* node : order) {
      size_t depth = statement_.loops.size();
      if (statement_.carried &&
          (std::find(written.begin(), written.end(), node->array) != written.end() ||
           std::any_of(node->args.begin(), node->args.end(),
                       [&](Expr arg) { return changing.contains(arg.node()); }))) {
        changing.insert(node);
      } else {
        while (depth > 0 && (node->levels >> statement_.loops[depth - 1].level & 1) == 0) --depth;
      }
      by_depth[depth].push_back(node);
    }
    return by_depth;
  }

  void Emit(const Node& node, size_t depth) {
    PollInterruption();
    if (node.op == Op::kIndex) {
      if (depth == 0) throw std::logic_error("a statement reads a counter outside its loop");
      registers_[&node] = code_.CounterRegister(depth - 1);
      return;
    }
    const Expr second = node.op == Op::kSearch ? Expr(node.array->size) : node.args[1];
    registers_[&node] = code_.ResultRegister(code_.instructions.size());
    code_.instructions.push_back(
        {.op = node.op,
         .integral = node.integral,
         .slot = node.array == nullptr ? 0 : Slot(node.array),
         .args = {Register(node.args[0]), Register(second), Register(node.args[2])}});
  }

  void AddConstant(Expr e) {
    if (e.is_constant() &&
        constants_.try_emplace(std::bit_cast<uint64_t>(e.value()), code_.constants.size()).second) {
      code_.constants.push_back(e.value());
    }
  }

  int32_t Register(Expr e) const {
    return e.is_constant() ? constants_.at(std::bit_cast<uint64_t>(e.value()))
                           : registers_.at(e.node());
  }

  int32_t Slot(Array array) {
    const auto [entry, added] = slots_.try_emplace(array, bindings_.size());
    if (added) bindings_.push_back({array, static_cast<int64_t>(bases_.at(array))});
    return entry->second;
  }

  absl::flat_hash_map<Array, double> bases_;
  const Statement statement_;
  absl::flat_hash_map<uint64_t, int32_t> constants_;
  absl::flat_hash_map<const Node*, int32_t> registers_;
  absl::flat_hash_map<Array, int32_t> slots_;
  Code code_;
  std::vector<Binding> bindings_;
};

// The arrays of code that has one lane.
struct PlainSlots {
  double& At(int32_t slot, double address) const {
    return slots[slot][static_cast<int64_t>(address)];
  }
  double Search(int32_t slot, int64_t count, double x) const {
    return SearchSorted(slots[slot], count, x);
  }

  double* const* slots;
};

// The arrays as one of several lanes sees them.
struct LaneSlots {
  double& At(int32_t slot, double address) const {
    const auto entry = static_cast<int64_t>(address);
    return slots[slot][code.wide[slot] ? entry * code.lanes + lane : entry];
  }
  double Search(int32_t slot, int64_t count, double x) const {
    return SearchStrided(&At(slot, 0), count, code.wide[slot] ? code.lanes : 1, x);
  }

  const Code& code;
  double* const* slots;
  int32_t lane;
};

// Runs the instructions from `depth` inward, and `finish` at the end of each pass. Stops when
// `finish` returns false.
template <typename Slots, typename Finish>
bool RunLevel(const Code& code, size_t depth, Slots slots, double* r, const Finish& finish) {
  const auto [begin, end] = code.InstructionsAt(depth);
  double* result = r + code.ResultRegister(begin);
  for (int32_t k = begin; k < end; ++k) {
    const Code::Instruction& in = code.instructions[k];
    const double a = r[in.args[0]];
    const double b = r[in.args[1]];
    if (in.op == Op::kLoad) {
      *result++ = slots.At(in.slot, a);
    } else if (in.op == Op::kSearch) {
      *result++ = slots.Search(in.slot, static_cast<int64_t>(b), a);
    } else {
      *result++ = Apply(in.op, a, b, r[in.args[2]]);
    }
  }
  if (depth == code.levels.size()) return finish();
  const auto last = static_cast<int64_t>(r[code.levels[depth].last]);
  for (auto i = static_cast<int64_t>(r[code.levels[depth].first]); i <= last; ++i) {
    PollInterruption();
    r[code.CounterRegister(depth)] = static_cast<double>(i);
    if (!RunLevel(code, depth + 1, slots, r, finish)) return false;
  }
  return true;
}

}  // namespace

std::pair<int32_t, int32_t> Code::InstructionsAt(size_t depth) const {
  return {depth == 0 ? 0 : levels[depth - 1].begin,
          depth == levels.size() ? static_cast<int32_t>(instructions.size()) : levels[depth].begin};
}

std::vector<double> Code::NewRegisters() const {
  std::vector<double> registers = constants;
  registers.resize(static_cast<size_t>(ResultRegister(instructions.size())) * lanes);
  return registers;
}

std::string Code::Key() const {
  std::string key;
  const auto put = [&](auto... values) {
    (key.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
  };
  put(constants.size(), levels.size(), instructions.size(), lanes, wide.size());
  for (const bool is_wide : wide) put(is_wide);
  for (const double constant : constants) put(constant);
  for (const Level& level : levels) put(level.first, level.last, level.begin, level.chunk);
  for (const Instruction& in : instructions) put(in.op, in.integral, in.slot, in.args);
  for (const Write& write : writes) put(write.slot, write.address, write.value, write.add);
  return key;
}

Lowered Lower(const Statement& statement) { return Lowerer(statement).Run(); }

void Interpret(const Code& code, double* const* slots, double* registers) {
  const auto run = [&](auto arrays) {
    RunLevel(code, 0, arrays, registers, [&] {
      for (const Code::Write& write : code.writes) {
        double& entry = arrays.At(write.slot, registers[write.address]);
        entry = write.add ? entry + registers[write.value] : registers[write.value];
      }
      return true;
    });
  };
  if (code.lanes == 1) return run(PlainSlots{slots});
  for (int32_t lane = 0; lane < code.lanes; ++lane) run(LaneSlots{code, slots, lane});
}

double SearchStrided(const double* entries, int64_t count, int64_t stride, double x) {
  int64_t first = 0;
  while (count > 0) {
    const int64_t half = count / 2;
    const bool below = x < entries[(first + half) * stride];
    first += below ? 0 : half + 1;
    count = below ? half : count - half - 1;
  }
  return static_cast<double>(first);
}

void ForEachPass(Graph& graph, std::span<const Loop> loops, std::span<const Expr> values,
                 const std::function<bool(std::span<const double>)>& visit) {
  Statement statement{.loops = {loops.begin(), loops.end()}};
  const Array unused = graph.NewArray(1);
  for (const Expr value : values) statement.stores.push_back({unused, 0, value});
  const Lowered lowered = Lower(statement);
  std::vector<double*> slots;
  for (const auto& [array, offset] : lowered.bindings) {
    if (array != unused && !array->is_constant) throw std::logic_error("an index reads a variable");
    slots.push_back(array == unused ? nullptr : const_cast<double*>(array->values.data()) + offset);
  }
  std::vector<double> registers = lowered.code.NewRegisters();
  std::vector<double> row(values.size());
  RunLevel(lowered.code, 0, PlainSlots{slots.data()}, registers.data(), [&] {
    for (size_t k = 0; k < row.size(); ++k) row[k] = registers[lowered.code.writes[k].value];
    return visit(row);
  });
}

}  // namespace hooke
