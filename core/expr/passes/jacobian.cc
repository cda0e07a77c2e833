#include "core/expr/passes/jacobian.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "core/expr/ir/code.h"
#include "core/expr/passes/derivative.h"

namespace hooke {
namespace {

constexpr int64_t kMaxEntries = 100'000'000;

// The entries of the input that one value depends on.
using Columns = absl::InlinedVector<int32_t, 6>;

void Normalize(Columns& columns) {
  std::sort(columns.begin(), columns.end());
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
}

void CheckEntries(int64_t entries) {
  if (entries > kMaxEntries) {
    throw LimitExceeded(
        absl::StrCat("the model couples so many states that its Jacobian passes the limit of ",
                     kMaxEntries, " entries; use an explicit method"));
  }
}

// The arrays by which `result` has a derivative, and `result` itself.
absl::flat_hash_set<Array> SourcesOf(const Function& function, Array result) {
  absl::flat_hash_set<Array> sources = {result};
  for (auto statement = function.body.rbegin(); statement != function.body.rend(); ++statement) {
    if (statement->solve && sources.contains(statement->solve->solution))
      sources.insert({statement->solve->matrix.values, statement->solve->right});
    for (const Store& store : statement->stores) {
      if (!sources.contains(store.array)) continue;
      const Expr weight = 1;
      const auto varies = [](Array array) { return !array->is_constant; };
      for (const LoadDerivative& term : Gradient({&store.value, 1}, {&weight, 1}, varies))
        sources.insert(term.load->array);
    }
  }
  return sources;
}

// Runs a function on sets of columns in place of numbers.
class Dependencies {
 public:
  Dependencies(const Function& function, Array input, Array result)
      : function_(function),
        input_(input),
        result_(result),
        longest_row_(kMaxEntries / std::max<int64_t>({input->size, result->size, 1})) {
    for (const Statement& statement : function.body) {
      for (const Array array : ReadsOf(statement)) Compact(array);
      statement.solve ? Propagate(*statement.solve) : Propagate(statement);
    }
  }

  std::vector<Columns> Take(Array array) {
    Compact(array);
    std::vector<Columns> sets = std::move(sets_[array].entries);
    sets.resize(array->size);
    return sets;
  }

 private:
  struct Sets {
    std::vector<Columns> entries;
    bool normalized = false;
  };

  void Compact(Array array) {
    const auto found = sets_.find(array);
    if (found == sets_.end() || std::exchange(found->second.normalized, true)) return;
    for (Columns& columns : found->second.entries) {
      PollInterruption();
      Normalize(columns);
      CheckLength(columns, array);
    }
  }

  // Each column of a row needs a colour, and each colour a vector. So one long row shows that the
  // Jacobian passes its limit, long before all of its pattern is known.
  void CheckLength(const Columns& columns, Array array) {
    if (std::ssize(columns) <= longest_row_) return;
    if (sources_.empty()) sources_ = SourcesOf(function_, result_);
    if (sources_.contains(array)) CheckEntries(kMaxEntries + 1);
  }

  std::vector<Columns>& Writable(Array array) {
    Sets& sets = sets_[array];
    sets.entries.resize(array->size);
    sets.normalized = false;
    return sets.entries;
  }

  // `target` is an entry of `array`, or on its way to one.
  void Merge(Columns& target, const Columns& source, Array array) {
    // Repeats are dropped whenever the set would grow, so memory follows its true size.
    if (target.size() + source.size() > target.capacity()) {
      total_ -= std::ssize(target);
      Normalize(target);
      CheckLength(target, array);
      total_ += std::ssize(target);
      target.reserve(2 * target.size() + source.size());
    }
    target.insert(target.end(), source.begin(), source.end());
    CheckEntries((total_ += std::ssize(source)) / 2);
  }

  void Propagate(const Statement& statement) {
    // For each store that depends on the input: its address, then those of its loads.
    std::vector<Expr> addresses;
    std::vector<std::pair<Array, std::vector<Array>>> flows;
    const auto active = [&](Array array) { return array == input_ || sets_.contains(array); };
    for (const Store& store : statement.stores) {
      const Expr weight = 1;
      const auto gradient = Gradient({&store.value, 1}, {&weight, 1}, active);
      if (gradient.empty()) continue;
      addresses.push_back(store.address);
      flows.emplace_back(store.array, std::vector<Array>());
      for (const LoadDerivative& term : gradient) {
        addresses.push_back(term.load->args[0]);
        flows.back().second.push_back(term.load->array);
      }
    }
    if (flows.empty()) return;
    for (const auto& flow : flows) Writable(flow.first);
    ForEachPass(*input_->graph, statement.loops, addresses, [&](std::span<const double> values) {
      auto address = values.begin();
      for (const auto& [array, loads] : flows) {
        Columns& target = sets_.at(array).entries[static_cast<size_t>(*address++)];
        for (const Array source : loads) {
          const auto at = static_cast<int32_t>(*address++);
          source == input_ ? Merge(target, {at}, array)
                           : Merge(target, sets_.at(source).entries[at], array);
        }
      }
      return true;
    });
  }

