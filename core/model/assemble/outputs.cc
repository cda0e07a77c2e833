#include "core/model/assemble/outputs.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/passes/reroll.h"
#include "core/model/language/expression.h"
#include "core/model/language/formula.h"
#include "core/model/mechanics/world.h"

namespace hooke {

class Outputs::Output final : public Symbol {
 public:
  Output(Tracer& tracer, const v1::Assignment& output, const std::string& field)
      : tracer_(tracer),
        right_(tracer.Parse(field + ".value", output.value())),
        name_(output.name()) {
    if (right_.syntax.kind != Syntax::Kind::kFor) return;
    left_ = &tracer.Parse(field + ".name", output.name());
    name_ = left_->syntax.name;
  }

  const std::string& name() const { return name_; }
  // Whether it only reports something of its own name, as `r: r` does.
  bool Repeats() const {
    const Source& source = right_.source;
    return source.TextOf(*SplitRanges(right_.syntax).first) ==
           (left_ == nullptr ? name_ : left_->source.TextOf(left_->syntax));
  }

  Formula& formula() {
    if (formula_) return *formula_;
    const auto [body, ranges] = SplitRanges(right_.syntax);
    Elements elements;
    if (left_ != nullptr)
      elements = ElementsOf(tracer_, left_->syntax, left_->source, right_.source, ranges, false);
    return formula_.emplace(name_, right_.source, *body, std::move(elements));
  }

  std::string Kind() const override { return "an output"; }

  Expr Read(const Syntax& use, const Scope& scope) override {
    if (use.primes > 0 || !use.field.empty()) RequirePlainName(use, scope, Kind());
    return formula().At(tracer_, IndicesIn(tracer_, use, scope, formula().box()), scope);
  }

 private:
  Tracer& tracer_;
  const Parsed& right_;
  const Parsed* left_ = nullptr;  // Of an array.
  std::string name_;
  std::optional<Formula> formula_;
};

Outputs::Outputs(Tracer& tracer, const v1::Scene& scene) : tracer_(tracer), scene_(scene) {
  for (int k = 0; k < scene.outputs_size(); ++k) {
    const std::string field = absl::StrCat("outputs[", k, "]");
    const auto& output =
        outputs_.emplace_back(std::make_shared<Output>(tracer, scene.outputs(k), field));
    if (output->name().empty()) throw BadInput({field + ".name"}, "an output needs a name");
    if (!output->Repeats() || output->name() == "t")
      tracer.Declare(output->name(), output, {field + ".name"});
  }
}

std::vector<Group> Outputs::Trace(World* world) {
  Layout states{.columns = tracer_.state_groups};
  for (const ParameterBlock& block : tracer_.blocks) {
    if (block.is_column) states.columns.push_back(block.group);
  }
  ArrayInfo* result = tracer_.graph().NewArray(0);
  std::vector<Group> groups;
  std::vector<Statement> statements;
  std::vector<Store> singles;
  if (world != nullptr) world->AddDriven(result, statements, groups);
  states.columns.insert(states.columns.end(), groups.begin(), groups.end());
  for (size_t k = 0; k < outputs_.size(); ++k) {
    Output& output = *outputs_[k];
    const std::string field = absl::StrCat("outputs[", k, "].name");
    Statement statement = output.formula().Storing(tracer_, result, result->size);
    if (tracer_.Find(output.name()) != &output ||
        output.name().find_first_of(".['") != std::string::npos) {
      const bool is_column = states.Find(output.name()).has_value();
      if (is_column && output.Repeats()) continue;
      if (is_column)
        throw BadInput({field}, Quoted(output.name()) + " is defined twice: it is already a state");
    }
    statement.loops.empty() ? singles.push_back(statement.stores[0])
                            : statements.push_back(std::move(statement));
    groups.push_back({.name = output.name(),
                      .ranges = output.formula().box(),
                      .quantities = {{.first = {Region::kOutput, result->size}}},
                      .fixed_because = "it is an output"});
    tracer_.CheckCount(static_cast<double>(result->size += groups.back().size()), "outputs",
                       {field});
  }
  for (Statement& statement : Rerolled(singles)) statements.push_back(std::move(statement));
  tracer_.definition.outputs = tracer_.Assemble(result, statements);

  std::vector<Expr> conserved;
  for (const std::string& text : scene_.conserved()) {
    conserved.push_back(
        EvaluateField(tracer_, absl::StrCat("conserved[", conserved.size(), "]"), text));
    tracer_.definition.conserved_labels.push_back(text);
  }
  tracer_.definition.conserved = tracer_.FunctionOf(conserved);
  return groups;
}

}  // namespace hooke
