// Removable singularities: zeros that a numerator and its denominator share.
#pragma once

#include <vector>

#include "core/expr/forms/exponentials.h"

namespace hooke {

// The factors whose zeros are zeros of `e` in the first order, such as `k` and `t` for sin(k*t).
std::vector<Expr> ZerosOf(Expr e);

// Whether the two are the same, or sums in proportion.
bool VanishTogether(Expr a, Expr b);

// Writes each factor f(u) of `product` that vanishes with one across the fraction as u * (f(u)/u),
// and cancels u. Those quotients that are made of exponentials go to `quotients`. Returns whether
// there was any such factor.
bool CancelZeros(Monomial& product, std::vector<ExponentialFactor>& quotients);

}  // namespace hooke
