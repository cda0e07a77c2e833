// Rewrites formulas that cancel or overflow as people type them into equal ones that do not.
//
// Anything else is left as it is, with the rounding that it was written with.
#pragma once

#include <functional>

#include "core/expr/ir/algebra.h"

namespace hooke {

// a + b, where exp(u) - 1, 1 - cos(u) and their kin keep their digits near u = 0.
Expr StableSum(Expr a, Expr b);

// log(a), where `a` may be near 1, or a sum of exponentials that overflows.
Expr StableLog(Expr a);

// A product or quotient, in which 0/0 has its limit, and ratios of exponentials or of steep powers
// overflow only if their value does. `is_pole` tells the kSwitch nodes that mark a divisor with one
// of its sums; those that still divide are marked on the result.
Expr StableProduct(Expr product, const std::function<bool(const Node&)>& is_pole);

// `load`, the entry of an array that holds `value`, in a form that those above can see through.
Expr EntryStandingFor(Expr load, Expr value);

}  // namespace hooke
