// Explains why a run cannot go on: which variable is to blame, the likely cause and a remedy.
#pragma once

#include <span>

#include "core/integrate/run/run.h"

namespace hooke {

double LargestSize(std::span<const double> values);

// A fixed step led to `next`, which is not finite. `sound` is a recent state of ordinary size.
absl::Status ExplainBlowUp(const Run& run, std::span<const double> next,
                           std::span<const double> sound);

// An implicit fixed step found no solution.
absl::Status ExplainDivergence(const Run& run);

// An adaptive step has shrunk to rounding. `next` is the last one tried.
absl::Status ExplainCollapse(const Run& run, std::span<const double> next);

// Adaptive steps have stayed at about `step` for so long that the run would never end.
absl::Status ExplainCrawl(const Run& run, double step);

// Warns, once, that `cg` or `pcg` ran out of iterations.
void WarnOfInexactSolve(Run& run);

}  // namespace hooke
