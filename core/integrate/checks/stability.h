// How long a fixed step may be before errors grow.
#pragma once

#include <optional>
#include <string>

#include "core/integrate/run/run.h"

namespace hooke {

// If the run's fixed step is unstable for the model's fastest modes at `state`: that, and the
// largest stable step, in words. The limit comes from the Jacobian's outermost eigenvalues, and
// from trying the method itself on a test equation for each, so it holds for any method.
std::optional<std::string> Instability(const Run& run, const double* state);

// The state at which the model is stiffest on its true path from `sound`, at `time`, to the end of
// the run, as a rough stiff run with no events finds it. A state that an unstable step has reached
// may be far stiffer than any on that path. Empty for a large system.
std::vector<double> StiffestStateFrom(const Run& run, double time, std::span<const double> sound);

// Instability finds none while dt times the size of every eigenvalue is below this: for any method,
// and for one explicit method.
inline constexpr double kAlwaysStableReach = 0.6;
double StableReach(const Method& method);

}  // namespace hooke
