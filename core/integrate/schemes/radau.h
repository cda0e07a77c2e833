#pragma once

#include "core/integrate/stepper.h"

namespace hooke {

// Radau IIA with three stages, of order 5 and L-stable (Hairer and Wanner, Solving Ordinary
// Differential Equations II, section IV.8). Its stages' changes of state solve
//
//   z_i = h sum_j a_ij f(t + c_j h, y + z_j),  and y1 = y + z_3.
//
// Simplified Newton iterations keep one Jacobian J. In the eigenvectors of the tableau, each needs
// a real solve with gamma/h - J and a complex one with (alpha + i beta)/h - J.
std::unique_ptr<Stepper> NewRadauStepper(const System& system);

}  // namespace hooke
