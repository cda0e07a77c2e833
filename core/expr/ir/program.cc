#include "core/expr/ir/program.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"

namespace hooke {
namespace {

class ArrayList {
 public:
  void Add(Array array) {
    if (array != nullptr && seen_.insert(array).second) list_.push_back(array);
  }
  std::vector<Array> Take() { return std::move(list_); }

 private:
  absl::flat_hash_set<Array> seen_;
  std::vector<Array> list_;
};

// A loop over the positions of a vector, or none if there is only one.
Statement Over(Graph& graph, int64_t count, const std::function<Store(Expr)>& store) {
  if (count == 1) return {.stores = {store(0)}};
  return {.loops = {{.level = 0, .first = 0, .last = count - 1}},
          .stores = {store(graph.Index(0))}};
}

}  // namespace

std::vector<Expr> RootsOf(const Statement& statement) {
  std::vector<Expr> roots;
  for (const Loop& loop : statement.loops) roots.insert(roots.end(), {loop.first, loop.last});
  for (const Store& store : statement.stores)
    roots.insert(roots.end(), {store.address, store.value});
  return roots;
}

bool AnyNodeIn(const Function& function, const std::function<bool(const Node*)>& test) {
  return std::ranges::any_of(function.body, [&](const Statement& statement) {
    return std::ranges::any_of(PostOrder(RootsOf(statement)), test);
  });
}

std::vector<Array> ReadsOf(const Statement& statement) {
  if (statement.solve) return {statement.solve->matrix.values, statement.solve->right};
  ArrayList reads;
  for (const Node* node : PostOrder(RootsOf(statement))) reads.Add(node->array);
  return reads.Take();
}

std::vector<Array> WritesOf(const Statement& statement) {
  if (statement.solve) return {statement.solve->solution};
  ArrayList writes;
  for (const Store& store : statement.stores) writes.Add(store.array);
  return writes.Take();
}

int FreeLevel(const Statement& statement) {
  int level = 0;
  for (const Loop& loop : statement.loops) level = std::max(level, loop.level + 1);
  return level;
}

Statement Rewritten(Statement statement, Rewriter& rewrite) {
  for (Loop& loop : statement.loops) {
    loop.first = rewrite(loop.first);
    loop.last = rewrite(loop.last);
  }
  for (Store& store : statement.stores) {
    store.address = rewrite(store.address);
    store.value = rewrite(store.value);
  }
  return statement;
}

Function Pruned(Function function) {
  absl::flat_hash_set<Array> needed(function.arguments.begin(), function.arguments.end());
  std::vector<Statement> kept;
  for (auto statement = function.body.rbegin(); statement != function.body.rend(); ++statement) {
    std::erase_if(statement->stores, [&](const Store& store) {
      return !needed.contains(store.array) || (store.add && store.value.Is(0.0));
    });
    const bool live =
        statement->solve ? needed.contains(statement->solve->solution) : !statement->stores.empty();
    if (!live) continue;
    for (const Array array : ReadsOf(*statement)) needed.insert(array);
    kept.push_back(std::move(*statement));
  }
  function.body.assign(std::make_move_iterator(kept.rbegin()),
                       std::make_move_iterator(kept.rend()));
  return function;
}

View View::Part(int64_t first, int64_t count, int64_t step) const {
  View part = *this;
  part.size = count;
  part.offset = offset + first * stride;
  part.stride = stride * step;
  return part;
}

std::vector<View> Builder::Arguments(std::span<const Array> arrays) {
  function_.arguments.insert(function_.arguments.end(), arrays.begin(), arrays.end());
  return {arrays.begin(), arrays.end()};
}

void Builder::Assign(const View& target, const Entry& entry) {
  if (target.size == 0) return;
  Add(Over(graph_, target.size, [&](Expr i) {
    return Store{.array = target.array, .address = target.Address(i), .value = entry(i)};
  }));
}

void Builder::Copy(const View& target, const View& source) {
  Assign(target, [&](Expr i) { return source[i]; });
}

void Builder::Fill(const View& target, Expr value) {
  Assign(target, [&](Expr /*i*/) { return value; });
}

Array Builder::Map(int64_t size, const Entry& entry) {
  const Array result = Temporary(size);
  Assign(result, entry);
  return result;
}

Array Builder::Vector(std::span<const Expr> values) {
  const Array result = Temporary(std::ssize(values));
  Statement statement;
  for (const Expr value : values) {
    statement.stores.push_back(
        {.array = result, .address = std::ssize(statement.stores), .value = value});
  }
  Add(std::move(statement));
  return result;
}

Expr Builder::Sum(int64_t count, const Entry& entry) {
  if (count == 0) return 0;
  const Array total = Temporary(1);
  Fill(total, 0);
  Add(Over(graph_, count, [&](Expr i) {
    return Store{.array = total, .address = 0, .value = entry(i), .add = true};
  }));
  return Load(total, 0);
}

Array Builder::Solved(const Matrix& matrix, Array right, bool transpose) {
  const Array solution = Temporary(right->size);
  if (matrix.pattern->entries() == right->size &&
      matrix.pattern->column == matrix.pattern->Rows()) {
    Assign(solution, [&](Expr i) { return Load(right, i) / Load(matrix.values, i); });
  } else {
    Add({.solve = Solve{
             .matrix = matrix, .right = right, .solution = solution, .transpose = transpose}});
  }
  return solution;
}

void Builder::Call(const Function& callee, std::span<const View> arguments) {
  absl::flat_hash_map<Array, View> views;
  for (size_t k = 0; k < arguments.size(); ++k) {
    if (arguments[k].array != nullptr) views.emplace(callee.arguments[k], arguments[k]);
  }
  const auto view_of = [&](Array array) -> View {
    if (array->is_constant) return array;
    const auto [entry, added] = views.try_emplace(array);
    if (added) entry->second = Temporary(array->size);
    return entry->second;
  };
  Rewriter rewrite([&](const Node& node, const Rewriter::Args& args) {
    if (node.op == Op::kLoad) return view_of(node.array)[args[0]];
    if (node.op == Op::kSearch) return CountUpTo(view_of(node.array).array, args[0]);
    return Remake(node, args);
  });
  for (const Statement& original : callee.body) {
    Statement statement = Rewritten(original, rewrite);
    for (Store& store : statement.stores) {
      const View view = view_of(store.array);
      store.array = view.array;
      store.address = view.Address(store.address);
    }
    if (statement.solve) {
      for (Array* array :
           {&statement.solve->matrix.values, &statement.solve->right, &statement.solve->solution}) {
        *array = view_of(*array).array;
      }
    }
    Add(std::move(statement));
  }
}

Array IndexTable(Graph& graph, std::span<const int32_t> indices) {
  return graph.NewConstant({indices.begin(), indices.end()});
}

}  // namespace hooke
