// Two quotients with a removable singularity at 0, and their derivatives of any order.
#pragma once

#include "core/expr/ir/graph.h"

namespace hooke {

// Of B(u) = u/(exp(u) - 1), the generating function of the Bernoulli numbers.
double BernoulliDerivative(double u, double order);

// Of sinc(x) = sin(x)/x.
double SincDerivative(double x, double order);

// A kBernoulli or kSinc of order 0 as plain ops, which give the same bits and run in vectors.
Expr QuotientWrittenOut(Op op, Expr u);

}  // namespace hooke
