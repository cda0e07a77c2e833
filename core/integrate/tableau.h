// Explicit Runge-Kutta methods as data.
#pragma once

#include <span>
#include <vector>

namespace hooke {

struct Tableau {
  // The node of a stage: the sum of its row.
  double Node(size_t stage) const;

  std::vector<std::vector<double>> a;  // Row k has k entries.
  std::vector<double> b;
};

// The highest order, up to 8, whose conditions `tableau` meets. 0 if its weights do not sum to 1.
int OrderOf(const Tableau& tableau);

// A method with error estimates and an interpolant of its own. Stage b.size() is the derivative at
// the step's end, and any after it serve the interpolant alone.
struct EmbeddedTableau {
  Tableau method;
  // The weights of the error. With two sets, the second is of a lower order, and they are combined
  // into an estimate of a higher order than either.
  std::vector<std::vector<double>> errors;
  int error_order = 0;
  std::vector<std::vector<double>> extra_stages;
  // The weights of each term that the interpolant has beyond the cubic Hermite one. See Nested.
  std::vector<std::vector<double>> interpolant;
  // About the longest stable step times the fastest rate of decay.
  double stability_limit = 0;
};

const Tableau& EulerTableau();
const Tableau& MidpointTableau();
const Tableau& HeunTableau();
const Tableau& Rk4Tableau();
const EmbeddedTableau& Dopri5Tableau();
const EmbeddedTableau& Dop853Tableau();

}  // namespace hooke
