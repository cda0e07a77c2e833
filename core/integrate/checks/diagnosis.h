// Explains why a run cannot go on: which variable is to blame, the likely cause and a remedy.
#pragma once

#include <span>

#include "core/integrate/run/run.h"

namespace hooke {

// A fixed step led to `next`, which is not finite. `sound` is a recent state of ordinary size, and
// `usual_size` that size, or 0 if none is known.
absl::Status ExplainBlowUp(const Run& run, std::span<const double> next,
                           std::span<const double> sound, double usual_size);

// An implicit fixed step found no solution.
absl::Status ExplainDivergence(const Run& run);

// An adaptive step has shrunk to rounding. `next` is the last one tried.
absl::Status ExplainUnderflow(const Run& run, std::span<const double> next, double usual_size);

// Adaptive steps have stayed at about `step` for so long that the run would never end.
absl::Status ExplainCrawl(const Run& run, double step);

// Warns, once, that `cg` or `pcg` ran out of iterations.
void WarnOfInexactSolve(Run& run);

}  // namespace hooke
