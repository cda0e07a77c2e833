#include "core/model/language/tracer.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/text.h"
#include "core/expr/passes/reroll.h"
#include "core/jit/kernel.h"

namespace hooke {
namespace {

constexpr size_t kMostSuggestions = 10'000;

}  // namespace

Tracer::Tracer(const Limits& scene_limits, int64_t scene_seed, const SceneData& scene_data)
    : limits(scene_limits),
      seed(scene_seed),
      data(scene_data),
      definition{.graph = std::make_shared<Graph>(limits.graph_nodes)},
      clock(graph().NewArray(2, kFromTime)),
      state(graph().NewArray(0, kFromState)),
      parameters(graph().NewArray(0, kFromParameter)),
      modes(graph().NewArray(0)) {
  definition.dependent_parameters = definition.set_up = FunctionOf({});
}

const Parsed& Tracer::Parse(std::string field, std::string_view text) {
  try {
    Syntax syntax = ParseExpression(text, limits.nesting);
    return parsed_.emplace_back(Parsed{{std::move(field), text}, std::move(syntax)});
  } catch (const SyntaxError& error) {
    if (text.empty())
      throw BadInput({field}, Quoted(field.substr(field.rfind('.') + 1)) + " needs a value");
    throw BadInput({field, error.offset}, error.what());
  }
}

void Tracer::Declare(const std::string& name, const std::shared_ptr<Symbol>& symbol,
                     const Place& place) {
  if (name == "t" || name == "pi") {
    throw BadInput(place, Quoted(name) + (name == "t" ? " is the time" : " is a constant") +
                              "; choose another name");
  }
  const auto [entry, added] = symbols_.try_emplace(name, symbol);
  if (!added)
    throw BadInput(place, absl::StrCat(Quoted(name), " is defined twice: it is already ",
                                       entry->second->Kind()));
}

Symbol* Tracer::Find(const std::string& name) const {
  const auto found = symbols_.find(name);
  return found == symbols_.end() ? nullptr : found->second.get();
}

std::vector<std::string> Tracer::Names(bool called) const {
  std::vector<std::string> names;
  for (const auto& [name, symbol] : symbols_) {
    if (symbol->IsCalled() == called) names.push_back(name);
  }
  std::sort(names.begin(), names.end());
  names.resize(std::min(names.size(), kMostSuggestions));
  return names;
}

Tracer::Working::Working(Tracer& tracer, const void* definition, const std::string& name,
                         const Place& place)
    : tracer_(tracer) {
  auto& working = tracer.working_;
  auto again = std::find_if(working.begin(), working.end(),
                            [&](const auto& each) { return each.first == definition; });
  if (again != working.end()) {
    std::string cycle;
    for (; again != working.end(); ++again) absl::StrAppend(&cycle, again->second, " -> ");
    throw BadInput(
        place,
        absl::StrCat(
            Quoted(name), " is defined in terms of itself, by the cycle ", Shortened(cycle, 300),
            name, name.ends_with("]") ? "; for a running total, use sum(u[j] for j in 0..i)" : ""));
  }
  working.emplace_back(definition, name);
}

void Tracer::Define(Array array, std::vector<Statement> statements) {
  definitions_[array] = std::move(statements);
}

Function Tracer::Assemble(Array result, const std::vector<Statement>& roots, Array input) const {
  Function function{.arguments = {clock, state, parameters, modes, result}};
  if (input != nullptr) function.arguments.push_back(input);
  absl::flat_hash_set<Array> filled = {input};
  // A chain of definitions can be as long as the scene, so this keeps its own stack.
  std::vector<std::pair<const Statement*, std::vector<Array>>> pending;
  const auto push = [&](const std::vector<Statement>& statements) {
    for (auto it = statements.rbegin(); it != statements.rend(); ++it)
      pending.emplace_back(&*it, ReadsOf(*it));
  };
  for (push(roots); !pending.empty();) {
    auto& [statement, reads] = pending.back();
    if (reads.empty()) {
      function.body.push_back(*statement);
      pending.pop_back();
      continue;
    }
    const Array read = reads.back();
    reads.pop_back();
    if (definitions_.contains(read) && filled.insert(read).second) push(definitions_.at(read));
  }
  return Pruned(std::move(function));
}

Function Tracer::FunctionOf(std::span<const Expr> values) const {
  const Array result = graph().NewArray(std::ssize(values));
  std::vector<Store> stores;
  stores.reserve(values.size());
  for (const Expr value : values) stores.push_back({result, std::ssize(stores), value});
  return Assemble(result, Rerolled(stores));
}

Entry Tracer::Column(const std::vector<Expr>& values) {
  if (std::all_of(values.begin(), values.end(), [&](Expr e) { return e.Same(values[0]); })) {
    return [value = values.empty() ? Expr() : values[0]](Expr /*i*/) { return value; };
  }
  Array array = nullptr;
  if (std::all_of(values.begin(), values.end(), [](Expr e) { return e.is_constant(); })) {
    array = graph().NewConstant(Values(values));
  } else {
    ArrayInfo* filled = graph().NewArray(std::ssize(values), 0);
    std::vector<Store> stores;
    for (const Expr value : values) {
      filled->sources |= value.sources();
      stores.push_back({filled, std::ssize(stores), value});
    }
    Define(array = filled, Rerolled(stores));
  }
  return [array](Expr i) { return Load(array, i); };
}

Expr Tracer::Total(const std::function<std::vector<Statement>(Array)>& add) {
  ArrayInfo* total = graph().NewArray(1);
  std::vector<Statement> statements = add(total);
  statements.insert(statements.begin(), {.stores = {{total, 0, 0}}});
  total->sources = SourcesOf(statements) | kFromState;
  Define(total, std::move(statements));
  return Load(total, 0);
}

std::vector<double> Tracer::Run(const Function& function, int result) {
  std::array<std::vector<double>, 3> results;
  for (size_t k = kResult; k < function.arguments.size(); ++k)
    results.at(k - kResult).resize(function.arguments[k]->size);
  start_state.resize(state->size);
  const std::array<double, 2> now = {start_time, 0};
  Machine(std::make_shared<Kernel>(function, definition.engine == Engine::kInterpreted
                                                 ? Engine::kInterpreted
                                                 : Engine::kAuto))
      .Run({now.data(), start_state.data(), definition.parameters.data(), nullptr,
            results[0].data(), results[1].data(), results[2].data()});
  return std::move(results[result - kResult]);
}

std::vector<double> Tracer::Values(std::span<const Expr> values) {
  if (!std::all_of(values.begin(), values.end(), [](Expr e) { return e.is_constant(); }))
    return Run(FunctionOf(values));
  std::vector<double> numbers(values.size());
  std::transform(values.begin(), values.end(), numbers.begin(), [](Expr e) { return e.value(); });
  return numbers;
}

ParameterBlock& Tracer::AddParameters(int64_t count, const Place& place) {
  CheckCount(static_cast<double>(parameters->size + count), "parameter values", place);
  ParameterBlock& block =
      blocks.emplace_back(ParameterBlock{.offset = parameters->size, .count = count});
  definition.parameters.resize(parameters->size += count);
  return block;
}

ParameterBlock& Tracer::BlockOf(const Node& load, std::span<const Loop> loops) {
  const double address = RangeOver(loops, load.args[0]).low;
  const auto after = std::partition_point(
      blocks.begin() + 1, blocks.end(),
      [&](const ParameterBlock& block) { return static_cast<double>(block.offset) <= address; });
  return after[-1];
}

std::vector<ParameterBlock*> Tracer::ParametersIn(const std::vector<Statement>& statements) {
  std::vector<ParameterBlock*> found;
  Function function =
      Assemble(statements.empty() ? parameters : statements.back().stores[0].array, statements);
  for (const Statement& statement : function.body) {
    for (const Node* node : PostOrder(RootsOf(statement))) {
      if (node->array == parameters) found.push_back(&BlockOf(*node, statement.loops));
    }
  }
  return found;
}

void Tracer::Append(Function& function, const std::vector<Statement>& statements) {
  const Function part = Assemble(function.arguments[kResult], statements);
  Run(part);
  // Inlined, so that each part has temporaries of its own.
  Builder out(graph());
  for (const Array argument : part.arguments) out.Argument(argument);
  out.Call(part, {clock, state, parameters, modes, function.arguments[kResult]});
  for (Statement& statement : out.Finish().body) function.body.push_back(std::move(statement));
}

void Tracer::AddToDependent(const std::vector<Statement>& statements) {
  Append(definition.dependent_parameters, statements);
}
void Tracer::AddToSetUp(const std::vector<Statement>& statements) {
  Append(definition.set_up, statements);
}

void Tracer::CheckCount(double count, const std::string& things, const Place& place) const {
  if (!(count <= static_cast<double>(limits.states))) {
    throw BadInput(place, absl::StrFormat("this makes %.15g %s, past the limit of %d", count,
                                          things, limits.states));
  }
}

int Tracer::Label(std::string text) {
  definition.switch_labels.push_back(std::move(text));
  return static_cast<int>(definition.switch_labels.size()) - 1;
}

std::vector<Expr> Draws::NextKeys(Tracer& tracer) {
  if (!counter_) {
    ParameterBlock& block = tracer.AddParameters(1, {absl::StrCat("events[", event_, "]")});
    block.changes = true;
    counter_ = block.offset;
    tracer.hidden_groups.push_back({.name = absl::StrCat("firings of event ", event_ + 1),
                                    .quantities = {{.first = {Region::kParameter, block.offset}}}});
  }
  // No key that a scene gives is infinite, so these draws are independent of all with keys.
  return {kInfinity, event_, places_++, Load(tracer.parameters, *counter_)};
}

Statement Zeros(Array array) {
  return {.loops = {{0, 0, array->size - 1}}, .stores = {{array, array->graph->Index(0), 0}}};
}

Sources SourcesOf(const std::vector<Statement>& statements) {
  Sources sources = 0;
  for (const Statement& statement : statements) {
    for (const Store& store : statement.stores) sources |= store.value.sources();
  }
  return sources;
}

}  // namespace hooke
