#include "core/model/equations/equations.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/passes/reroll.h"
#include "core/model/language/expression.h"

namespace hooke {

Equations::Equations(Tracer& tracer, const v1::Scene& scene)
    : tracer_(tracer),
      text_(tracer, scene),
      unknowns_(tracer.graph().NewArray(0, kFromState | kFromUnknown)) {
  for (const std::string& name : text_.state_names) {
    const EquationText::StateUse& state = text_.states.at(name);
    if (const Symbol* other = tracer.Find(name)) {
      state.source->Fail(
          *state.use,
          absl::StrCat(Quoted(name), " has a prime, which makes it a state, but it is already ",
                       other->Kind()));
    }
    VariableFor(*state.use, *state.source);
  }
  for (const Equation& equation : text_.equations) {
    const Syntax& left = equation.syntax.left;
    const bool scalar_state = left.indices.empty() && text_.states.contains(left.name);
    const auto first = text_.HelpersNamed(left.name);
    // `F = m*x''` is an equation if F is defined elsewhere.
    const bool defined = left.indices.empty() && tracer.Find(left.name) != nullptr &&
                         text_.ReadsHighest(equation.syntax.right);
    if (std::find(first.begin(), first.end(), &equation) != first.end() && !scalar_state &&
        !defined) {
      DeclareHelper(equation);
    } else {
      unshaped_.push_back(&equation);
    }
  }
}

Variable& Equations::VariableFor(const Syntax& use, const Source& source) {
  auto* variable = dynamic_cast<Variable*>(tracer_.Find(use.name));
  if (variable == nullptr) {
    variables_.push_back(
        std::make_shared<Variable>(tracer_, use.name, use.indices.size(), unknowns_,
                                   [this](int64_t position) { return RateOf(position); }));
    tracer_.Declare(use.name, variables_.back(), source.At(use));
    return *variables_.back();
  }
  if (variable->rank() != use.indices.size()) {
    source.Fail(use, absl::StrCat(Quoted(use.name), " has ", use.indices.size(),
                                  " indices here, but ", variable->rank(), " elsewhere"));
  }
  return *variable;
}

void Equations::DeclareHelper(const Equation& equation) {
  const Syntax& left = equation.syntax.left;
  if (left.kind == Syntax::Kind::kCall) {
    functions_.push_back(
        std::make_shared<FunctionSymbol>(tracer_, *equation.source, equation.syntax));
    tracer_.Declare(left.name, functions_.back(), equation.place());
    return;
  }
  VariableFor(left, *equation.source);
  // Ranges may read a scalar helper, so it cannot wait for them.
  if (!left.indices.empty()) {
    unshaped_.push_back(&equation);
  } else if (!AddPiece(equation, 0)) {
    throw BadInput(equation.place(), Quoted(left.name) + " is defined twice");
  }
}

// Returns false if some of its elements are defined already.
bool Equations::AddPiece(const Equation& equation, int order) {
  const auto& [left, right, ranges] = equation.syntax;
  Variable& variable = VariableFor(left, *equation.source);
  Elements elements = ElementsOf(tracer_, left, *equation.source, *equation.source, ranges, false);
  if (Volume(elements.box) == 0) return true;
  if (variable.Overlap(elements.box) != nullptr) return false;
  Box box = elements.box;
  variable.pieces.push_back({std::move(box), equation.place(), order,
                             Formula(left.name + std::string(order, '\''), *equation.source, right,
                                     std::move(elements))});
  return true;
}

// Makes states of the elements whose highest derivatives `syntax` reads, unless they are defined.
void Equations::AddImplicitPieces(const Syntax& syntax, const Scope& scope, bool from_lagrangian,
                                  bool own_elements_only) {
  if (syntax.kind == Syntax::Kind::kFor) {
    Scope inner = scope;
    for (const Syntax& clause : SplitRanges(syntax).second) {
      if (clause.kind == Syntax::Kind::kRange) EnterRange(tracer_, clause, inner);
    }
    return AddImplicitPieces(syntax.operands[0], inner, from_lagrangian, own_elements_only);
  }
  for (const Syntax& operand : syntax.operands)
    AddImplicitPieces(operand, scope, from_lagrangian, own_elements_only);
  if (syntax.kind != Syntax::Kind::kName) return;
  for (const Equation* helper : text_.HelpersNamed(syntax.name)) {
    if (syntax.primes > 0 || own_elements_only || !searched_.insert(helper).second) continue;
    Scope its{.source = helper->source};
    for (const Syntax& range : helper->syntax.ranges) EnterRange(tracer_, range, its);
    AddImplicitPieces(helper->syntax.right, its, from_lagrangian, false);
  }
  const auto state = text_.states.find(syntax.name);
  if (state == text_.states.end() || syntax.indices.empty() ||
      from_lagrangian != state->second.from_lagrangian ||
      syntax.primes != (from_lagrangian ? 1 : state->second.order)) {
    return;
  }
  Variable& variable = VariableFor(syntax, *scope.source);
  std::vector<Box> boxes(1);
  for (const Syntax& index : syntax.indices) {
    const Expr value = StructuralIndex(tracer_, Evaluate(tracer_, index, scope), index, scope);
    if (!value.integral() || (own_elements_only && !value.Is(Op::kIndex))) return;
    boxes[0].push_back(RangeOver(scope.loops, value));
  }
  tracer_.CheckCount(Volume(boxes[0]), "states", scope.source->At(syntax));
  for (const Piece& piece : variable.pieces) {
    std::vector<Box> rest;
    for (const Box& box : boxes) {
      for (Box& part : Difference(box, piece.box)) rest.push_back(std::move(part));
    }
    boxes = std::move(rest);
  }
  for (Box& box : boxes) {
    if (Volume(box) > 0)
      variable.pieces.push_back(
          {std::move(box), scope.source->At(syntax), state->second.order, {}, from_lagrangian});
  }
}

void Equations::Shape() {
  // The highest derivatives claim their elements first, and helpers last.
  std::stable_sort(unshaped_.begin(), unshaped_.end(), [](const Equation* a, const Equation* b) {
    return a->syntax.left.primes > b->syntax.left.primes;
  });
  for (const Equation* equation : unshaped_) {
    const auto& [left, right, ranges] = equation->syntax;
    const bool variable = left.kind == Syntax::Kind::kName && left.field.empty() &&
                          dynamic_cast<Variable*>(tracer_.Find(left.name)) != nullptr;
    const auto state = text_.states.find(left.name);
    const bool alone = variable && (left.indices.empty() ? state != text_.states.end() &&
                                                               left.primes == state->second.order
                                                         : true);
    const bool reads_highest = text_.ReadsHighest(right);
    if (alone && left.primes > 0 && state != text_.states.end() && state->second.from_lagrangian) {
      throw BadInput(
          equation->place(),
          "this equation is one too many: the Lagrangian gives that of " + Quoted(left.name));
    }
    if (alone && (left.primes == 0 || !reads_highest) && AddPiece(*equation, left.primes)) continue;
    if (alone && !reads_highest) {
      throw BadInput(equation->place(),
                     absl::StrCat("this equation is one too many: another one already defines ",
                                  Quoted(equation->source->TextOf(left))));
    }
    implicit_.push_back(equation);
  }
  std::sort(implicit_.begin(), implicit_.end(), [](const Equation* a, const Equation* b) {
    return std::tuple(a->source->field.size(), a->source->field, a->syntax.left.begin) <
           std::tuple(b->source->field.size(), b->source->field, b->syntax.left.begin);
  });
  // An equation for a range is first about the elements of that range, and then their neighbours.
  for (const bool own_elements_only : {true, false}) {
    if (text_.lagrangian != nullptr)
      AddImplicitPieces(text_.lagrangian->syntax, {.source = &text_.lagrangian->source}, true,
                        own_elements_only);
    for (const Equation* equation : implicit_) {
      Scope scope{.source = equation->source};
      for (const Syntax& range : equation->syntax.ranges) EnterRange(tracer_, range, scope);
      for (const Syntax* side : {&equation->syntax.left, &equation->syntax.right})
        AddImplicitPieces(*side, scope, false, own_elements_only);
    }
  }
  for (const auto& variable : variables_) {
    if (variable->rank() == 0 && variable->pieces.empty()) {
      const EquationText::StateUse& state = text_.states.at(variable->name());
      variable->pieces.push_back(
          {{}, state.source->At(*state.use), state.order, {}, state.from_lagrangian});
    }
    for (const Piece& piece : variable->pieces) {
      (piece.order == 2 ? positions_ : others_) +=
          piece.count() * (piece.order == 2 ? 1 : piece.order);
      tracer_.CheckCount(static_cast<double>(2 * positions_ + others_), "states", piece.place);
    }
  }
}

void Equations::Lay() {
  const int64_t all_positions = tracer_.definition.positions;
  int64_t next_position = 0;
  int64_t next_other = 2 * all_positions;
  for (const auto& variable : variables_) {
    std::vector<Piece*> states;
    for (Piece& piece : variable->pieces) {
      if (piece.order > 0) states.push_back(&piece);
    }
    std::sort(states.begin(), states.end(), [](const Piece* a, const Piece* b) {
      return std::lexicographical_compare(a->box.begin(), a->box.end(), b->box.begin(),
                                          b->box.end(),
                                          [](Range x, Range y) { return x.low < y.low; });
    });
    for (Piece* piece : states) {
      const bool second_order = piece->order == 2;
      piece->spacing = second_order ? all_positions : piece->count();
      piece->first_state = second_order ? next_position : next_other;
      (second_order ? next_position : next_other) +=
          piece->count() * (second_order ? 1 : piece->order);
      if (!piece->formula)
        piece->first_unknown = std::exchange(unknowns_->size, unknowns_->size + piece->count());
      Group& group =
          tracer_.state_groups.emplace_back(Group{.name = variable->name(), .ranges = piece->box});
      for (int d = 0; d < piece->order; ++d) {
        group.quantities.push_back(
            {std::string(d, '\''), {Region::kState, piece->first_state + d * piece->spacing}});
      }
    }
  }
}

Expr Equations::RateOf(int64_t position) {
  if (position < tracer_.definition.positions)
    return Load(tracer_.state, position + tracer_.definition.positions);
  for (const auto& variable : variables_) {
    for (Piece& piece : variable->pieces) {
      const int64_t along = position - piece.first_state;
      if (piece.order == 0 || along < 0 || along / piece.spacing >= piece.order ||
          along % piece.spacing >= piece.count())
        continue;
      std::vector<Expr> indices(piece.box.size());
      int64_t member = along % piece.spacing;
      for (size_t k = indices.size(); k-- > 0; member /= piece.box[k].count()) {
        indices[k] = piece.box[k].low + static_cast<double>(member % piece.box[k].count());
      }
      return variable->Derivative(piece, static_cast<int>(along / piece.spacing) + 1, indices, {},
                                  {});
    }
  }
  throw BadInput({}, "a helper that reads a particle's velocity takes no prime");
}

std::vector<Statement> Equations::Rates(Array rates) {
  std::vector<Statement> statements;
  std::vector<Store> singles;
  const auto add = [&](Statement statement) {
    statement.loops.empty() ? singles.push_back(statement.stores[0])
                            : statements.push_back(std::move(statement));
  };
  const auto copy = [&](int64_t count, int64_t target, Array source, int64_t from) {
    const Expr i = count == 1 ? Expr(0) : tracer_.graph().Index(0);
    add({.loops = std::vector<Loop>(count == 1 ? 0 : 1, {0, 0, count - 1}),
         .stores = {{rates, i + target, Load(source, i + from)}}});
  };
  for (const auto& variable : variables_) {
    for (Piece& piece : variable->pieces) {
      if (piece.order == 0) continue;
      const int64_t top = piece.first_state + (piece.order - 1) * piece.spacing;
      if (piece.order > 2)
        copy(top - piece.first_state, piece.first_state, tracer_.state,
             piece.first_state + piece.spacing);
      piece.formula ? add(piece.formula->Storing(tracer_, rates, top))
                    : copy(piece.count(), top, unknowns_, piece.first_unknown);
    }
  }
  for (Statement& statement : Rerolled(singles)) statements.push_back(std::move(statement));
  return statements;
}

void Equations::CheckHelpers() {
  for (const auto& variable : variables_) {
    for (Piece& piece : variable->pieces) {
      if (piece.order == 0 && piece.formula) piece.formula->Storing(tracer_, nullptr, 0);
    }
  }
  for (const auto& function : functions_) function->CheckIfUnused();
}

}  // namespace hooke
