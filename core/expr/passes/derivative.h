// Exact derivatives of expressions and functions, forward and in reverse.
//
// A branch that is not taken spoils no derivative, and a root at zero spoils none that is finite.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/expr/ir/program.h"

namespace hooke {

// Derivatives of expressions along one direction.
class Differentiator {
 public:
  // `of_load` gives the derivative of each load.
  explicit Differentiator(std::function<Expr(const Node&)> of_load);

  // Makes `e` an independent variable with this derivative.
  void Seed(Expr e, Expr derivative);
  Expr operator()(Expr e) { return fold_(e).derivative; }

 private:
  struct Value {
    Value() = default;
    explicit Value(double /*constant*/) {}
    Expr derivative;
  };
  Folder<Value> fold_;
};

// The partial derivative of `e` by `variable`, with all that is not computed from it held fixed.
Expr Derivative(Expr e, Expr variable);

// A load, and a derivative by it.
struct LoadDerivative {
  const Node* load = nullptr;
  Expr derivative;
};

// Which products of a reverse sweep give 0 for a factor of 0, even if the other is not finite.
// Guards are slow, and change no derivative that is finite without them but for its rounding.
enum class Guards : uint8_t {
  kNone,
  kInBranches,  // Those that only a branch uses, which may not be taken.
  kAll,
};

// The derivatives of sum(weights[k] * values[k]) by the loads from arrays that `active` accepts,
// in one reverse sweep. Loads that it does not depend on are left out.
std::vector<LoadDerivative> Gradient(std::span<const Expr> values, std::span<const Expr> weights,
                                     const std::function<bool(Array)>& active,
                                     Guards guards = Guards::kInBranches);

// `function` with one more argument for each position in `active`: that argument's derivative along
// `directions` directions, with entry i's direction d at i*directions + d. It computes the values
// too.
Function Tangent(const Function& function, std::span<const int> active, int64_t directions = 1);

// `function` with one more argument for each position in `active`: that argument's adjoint. It
// computes the values, reads the adjoints of results (and may overwrite them), and adds to those
// of inputs.
Function Adjoint(const Function& function, std::span<const int> active,
                 Guards guards = Guards::kInBranches);

}  // namespace hooke
