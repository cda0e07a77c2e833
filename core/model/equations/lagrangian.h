// The Euler-Lagrange equations, by differentiating the Lagrangian's graph.
#pragma once

#include <vector>

#include "core/model/equations/equations.h"

namespace hooke {

class Lagrangian {
 public:
  // Requires equations that have one.
  Lagrangian(Tracer& tracer, const Equations& equations);

  // The pieces of its coordinates.
  const std::vector<const Piece*>& coordinates() const { return coordinates_; }

  // Writes d/dt dL/dv - dL/dq for each coordinate, in order, as the state moves at `rates`.
  void TraceResiduals(Builder& out, const View& rates, const View& residuals) const;

  // See Definition::momenta. `rates` is the system's finished function.
  Function Momenta(const Function& rates) const;

  LagrangianTerms Terms() const;

 private:
  Tracer& tracer_;
  std::vector<const Piece*> coordinates_;
  Function value_;
  Function gradient_;  // Of the Lagrangian by the state.
};

}  // namespace hooke
