#include "core/model/equations/mass_matrix.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/passes/jacobian.h"
#include "core/model/equations/matching.h"
#include "core/model/language/expression.h"
#include "core/system/switches.h"
#include "core/system/system.h"

namespace hooke {
namespace {

constexpr int kUnknownsArgument = kResult + 1;

bool ReadsUnknown(Expr e) { return (e.sources() & kFromUnknown) != 0; }

bool IsLinearIn(const Node& node) {
  const auto& [a, b, c] = node.args;
  switch (node.op) {
    case Op::kNeg:
    case Op::kAdd:
      return true;
    case Op::kMul:
    case Op::kGuardedMul:
    case Op::kFma:
      return !ReadsUnknown(a) || !ReadsUnknown(b);
    case Op::kDiv:
      return !ReadsUnknown(b);
    case Op::kSelect:
      return !ReadsUnknown(a);
    default:
      return !ReadsUnknown(a) && !ReadsUnknown(b);
  }
}

class MassMatrix {
 public:
  MassMatrix(Tracer& tracer, const Equations& equations) : tracer_(tracer), equations_(equations) {}

  // The residual of every equation, as a function of the system's arguments and then the unknowns.
  Function Residuals(const Lagrangian* lagrangian, Array result,
                     const std::vector<Statement>& rates) {
    ArrayInfo* typed = tracer_.graph().NewArray(0);
    std::vector<Statement> statements;
    for (const Equation* equation : equations_.implicit())
      statements.push_back(Residual(*equation, typed));
    int64_t rows = typed->size;
    if (lagrangian != nullptr) {
      places_.emplace_back(rows, Place{"lagrangian"});
      for (const Piece* piece : lagrangian->coordinates()) rows += piece->count();
    }
    Builder out(tracer_.graph());
    std::vector<View> arguments = out.Arguments(std::array<Array, kResult>{
        tracer_.clock, tracer_.state, tracer_.parameters, tracer_.modes});
    const View all = out.Argument(rows);
    arguments.insert(arguments.end(),
                     {all.Part(0, typed->size), out.Argument(equations_.unknowns())});
    out.Call(tracer_.Assemble(typed, statements, equations_.unknowns()), arguments);
    if (lagrangian != nullptr) {
      arguments[kResult] = out.Temporary(result->size);
      out.Call(tracer_.Assemble(result, rates, equations_.unknowns()), arguments);
      lagrangian->TraceResiduals(out, arguments[kResult],
                                 all.Part(typed->size, rows - typed->size));
    }
    return System::Tuned(out.Finish());
  }

  // For each unknown, the row that decides it.
  std::vector<int32_t> Match(const Pattern& pattern) const {
    std::vector<int32_t> row_of = MatchRowsToColumns(pattern);
    std::vector<bool> used(pattern.height());
    for (const int32_t row : row_of) {
      if (row >= 0) used[row] = true;
    }
    const auto spare =
        static_cast<int32_t>(std::find(used.begin(), used.end(), false) - used.begin());
    const auto missing = std::find(row_of.begin(), row_of.end(), -1);
    if (missing != row_of.end()) {
      const auto [name, place] = Unknown(missing - row_of.begin());
      if (pattern.height() >= pattern.width && PlaceOfRow(spare).field == "lagrangian") {
        throw BadInput(
            PlaceOfRow(spare),
            "the mass matrix is singular: the Lagrangian has no kinetic energy that gives " + name);
      }
      throw BadInput(place, absl::StrCat("an equation is missing: none is left to give ", name,
                                         ", and each state needs one"));
    }
    if (spare < pattern.height()) {
      throw BadInput(
          PlaceOfRow(spare),
          absl::StrCat("this equation is one too many: the others already give ",
                       pattern.Row(spare).empty() ? "every highest derivative"
                                                  : Unknown(pattern.Row(spare)[0]).first));
    }
    return row_of;
  }

  void CheckAtStart(const Jacobian& jacobian, const std::vector<int32_t>& row_of) const {
    const int32_t dependent =
        DependentRow(jacobian.pattern, tracer_.Run(jacobian.function, kUnknownsArgument + 1));
    if (dependent < 0) return;
    throw BadInput(
        PlaceOfRow(row_of[dependent]),
        absl::StrCat("the mass matrix is singular at the start, so the equations do not decide ",
                     Unknown(dependent).first,
                     "; look for a mass of zero, or an equation that repeats others"));
  }

