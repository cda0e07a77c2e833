// What the implicit methods share.
#pragma once

#include "core/integrate/schemes/scheme.h"

namespace hooke {

// The squared norm of an interpolant's error inside a step that ends at `after`.
//
// A stiff method lands on a slow solution however long its step is, so its usual estimate says
// nothing of the samples in between. This one solves with `matrix`, which is about I/h - J, for the
// defect f(t, u) - u' of the interpolant u at `fraction` of the step.
Expr InterpolationError(StepTracer& trace, const Interpolation& interpolation, double fraction,
                        const Matrix& matrix, const View& after);

// Cubic Hermite interpolation whose slopes are drawn toward the chord in stiff directions, where
// h*f would overshoot by the ratio of the step to the time of decay.
Interpolation DampedInterpolation(StepTracer& trace, const StepResults& after);

}  // namespace hooke
