#include "core/model/equations/variable.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/passes/derivative.h"
#include "core/model/language/expression.h"

namespace hooke {

Variable::Variable(Tracer& tracer, std::string name, size_t rank, Array unknowns,
                   std::function<Expr(int64_t)> rate_of)
    : tracer_(tracer),
      name_(std::move(name)),
      rank_(rank),
      unknowns_(unknowns),
      rate_of_(std::move(rate_of)) {}

std::string Variable::Kind() const {
  const bool helper = !pieces.empty() && std::all_of(pieces.begin(), pieces.end(),
                                                     [](const Piece& p) { return p.order == 0; });
  return helper ? "a helper" : "a state";
}

const Piece* Variable::Overlap(const Box& box) const {
  const auto found = std::find_if(pieces.begin(), pieces.end(), [&](const Piece& p) {
    return Volume(Intersection(p.box, box)) > 0;
  });
  return found == pieces.end() ? nullptr : &*found;
}

Expr Variable::TimeDerivative(Expr e, const Syntax& use, const Scope& scope) const {
  return Differentiator([&](const Node& load) -> Expr {
    if (load.array == tracer_.clock) return 1;
    if ((load.array->sources & kFromMotion) == 0) return 0;
    if (load.array == tracer_.state && load.args[0].is_constant())
      return rate_of_(static_cast<int64_t>(load.args[0].value()));
    scope.source->Fail(
        use, "the helper " + Quoted(name_) + " reads a sum or an array, so it takes no prime");
  })(e);
}

Expr Variable::Derivative(Piece& piece, int primes, std::span<const Expr> indices,
                          const Syntax& use, const Scope& scope) {
  if (piece.order > 0 && !tracer_.states_placed) {
    scope.source->Fail(
        use, Quoted(name_) + " is a state, so a parameter, a size or an index cannot read it");
  }
  if (piece.order > 0 && primes > piece.order) {
    scope.source->Fail(
        use, absl::StrCat("the equations give no derivative of ", Quoted(name_), " beyond ",
                          Quoted(name_ + std::string(piece.order, '\''))));
  }
  const auto position = [&] { return SafePositionIn(piece.box, indices, scope.loops); };
  if (primes < piece.order)
    return Load(tracer_.state, position() + (piece.first_state + primes * piece.spacing));
  if (!piece.formula) return Load(unknowns_, position() + piece.first_unknown);
  Expr value = piece.formula->At(tracer_, indices, scope);
  for (int k = piece.order; k < primes; ++k) value = TimeDerivative(value, use, scope);
  return value;
}

Expr Variable::Read(const Syntax& use, const Scope& scope) {
  if (!use.field.empty())
    scope.source->Fail(use, absl::StrCat(Quoted(name_), " is ", Kind(), ", so it has no ",
                                         Quoted("." + use.field)));
  if (pieces.empty() && !tracer_.states_placed) {
    scope.source->Fail(
        use, Quoted(name_) +
                 " is part of the motion, so a parameter, a size or an index cannot read it");
  }
  std::vector<Expr> indices = EvaluateIndices(tracer_, use, scope, rank_);
  if (rank_ == 0 && !pieces.empty()) return Derivative(pieces[0], use.primes, {}, use, scope);
  MakeStructural(tracer_, use, scope, indices);
  std::vector<Box> defined;
  defined.reserve(pieces.size());
  for (const Piece& piece : pieces) defined.push_back(piece.box);
  const Box reach = CheckIndices(tracer_, use, scope, indices, defined);

  std::optional<Expr> value;
  for (Piece& piece : pieces) {
    if (Volume(Intersection(piece.box, reach)) == 0) continue;
    Expr own = Derivative(piece, use.primes, indices, use, scope);
    for (size_t k = 0; value && k < rank_; ++k) {
      if (reach[k].low < piece.box[k].low)
        own = Select(Less(indices[k], piece.box[k].low), *value, own);
      if (reach[k].high > piece.box[k].high)
        own = Select(Less(piece.box[k].high, indices[k]), *value, own);
    }
    value = own;
  }
  return value.value_or(0);
}

std::vector<ArraySlice> Variable::ArraySlices(const Syntax& use, const Source& source) {
  std::vector<ArraySlice> slices;
  int order = 0;
  for (const Piece& piece : pieces) {
    order = std::max(order, piece.order);
    if (use.primes < piece.order)
      slices.push_back(
          {piece.box, {Region::kState, piece.first_state + use.primes * piece.spacing}});
  }
  if (order > 0 && (slices.empty() || !use.field.empty())) {
    source.Fail(use,
                absl::StrCat(Quoted(source.TextOf(use)), " is not a state: the equations give ",
                             Quoted(name_ + std::string(order, '\'')),
                             ", so only lower derivatives can be set"));
  }
  return slices;
}

}  // namespace hooke
