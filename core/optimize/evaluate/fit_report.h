// What a finished fit says besides its parameters.
#pragma once

#include <span>

#include "core/optimize/evaluate/fit_run.h"
#include "core/optimize/evaluate/search_space.h"
#include "hooke/v1/results.pb.h"

namespace hooke {

// The standard errors, series and their warnings, from a finished `run` at the best `point`. If
// that has no residuals, no standard error is known. `accuracy` is the run's relative error. If
// the fit is on a plateau or explains almost nothing, `stop_reason` says so.
v1::Optimum ReportFit(const Measurements& fit, const SearchSpace& space,
                      std::span<const double> point, FitRun& run, double accuracy);

}  // namespace hooke
