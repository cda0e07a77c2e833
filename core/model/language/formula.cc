#include "core/model/language/formula.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/forms/stable_forms.h"
#include "core/model/language/builtins.h"
#include "core/model/language/expression.h"

namespace hooke {
namespace {

// Helpers that each call the next twice would otherwise take time exponential in the scene's
// length.
constexpr int64_t kNodesPerCall = 20;

bool MentionsIndex(const Syntax& syntax) {
  return !syntax.indices.empty() || syntax.kind == Syntax::Kind::kFor ||
         std::any_of(syntax.operands.begin(), syntax.operands.end(), MentionsIndex);
}

}  // namespace

Statement Formula::Storing(Tracer& tracer, Array array, int64_t offset) {
  if (!statement_) {
    const Tracer::Working working(tracer, this, BoxName(name_, box()), source_->At(*body_));
    const auto [scope, indices] = elements_.Enter(tracer.graph(), box(), *source_);
    statement_ = {
        .loops = scope.loops,
        .stores = {{nullptr, PositionIn(box(), indices), Evaluate(tracer, *body_, scope)}}};
  }
  Statement statement = *statement_;
  statement.stores[0].array = array;
  statement.stores[0].address += offset;
  return statement;
}

Expr Formula::At(Tracer& tracer, std::span<const Expr> indices, const Scope& scope) {
  const Expr value = Storing(tracer, nullptr, 0).stores[0].value;
  if (value.levels() == 0) return value;
  if (values_ == nullptr) {
    values_ = tracer.graph().NewArray(static_cast<int64_t>(Volume(box())),
                                      value.sources() | kFromParameter);
    tracer.Define(values_, {Storing(tracer, values_, 0)});
  }
  const Expr position = SafePositionIn(box(), indices, scope.loops);
  const Expr entry = Load(values_, position);
  // Read at the counters that it is defined by, the entry is `value` as it stands.
  const bool in_step =
      position.Same(statement_->stores[0].address) && (value.levels() & ~position.levels()) == 0;
  return in_step ? EntryStandingFor(entry, value) : entry;
}

FunctionSymbol::FunctionSymbol(Tracer& tracer, const Source& source, const EquationSyntax& equation)
    : tracer_(tracer), source_(source), equation_(equation) {
  absl::flat_hash_set<std::string> names;
  for (const Syntax& argument : equation.left.operands) {
    if (!names.insert(argument.name).second)
      source.Fail(argument, "the argument " + Quoted(argument.name) + " is named twice");
  }
  if (!equation.ranges.empty())
    source.Fail(equation.ranges[0], "a helper with arguments takes no range");
}

Expr FunctionSymbol::Read(const Syntax& use, const Scope& scope) {
  if (const int64_t most = tracer_.limits.graph_nodes / kNodesPerCall; ++tracer_.calls > most) {
    scope.source->Fail(use,
                       absl::StrCat("helpers call each other more often than the limit of ", most));
  }
  const size_t count = equation_.left.operands.size();
  std::vector<Expr> arguments = EvaluateArguments(tracer_, use, scope, count, count);
  const int64_t non_finite = tracer_.non_finite;
  const Expr value = Apply(arguments, scope);
  if (tracer_.non_finite == non_finite || std::ranges::none_of(arguments, &Expr::is_constant) ||
      MentionsIndex(equation_.right)) {
    return value;
  }
  // A plain number has met 0/0 or overflowed before the formula could be put in a stable form.
  for (Expr& argument : arguments) {
    if (argument.is_constant())
      argument = tracer_.graph().Intern({.op = Op::kMax, .args = {argument, argument}});
  }
  const Expr stable = WithConstantsFolded(Apply(arguments, scope));
  if (std::isfinite(stable.value())) tracer_.non_finite = non_finite;
  return stable;
}

Expr FunctionSymbol::Apply(std::span<const Expr> arguments, Scope scope) {
  used_ = true;
  const Tracer::Working working(tracer_, this, equation_.left.name, source_.At(equation_.left));
  scope.source = &source_;
  scope.locals.clear();
  for (size_t k = 0; k < arguments.size(); ++k)
    scope.locals.emplace_back(equation_.left.operands[k].name, arguments[k]);
  return Evaluate(tracer_, equation_.right, scope);
}

void FunctionSymbol::CheckIfUnused() {
  // Whether an index is in range depends on the call.
  if (!used_ && !MentionsIndex(equation_.right))
    Apply(std::vector<Expr>(equation_.left.operands.size(), 1), {});
}

}  // namespace hooke
