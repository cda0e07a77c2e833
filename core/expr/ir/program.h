// Functions over arrays: loops of stores whose values are expressions, and linear solves.
//
// This is the form in which models and methods are written, differentiated and compiled. An entry
// of an array is final before anything reads it, which is what lets a function be differentiated
// in reverse.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/expr/ir/algebra.h"
#include "core/expr/ir/pattern.h"
#include "core/expr/ir/traverse.h"

namespace hooke {

// Counts from `first` to `last`, both included. The bounds may read outer counters.
struct Loop {
  int level = 0;
  Expr first;
  Expr last;
};

struct Store {
  Array array = nullptr;
  Expr address;
  Expr value;
  bool add = false;  // Adds to the entry in place of replacing it.
};

// A square sparse matrix. Its values do not change between solves with it.
struct Matrix {
  std::shared_ptr<const Pattern> pattern;
  Array values = nullptr;
  // False allows elimination down the diagonal, for a caller that can make the diagonal dominate.
  bool needs_pivoting = true;
  // Whether unrolled solves divide the upper factor by its diagonal, and so wait less on each row.
  bool unit_upper = false;
};

// solution = matrix^-1 right, for `width` interleaved right sides: entry i of side k is at
// i*width + k. A singular matrix gives values that are not finite. All arrays are temporaries.
struct Solve {
  Matrix matrix;
  Array right = nullptr;
  Array solution = nullptr;
  int64_t width = 1;
  bool transpose = false;
};

// A solve, or a nest of loops (outermost first) around stores. In each pass, every value is
// computed before any is stored.
struct Statement {
  std::vector<Loop> loops;
  std::vector<Store> stores;
  std::optional<Solve> solve;
  // Whether a pass may read what an earlier one stored. Such a statement has no derivative.
  bool carried = false;
};

// Arrays that are neither arguments nor constant are temporaries. Arguments never overlap.
struct Function {
  std::vector<Array> arguments;
  std::vector<Statement> body;
};

// Every expression of a statement: bounds, addresses and values.
std::vector<Expr> RootsOf(const Statement& statement);
// Whether `test` holds for some node of the function's expressions.
bool AnyNodeIn(const Function& function, const std::function<bool(const Node*)>& test);
// The arrays that a statement reads, and those that it writes, each once.
std::vector<Array> ReadsOf(const Statement& statement);
std::vector<Array> WritesOf(const Statement& statement);
// The first loop level that a statement leaves free.
int FreeLevel(const Statement& statement);
// A statement with `rewrite` applied to each of its expressions.
Statement Rewritten(Statement statement, Rewriter& rewrite);

// Drops the work that no argument depends on.
Function Pruned(Function function);

// Evenly spaced entries of an array, read and written as a vector.
struct View {
  View() = default;
  View(Array whole) : array(whole), size(whole->size) {}  // NOLINT(google-explicit-constructor)

  Expr Address(Expr i) const { return i * stride + offset; }
  Expr operator[](Expr i) const { return Load(array, Address(i)); }
  // `count` entries, from `first` on, `step` apart.
  View Part(int64_t first, int64_t count, int64_t step = 1) const;

  Array array = nullptr;
  int64_t size = 0;
  int64_t offset = 0;
  int64_t stride = 1;
};

// An entry of a vector, given its position.
using Entry = std::function<Expr(Expr)>;

// Writes a function, a vector at a time.
class Builder {
 public:
  explicit Builder(Graph& graph) : graph_(graph) {}

  Graph& graph() const { return graph_; }
  // The function's next argument.
  Array Argument(int64_t size) { return Argument(Temporary(size)); }
  Array Argument(Array array) { return function_.arguments.emplace_back(array); }
  // Its next arguments are these arrays.
  std::vector<View> Arguments(std::span<const Array> arrays);
  Array Temporary(int64_t size) { return graph_.NewArray(size); }

  void Add(Statement statement) { function_.body.push_back(std::move(statement)); }
  // target[i] = entry(i).
  void Assign(const View& target, const Entry& entry);
  void Copy(const View& target, const View& source);
  void Fill(const View& target, Expr value);
  // A new vector of entry(i).
  Array Map(int64_t size, const Entry& entry);
  // A new vector of these values.
  Array Vector(std::span<const Expr> values);
  // The sum of entry(i) over i < count, in order.
  Expr Sum(int64_t count, const Entry& entry);
  // matrix^-1 right, or its transpose's.
  Array Solved(const Matrix& matrix, Array right, bool transpose = false);

  // Inlines `callee`, with a view for each of its arguments. An empty View discards a result.
  void Call(const Function& callee, std::span<const View> arguments);
  void Call(const Function& callee, std::initializer_list<View> arguments) {
    Call(callee, std::span(arguments.begin(), arguments.end()));
  }

  Function Finish() { return Pruned(std::move(function_)); }

 private:
  Graph& graph_;
  Function function_;
};

// A constant array of these whole numbers.
Array IndexTable(Graph& graph, std::span<const int32_t> indices);

}  // namespace hooke
