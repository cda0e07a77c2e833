// Forward sensitivities, as a larger system that any method can integrate.
//
// Beside y' = f(t, y, p), it holds s = dy/dp along each direction, with the variational equation
//
//   s' = f_y s + f_p.
//
// Integrating it with a fixed step gives the exact derivative of the steps taken. An adaptive
// method holds the derivatives to its tolerance, as it does the states.
#pragma once

#include "core/system/definition.h"

namespace hooke {

// Where things are in the parameters of a system with sensitivities: the parameters, then their
// derivatives, and then the derivative of the present instant, which is 0 except at an event.
struct SensitivityLayout {
  static SensitivityLayout Of(const Definition& definition);

  int64_t Derivative(int64_t parameter, int64_t direction) const {
    return parameters + parameter * directions + direction;
  }
  int64_t TimeShift(int64_t direction) const { return Derivative(parameters, direction); }
  int64_t size() const { return TimeShift(directions); }

  int64_t parameters = 0;
  int64_t directions = 0;
};

inline constexpr int64_t kMostDirections = 16;

// How many directions each run carries, so that the fewest runs cover `count` parameters evenly.
int64_t DirectionsFor(int64_t count);

// The step along a parameter's direction: a power of two near its size. Derivatives are then in the
// states' own units, so that the states' tolerances suit them.
double DirectionLength(double value);

// A function of `plain` for its system with sensitivities, each result followed by its derivatives.
Function WithDerivatives(const Definition& plain, int64_t directions, const Function& function);

// `plain` with each state, and each entry of a result that is not about switches, followed by its
// derivative along `directions` directions. The parameters' derivatives start at 0.
Definition WithSensitivities(const Definition& plain, int64_t directions);

}  // namespace hooke
