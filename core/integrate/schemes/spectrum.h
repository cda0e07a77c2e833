// The fastest rates of a system, from products with its Jacobian. No matrix is formed.
#pragma once

#include <complex>
#include <vector>

#include "core/system/system.h"

namespace hooke {

// Use it from one thread at a time.
class Spectrum {
 public:
  explicit Spectrum(const System& system);

  // About the size of the Jacobian's largest eigenvalue, by a dozen power iterations. 0 if it is
  // not finite.
  double Radius(const Point& at);

  // Estimates of its outermost eigenvalues, largest first, one of each conjugate pair.
  std::vector<std::complex<double>> Outermost(const Point& at);

 private:
  void Multiply(const Point& at, const double* vector, double* product);

  const System& system_;
  LazyMachine multiply_;
  std::vector<double> vector_, product_;
};

}  // namespace hooke
