// The row about sweeps. JAX_PYTHON names a Python that has JAX.
#pragma once

namespace hooke::benchmarks {

void LorenzSweep();

}  // namespace hooke::benchmarks
