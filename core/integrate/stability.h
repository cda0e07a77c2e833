// How long a fixed step may be before errors grow.
#pragma once

#include <optional>
#include <string>

#include "core/integrate/run.h"

namespace hooke {

// If the run's fixed step is unstable for the model's fastest modes at `state`: that, and the
// largest stable step, in words. The limit comes from the Jacobian's outermost eigenvalues, and
// from trying the method itself on a test equation for each, so it holds for any method.
std::optional<std::string> Instability(const Run& run, const double* state);

}  // namespace hooke
