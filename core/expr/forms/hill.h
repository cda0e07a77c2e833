// Hill terms such as x^n/(K^n + x^n), whose powers may overflow or underflow.
#pragma once

#include "core/expr/forms/terms.h"

namespace hooke {

// Whether `factor` is a power whose exponent is large, or may be.
bool IsSteep(const Factor& factor);

// Replaces each such ratio in `product` by one of powers of min(x/K, K/x). Returns whether it found
// any.
bool ScaleHillTerms(Monomial& product);

}  // namespace hooke
