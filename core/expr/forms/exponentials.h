// Products and ratios of sums of exponentials, in a form that overflows only if its value does.
#pragma once

#include <optional>
#include <vector>

#include "core/expr/forms/terms.h"

namespace hooke {

// The sum of c_j exp(z_j), with no two exponents alike.
struct ExponentialSum {
  struct Summand {
    Expr coefficient;
    Expr exponent;
  };

  // Nothing unless `e` is exp, expm1, sinh or cosh, or a sum with one of them in a term.
  static std::optional<ExponentialSum> Of(Expr e);

  // Whether it is c (exp(z_1) - exp(z_0)).
  bool IsDifference() const;
  // z_1 - z_0.
  Expr Gap() const { return Combined(terms[1].exponent, -1, terms[0].exponent); }

  std::vector<Summand> terms;
};

// Removes the factors of `term` that are exp(z), and returns the exponent of their product.
Expr TakeExponent(Monomial& term);

struct ExponentialFactor {
  ExponentialSum sum;
  double power = 1;
  bool over_gap = false;  // Whether `sum`, a difference, is divided by its gap.
};

// Whether the product as it is written may meet infinity over infinity, or 0 times infinity.
bool MayOverflow(const std::vector<ExponentialFactor>& factors);

Expr ExponentialProduct(const std::vector<ExponentialFactor>& factors);

// log(sum), which must have several terms.
Expr LogOfExponentials(const ExponentialSum& sum);

}  // namespace hooke
