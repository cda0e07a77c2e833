#include "core/model/language/parameters.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/passes/reroll.h"
#include "core/model/language/expression.h"
#include "core/model/language/indexing.h"

namespace hooke {
namespace {

constexpr size_t kDeepestList = 4;

void ReadList(Tracer& tracer, const v1::Value& value, const std::string& field, const Box& box,
              size_t depth, std::vector<Expr>& values) {
  const int64_t wanted = depth < box.size() ? box[depth].count() : 0;
  if (value.items_size() != wanted) {
    throw BadInput({field}, absl::StrCat("this has ", value.items_size(),
                                         " entries, but the first one beside it has ", wanted));
  }
  if (wanted == 0)
    values.push_back(EvaluateStartingField(tracer, field + ".expression", value.expression()));
  for (int k = 0; k < wanted; ++k)
    ReadList(tracer, value.items(k), absl::StrCat(field, ".items[", k, "]"), box, depth + 1,
             values);
}

// The names that events set.
absl::flat_hash_set<std::string> SetByEvents(Tracer& tracer, const v1::Scene& scene) {
  absl::flat_hash_set<std::string> names;
  for (int e = 0; e < scene.events_size(); ++e) {
    for (int k = 0; k < scene.events(e).set_size(); ++k) {
      names.insert(tracer
                       .Parse(absl::StrCat("events[", e, "].set[", k, "].name"),
                              scene.events(e).set(k).name())
                       .syntax.name);
    }
  }
  return names;
}

}  // namespace

ParameterSymbol::ParameterSymbol(Tracer& tracer, const v1::Parameter& parameter, std::string field,
                                 bool discrete, bool changes)
    : tracer_(tracer),
      parameter_(parameter),
      field_(std::move(field)),
      name_(CheckedName(field_ + ".name", parameter.name().substr(0, parameter.name().find('[')))),
      discrete_(discrete),
      changes_(changes || discrete) {}

std::vector<Statement> ParameterSymbol::FromList(Box& box) {
  for (const v1::Value* value = &parameter_.value(); value->items_size() > 0;
       value = &value->items(0)) {
    if (box.size() == kDeepestList)
      throw BadInput({field_ + ".value"},
                     absl::StrCat("lists are nested past the limit of ", kDeepestList));
    box.push_back({0, value->items_size() - 1.0});
  }
  if (box.empty() && parameter_.value().expression().empty())
    throw BadInput({field_ + ".value"}, Quoted(name()) + " has no value");
  std::vector<Expr> values;
  ReadList(tracer_, parameter_.value(), field_ + ".value", box, 0, values);
  std::vector<Store> stores;
  stores.reserve(values.size());
  for (const Expr value : values) stores.push_back({tracer_.parameters, std::ssize(stores), value});
  return Rerolled(stores);
}

std::vector<Statement> ParameterSymbol::FromFormula(Box& box) {
  const Parsed& left = tracer_.Parse(field_ + ".name", parameter_.name());
  const Parsed& right =
      tracer_.Parse(field_ + ".value.expression", parameter_.value().expression());
  const auto [body, ranges] = SplitRanges(right.syntax);
  const Elements elements =
      ElementsOf(tracer_, left.syntax, left.source, right.source, ranges, false);
  box = elements.box;
  const auto [scope, indices] = elements.Enter(tracer_.graph(), box, right.source);
  const Expr value = Evaluate(tracer_, *body, scope);
  if ((value.sources() & kFromMotion) != 0)
    right.source.Fail(*body, "a starting value can read parameters, but not `t` or a state");
  return {
      {.loops = scope.loops, .stores = {{tracer_.parameters, PositionIn(box, indices), value}}}};
}

void ParameterSymbol::Keep(std::vector<Statement> statements) {
  ParameterBlock& block = *block_;
  const bool reads_others = SourcesOf(statements) != 0;
  const bool follows = reads_others && !discrete_;
  if (follows) block.group.set_flags = tracer_.AddParameters(block.count, {field_}).offset;
  if (reads_others) block.inputs = tracer_.ParametersIn(statements);
  for (const ParameterBlock* input : block.inputs) block.changes |= input->changes;
  for (Statement& statement : statements) {
    for (Store& store : statement.stores) {
      if (follows) {
        const Expr was_set = Load(tracer_.parameters, store.address + *block.group.set_flags);
        store.value =
            Select(was_set, Load(tracer_.parameters, store.address + block.offset), store.value);
      }
      store.address += block.offset;
    }
  }
  if (follows) {
    tracer_.AddToDependent(statements);
  } else if (reads_others) {
    tracer_.AddToSetUp(statements);
  } else {
    tracer_.Run(tracer_.Assemble(tracer_.graph().NewArray(0), statements));
  }
}

ParameterBlock& ParameterSymbol::block() {
  if (block_ != nullptr) return *block_;
  const Tracer::Working working(tracer_, this, name(), {field_ + ".name"});
  Box box;
  std::vector<Statement> statements = name_ == parameter_.name() ? FromList(box) : FromFormula(box);
  block_ = &tracer_.AddParameters(static_cast<int64_t>(Volume(box)), {field_ + ".value"});
  block_->group = {.name = name(),
                   .ranges = box,
                   .quantities = {{.first = {Region::kParameter, block_->offset}}}};
  block_->is_column = discrete_;
  block_->changes = changes_;
  Keep(std::move(statements));
  for (int64_t k = 0; k < block_->count; ++k) {
    const double value = tracer_.definition.parameters[block_->offset + k];
    if (std::isfinite(value)) continue;
    throw BadInput({field_ + ".value"},
                   absl::StrCat(Quoted(block_->group.MemberName(k)), " is ",
                                std::isnan(value) ? "NaN" : "infinite", ", not a finite number"));
  }
  return *block_;
}

Expr ParameterSymbol::Read(const Syntax& use, const Scope& scope) {
  if (use.primes > 0 || !use.field.empty()) RequirePlainName(use, scope, Kind());
  const Box& box = block().group.ranges;
  std::vector<Expr> indices = EvaluateIndices(tracer_, use, scope, box.size());
  Expr inside = 1;
  if (std::any_of(indices.begin(), indices.end(),
                  [&](Expr index) { return ChangesInRun(tracer_, index, scope); })) {
    // Only the run can tell whether such an index is in range. If it is not, the value is NaN.
    for (size_t k = 0; k < box.size(); ++k)
      inside = inside * Equal(indices[k], Clamp(Floor(indices[k]), box[k].low, box[k].high));
  } else if (!box.empty()) {
    MakeStructural(tracer_, use, scope, indices);
    CheckIndices(tracer_, use, scope, indices, {&box, 1});
  }
  if (block_->count == 0) return 0;
  return Select(
      inside, Load(tracer_.parameters, SafePositionIn(box, indices, scope.loops) + block_->offset),
      kNan);
}

std::vector<ArraySlice> ParameterSymbol::ArraySlices(const Syntax& use, const Source& source) {
  if (use.primes > 0 || !use.field.empty()) RequirePlainName(use, {.source = &source}, Kind());
  return {{block().group.ranges, {Region::kParameter, block_->offset}, block_->group.set_flags}};
}

std::vector<std::shared_ptr<ParameterSymbol>> DeclareParameters(Tracer& tracer,
                                                                const v1::Scene& scene) {
  const absl::flat_hash_set<std::string> changing = SetByEvents(tracer, scene);
  std::vector<std::shared_ptr<ParameterSymbol>> symbols;
  for (const bool discrete : {false, true}) {
    const auto& list = discrete ? scene.discrete() : scene.parameters();
    for (int k = 0; k < list.size(); ++k) {
      const std::string field = absl::StrCat(discrete ? "discrete[" : "parameters[", k, "]");
      const std::string name = list[k].name().substr(0, list[k].name().find('['));
      symbols.push_back(std::make_shared<ParameterSymbol>(tracer, list[k], field, discrete,
                                                          changing.contains(name)));
      tracer.Declare(symbols.back()->name(), symbols.back(), {field + ".name"});
    }
  }
  return symbols;
}

}  // namespace hooke