  // Each unknown depends on all that its connected block of the matrix does.
  void Propagate(const Solve& solve) {
    const auto values = sets_.find(solve.matrix.values);
    const auto right = sets_.find(solve.right);
    if (values == sets_.end() && right == sets_.end()) return;
    const Pattern& pattern = *solve.matrix.pattern;
    const std::vector<int32_t> block = ConnectedBlocks(pattern);
    std::vector<Columns> sums(solve.right->size);
    const auto sum_of = [&](int64_t i) -> Columns& {
      return sums[block[i / solve.width] * solve.width + i % solve.width];
    };
    for (int64_t i = 0; i < solve.right->size; ++i) {
      PollInterruption();
      if (right != sets_.end()) Merge(sum_of(i), right->second.entries[i], solve.solution);
      if (values == sets_.end()) continue;
      const int64_t row = i / solve.width;
      for (int32_t e = pattern.row_start[row]; e < pattern.row_start[row + 1]; ++e) {
        Merge(sum_of(i), values->second.entries[e], solve.solution);
      }
    }
    for (Columns& sum : sums) Normalize(sum);
    std::vector<Columns>& solution = Writable(solve.solution);
    for (int64_t i = 0; i < solve.right->size; ++i) Merge(solution[i], sum_of(i), solve.solution);
  }

  const Function& function_;
  const Array input_;
  const Array result_;
  const int64_t longest_row_;
  absl::flat_hash_set<Array> sources_;  // Empty until a row is too long.
  absl::flat_hash_map<Array, Sets> sets_;
  int64_t total_ = 0;
};

Pattern PatternOf(const Function& function, Array input, Array result, bool diagonal) {
  Pattern pattern{.width = static_cast<int32_t>(input->size)};
  for (Columns& row : Dependencies(function, input, result).Take(result)) {
    PollInterruption();
    if (diagonal) {
      row.push_back(pattern.height());
      Normalize(row);
    }
    pattern.column.insert(pattern.column.end(), row.begin(), row.end());
    pattern.EndRow();
  }
  return pattern;
}

// A colour for each column, such that no row holds two of one colour.
std::vector<int32_t> Colours(const Pattern& pattern) {
  std::vector<int32_t> colour(pattern.width, -1);
  for (int32_t r = 0; r < pattern.height(); ++r) {
    // With a long row, colouring would take more time than it saves.
    if (const int32_t length = pattern.row_start[r + 1] - pattern.row_start[r];
        length > 64 && length > pattern.width / 4) {
      std::iota(colour.begin(), colour.end(), 0);
      return colour;
    }
  }
  const Pattern by_column = Transposed(pattern);
  std::vector<int32_t> taken_for(pattern.width + 1, -1);
  for (int32_t c = 0; c < pattern.width; ++c) {
    PollInterruption();
    for (const int32_t r : by_column.Row(c)) {
      for (const int32_t other : pattern.Row(r)) {
        if (colour[other] >= 0) taken_for[colour[other]] = c;
      }
    }
    colour[c] = 0;
    while (taken_for[colour[c]] == c) ++colour[c];
  }
  return colour;
}

}  // namespace

Jacobian JacobianOf(const Function& function, int input, int result, bool diagonal) {
  const Array in = function.arguments[input];
  const Array values = function.arguments[result];
  Graph& graph = *in->graph;
  const auto pattern = std::make_shared<const Pattern>(PatternOf(function, in, values, diagonal));
  const std::vector<int32_t> colour = Colours(*pattern);
  const int64_t count = colour.empty() ? 1 : 1 + *std::max_element(colour.begin(), colour.end());
  CheckEntries(count * std::max(in->size, values->size));

  Builder out(graph);
  std::vector<View> arguments = out.Arguments(function.arguments);
  const Array seeds = out.Temporary(in->size * count);
  const Expr i = graph.Index(0);
  const Expr d = graph.Index(1);
  out.Add({.loops = {{0, 0, in->size - 1}, {1, 0, count - 1}},
           .stores = {{seeds, i * count + d, Equal(Load(IndexTable(graph, colour), i), d)}}});
  const Array compressed = out.Temporary(values->size * count);
  arguments.insert(arguments.end(), {seeds, compressed});
  out.Call(Tangent(function, std::array{input, result}, count), arguments);

  std::vector<int32_t> where = pattern->Rows();
  for (size_t e = 0; e < where.size(); ++e) {
    where[e] = where[e] * static_cast<int32_t>(count) + colour[pattern->column[e]];
  }
  const Array table = IndexTable(graph, where);
  out.Assign(out.Argument(pattern->entries()),
             [&](Expr e) { return Load(compressed, Load(table, e)); });
  return {pattern, out.Finish()};
}

Array ShiftedValues(Builder& out, const Pattern& pattern, Array values, Expr shift, Expr scale) {
  const Array shifted =
      out.Map(values->size, [&](Expr e) { return -(scale * FiniteOrZero(Load(values, e))); });
  std::vector<int32_t> diagonal(pattern.height());
  for (int32_t r = 0; r < pattern.height(); ++r) diagonal[r] = pattern.Find(r, r);
  const Expr where = Load(IndexTable(out.graph(), diagonal), out.graph().Index(0));
  out.Add({.loops = {{0, 0, pattern.height() - 1}}, .stores = {{shifted, where, shift, true}}});
  return shifted;
}

}  // namespace hooke
