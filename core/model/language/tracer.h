// What the parts of a scene share while they are traced into one graph.
//
// Everything in this folder reports bad input by throwing BadInput.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/expr/parser/syntax.h"
#include "core/model/limits.h"
#include "core/system/definition.h"

namespace hooke {

// The source of the highest derivatives that equations give only implicitly.
inline constexpr Sources kFromUnknown = 8;

// The text of one field of the scene.
struct Source {
  Place At(const Syntax& part) const { return {field, part.begin}; }
  std::string TextOf(const Syntax& part) const {
    return std::string(text.substr(part.begin, part.end - part.begin));
  }
  [[noreturn]] void Fail(const Syntax& part, const std::string& message) const {
    throw BadInput(At(part), message);
  }

  std::string field;
  std::string_view text;
};

struct Parsed {
  Source source;
  Syntax syntax;
};

class Tracer;

// Keys for the random draws that an event makes anew at each firing.
class Draws {
 public:
  explicit Draws(int event) : event_(event) {}

  // Those of one more place in the event's `set`.
  std::vector<Expr> NextKeys(Tracer& tracer);
  // The parameter that counts the event's firings. Nothing if the event draws nothing.
  std::optional<int64_t> counter() const { return counter_; }

 private:
  int event_;
  int places_ = 0;
  std::optional<int64_t> counter_;
};

// Where an expression stands.
struct Scope {
  const Source* source = nullptr;
  std::vector<Loop> loops;
  std::vector<std::pair<std::string, Expr>>
      locals;                // Indices and arguments; the last hides others.
  std::vector<Expr> guards;  // It is only used where all of these hold.
  Draws* draws = nullptr;    // In an event's `set`.
};

// Numbers of one array or scalar that can be given values.
struct ArraySlice {
  std::vector<Range> ranges;
  Cell first;
  std::optional<int64_t> set_flags;
  int64_t stride = 1;
  bool cleared = false;  // Whether its states become 0 where the value is not, and otherwise stay.
};

struct ParameterBlock;

// The meaning of a name.
class Symbol {
 public:
  virtual ~Symbol() = default;

  // Such as "a parameter".
  virtual std::string Kind() const = 0;
  // Whether it is used as `name(...)`.
  virtual bool IsCalled() const { return false; }
  virtual Expr Read(const Syntax& use, const Scope& scope) = 0;
  // What the name, with the field and primes of `use`, lets one set. Empty if nothing.
  virtual std::vector<ArraySlice> ArraySlices(const Syntax& /*use*/, const Source& /*source*/) {
    return {};
  }
  // The numbers that the name means under `vary`. Null if none.
  virtual ParameterBlock* Tunable() { return nullptr; }
  // Whether `vary` must take all of those numbers, as it must a network's weights.
  virtual bool IsVariedWhole() const { return false; }
};

// A run of the parameters array.
struct ParameterBlock {
  int64_t offset = 0;
  int64_t count = 0;
  Group group;  // Without a name for one that the scene does not name.
  bool is_column = false;
  bool changes = false;  // Whether events change it.
  std::vector<ParameterBlock*> inputs;
};

class SceneData;

class Tracer {
 public:
  Tracer(const Limits& scene_limits, int64_t scene_seed, const SceneData& scene_data);

  Graph& graph() const { return *definition.graph; }

  // The result lives as long as the tracer, and `text` must too.
  const Parsed& Parse(std::string field, std::string_view text);

  // Fails if the name is reserved or taken.
  void Declare(const std::string& name, const std::shared_ptr<Symbol>& symbol, const Place& place);
  Symbol* Find(const std::string& name) const;
  std::vector<std::string> Names(bool called) const;

  // Marks a definition as being worked out while it lives, and fails if it is already.
  class Working {
   public:
    Working(Tracer& tracer, const void* definition, const std::string& name, const Place& place);
    ~Working() { tracer_.working_.pop_back(); }

   private:
    Tracer& tracer_;
  };

  // Says that `statements` fill `array`. Every function that reads it gets them.
  void Define(Array array, std::vector<Statement> statements);
  // A function of the system whose result `roots` fill. An `input` is one more argument, which is
  // then not filled by its definition.
  Function Assemble(Array result, const std::vector<Statement>& roots, Array input = nullptr) const;
  Function FunctionOf(std::span<const Expr> values) const;
  // One expression of a position that gives each of `values`.
  Entry Column(const std::vector<Expr>& values);

  // A sum over the state, which the statements that `add` gives add to the first entry of an array.
  Expr Total(const std::function<std::vector<Statement>(Array)>& add);

  // Results at the start: with the parameters so far, and the state once that is known.
  std::vector<double> Run(const Function& function, int result = kResult);
  std::vector<double> Values(std::span<const Expr> values);

  ParameterBlock& AddParameters(int64_t count, const Place& place);
  // The blocks that these statements read, with the definitions that they need.
  std::vector<ParameterBlock*> ParametersIn(const std::vector<Statement>& statements);
  ParameterBlock& BlockOf(const Node& load, std::span<const Loop> loops);
  // Stores that compute dependent parameters: whenever one of their inputs changes, or only at the
  // start. They are also run now.
  void AddToDependent(const std::vector<Statement>& statements);
  void AddToSetUp(const std::vector<Statement>& statements);

  // Fails if `count` things are more than the limit on states and lists.
  void CheckCount(double count, const std::string& things, const Place& place) const;
  int Label(std::string text);

  const Limits limits;
  const int64_t seed;
  const SceneData& data;
  Definition definition;
  ArrayInfo* const clock;
  ArrayInfo* const state;
  ArrayInfo* const parameters;
  ArrayInfo* const modes;
  std::deque<ParameterBlock> blocks;
  std::vector<Group> state_groups;
  std::vector<Group> hidden_groups;  // For Layout::hidden.
  bool states_placed = false;
  bool for_cost = false;  // Whether the system gets the states and events that its cost needs.
  // Reads `at`, `integral`, `highest` and `lowest`. Empty but in a cost.
  std::function<Expr(const Syntax&, const Scope&)> path_term;
  double start_time = 0;
  std::vector<double> start_state;
  std::vector<std::string> warnings;
  int64_t depth = 0;       // Of expressions being evaluated.
  int64_t calls = 0;       // Of helpers with arguments.
  int64_t non_finite = 0;  // Expressions so far whose value was a constant, but not finite.
  absl::flat_hash_set<const Node*> truths;  // Nodes whose value is a truth.

 private:
  void Append(Function& function, const std::vector<Statement>& statements);

  std::deque<Parsed> parsed_;
  absl::flat_hash_map<std::string, std::shared_ptr<Symbol>> symbols_;
  absl::flat_hash_map<Array, std::vector<Statement>> definitions_;
  std::vector<std::pair<const void*, std::string>> working_;
};

Statement Zeros(Array array);

// The sources of everything that these statements store.
Sources SourcesOf(const std::vector<Statement>& statements);

}  // namespace hooke