 private:
  Statement Residual(const Equation& equation, ArrayInfo* result) {
    const auto& [left, right, ranges] = equation.syntax;
    Scope scope{.source = equation.source};
    for (const Syntax& range : ranges) EnterRange(tracer_, range, scope);
    const Expr value = Evaluate(tracer_, left, scope) - Evaluate(tracer_, right, scope);
    const Flattening row = Flatten(tracer_.graph(), scope.loops);
    tracer_.CheckCount(static_cast<double>(result->size + row.count), "equations",
                       equation.place());
    Statement statement{.loops = scope.loops,
                        .stores = {{result, row.position + result->size, value}}};
    places_.emplace_back(std::exchange(result->size, result->size + row.count), equation.place());
    if (!ReadsUnknown(value) && row.count > 0) {
      throw BadInput(
          equation.place(),
          absl::StrCat("this equation is one too many: it has no highest derivative left to decide",
                       DescribeNames(equation),
                       ". To define a helper, put its name alone on the left"));
    }
    for (const Statement& part :
         tracer_.Assemble(result, {statement}, equations_.unknowns()).body) {
      for (const Node* node : PostOrder(RootsOf(part))) {
        if (IsLinearIn(*node)) continue;
        throw BadInput(equation.place(),
                       "the highest derivatives must appear linearly" + DescribeNames(equation));
      }
    }
    return statement;
  }

  // Such as " (here `x''`)": the highest derivatives of the states that an equation names.
  std::string DescribeNames(const Equation& equation) const {
    std::string names;
    for (const Syntax* side : {&equation.syntax.left, &equation.syntax.right}) {
      ForEachUse(*side, [&](const Syntax& use) {
        const auto state = equations_.text().states.find(use.name);
        if (state == equations_.text().states.end() || names.size() > 60) return;
        const std::string name = Quoted(use.name + std::string(state->second.order, '\''));
        if (names.find(name) == std::string::npos)
          absl::StrAppend(&names, names.empty() ? "" : ", ", name);
      });
    }
    return names.empty() ? "" : " (here " + names + ")";
  }

  const Place& PlaceOfRow(int64_t row) const {
    return std::partition_point(places_.begin(), places_.end(),
                                [&](const auto& entry) { return entry.first <= row; })[-1]
        .second;
  }

  std::pair<std::string, Place> Unknown(int64_t column) const {
    for (const auto& variable : equations_.variables()) {
      for (const Piece& piece : variable->pieces) {
        const int64_t member = column - piece.first_unknown;
        if (piece.formula || member < 0 || member >= piece.count()) continue;
        const Group group{.name = variable->name(), .ranges = piece.box};
        return {Quoted(group.MemberName(member) + std::string(piece.order, '\'')), piece.place};
      }
    }
    throw std::logic_error("an unknown belongs to no variable");
  }

  Tracer& tracer_;
  const Equations& equations_;
  std::vector<std::pair<int64_t, Place>> places_;  // Of the equations, by their first rows.
};

// A mass on the diagonal divides, so a step must not jump over its zero.
Function WithMassesMarked(Tracer& tracer, const Jacobian& jacobian) {
  Function function = System::Tuned(jacobian.function);
  if (jacobian.pattern->entries() != jacobian.pattern->height()) return function;
  for (Statement& statement : function.body) {
    for (Store& store : statement.stores) {
      if (store.array != function.arguments.back() ||
          (store.value.sources() & (kFromTime | kFromState)) == 0)
        continue;
      store.value =
          Marked(SwitchKind::kPole, store.value, store.value, tracer.Label("the mass matrix"));
    }
  }
  return function;
}

// The same function with its rows in this order.
Function Reordered(const Function& residuals, const std::vector<int32_t>& rows) {
  Builder out(*residuals.arguments[0]->graph);
  std::vector<View> arguments = out.Arguments(residuals.arguments);
  const View result = std::exchange(arguments[kResult], out.Temporary(std::ssize(rows)));
  out.Call(residuals, arguments);
  const View order = IndexTable(out.graph(), rows);
  out.Assign(result, [&](Expr i) { return arguments[kResult][order[i]]; });
  return out.Finish();
}

}  // namespace

void DefineUnknowns(Tracer& tracer, const Equations& equations, const Lagrangian* lagrangian,
                    Array result, const std::vector<Statement>& rates) {
  const Array unknowns = equations.unknowns();
  if (unknowns->size == 0 && equations.implicit().empty()) return;
  MassMatrix mass(tracer, equations);
  const Function residuals = mass.Residuals(lagrangian, result, rates);
  Jacobian jacobian = JacobianOf(residuals, kUnknownsArgument, kResult, false);
  const std::vector<int32_t> row_of = mass.Match(*jacobian.pattern);
  if (!std::is_sorted(row_of.begin(), row_of.end())) {
    jacobian = JacobianOf(Reordered(residuals, row_of), kUnknownsArgument, kResult, false);
  }
  mass.CheckAtStart(jacobian, row_of);

  // The residual is M a + r, and so r where a is 0.
  Builder out(tracer.graph());
  const Array remainder = out.Temporary(unknowns->size);
  const Array matrix = out.Temporary(jacobian.pattern->entries());
  const Array zero = out.Map(unknowns->size, [](Expr /*i*/) { return Expr(0); });
  out.Call(WithMassesMarked(tracer, jacobian),
           {tracer.clock, tracer.state, tracer.parameters, tracer.modes, remainder, zero, matrix});
  const View solution = out.Solved({jacobian.pattern, matrix}, remainder);
  out.Assign(out.Argument(unknowns), [&](Expr i) { return -solution[i]; });
  tracer.Define(unknowns, out.Finish().body);
}

}  // namespace hooke
