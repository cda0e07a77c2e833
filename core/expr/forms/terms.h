// Expressions taken apart into sums and products, so that two spellings of a formula can be
// compared.
//
// Each function here looks a bounded way into an expression, and takes what lies deeper as a whole.
#pragma once

#include <optional>
#include <vector>

#include "core/expr/ir/algebra.h"

namespace hooke {

struct Factor {
  bool IsWhole() const { return power == std::floor(power); }

  Expr base;
  double power = 1;  // Whole, or with a half for a square root.
};

// A number times powers of distinct expressions.
struct Monomial {
  void Multiply(Expr base, double power);
  void Multiply(const Monomial& other, double power);
  // Multiplies by the factors of `e`.
  void MultiplyOut(Expr e, double power);

  // 0 if `base` is no factor.
  double PowerOf(Expr base) const;
  // Whether the two differ in nothing but their coefficients.
  bool IsLike(const Monomial& other) const;

  // The coefficient times the factors of positive power, and the product of the rest.
  Expr Numerator() const;
  Expr Denominator() const;
  Expr Value() const { return Numerator() / Denominator(); }

  double coefficient = 1;
  std::vector<Factor> factors;
};

Monomial FactorsOf(Expr e);
std::vector<Expr> SummandsOf(Expr e);

// What the entry of a helper array stands for, if it says so; otherwise `e`.
Expr Unwrapped(Expr e);

// r such that a = r*b, where both are sums: `V + 40` is 10 times `0.1*V + 4`, and `V - h` is k
// times `V/k - h/k`.
std::optional<Monomial> Proportion(Expr a, Expr b);

// The multiple of `direction` that `e` has among its terms, once both are multiplied out; or 0.
double ShareOf(Expr e, Expr direction);

// a + scale*b, with the terms that cancel on paper left out.
Expr Combined(Expr a, double scale, Expr b);

}  // namespace hooke
