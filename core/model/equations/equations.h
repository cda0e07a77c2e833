// Differential equations of any order, reduced to first order.
#pragma once

#include <memory>
#include <vector>

#include "core/model/equations/equation_text.h"
#include "core/model/equations/variable.h"

namespace hooke {

// Its steps are called in the order listed.
class Equations {
 public:
  // Declares the names that the equations define.
  Equations(Tracer& tracer, const v1::Scene& scene);

  // Works out the elements of each name, and counts the states.
  void Shape();
  int64_t positions() const { return positions_; }
  int64_t others() const { return others_; }

  // Gives them the first positions and velocities, and the first of the other states.
  void Lay();

  // The statements that store the derivatives of the states to `rates`, but for those of positions.
  // They may read unknowns().
  std::vector<Statement> Rates(Array rates);

  // Reports the mistakes in helpers that nothing has used.
  void CheckHelpers();

  // The highest derivatives that are given implicitly, and the equations that give them.
  Array unknowns() const { return unknowns_; }
  const std::vector<const Equation*>& implicit() const { return implicit_; }
  const EquationText& text() const { return text_; }
  const std::vector<std::shared_ptr<Variable>>& variables() const { return variables_; }

 private:
  Variable& VariableFor(const Syntax& use, const Source& source);
  void DeclareHelper(const Equation& equation);
  bool AddPiece(const Equation& equation, int order);
  void AddImplicitPieces(const Syntax& syntax, const Scope& scope, bool from_lagrangian,
                         bool own_elements_only);
  Expr RateOf(int64_t position);

  Tracer& tracer_;
  EquationText text_;
  ArrayInfo* unknowns_;
  std::vector<std::shared_ptr<Variable>> variables_;
  std::vector<std::shared_ptr<FunctionSymbol>> functions_;
  std::vector<const Equation*> unshaped_;
  std::vector<const Equation*> implicit_;
  absl::flat_hash_set<const Equation*> searched_;
  int64_t positions_ = 0;
  int64_t others_ = 0;
};

}  // namespace hooke
