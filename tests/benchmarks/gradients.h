// The rows about gradients. JAX_PYTHON names a Python that has JAX, SciPy and CasADi.
#pragma once

namespace hooke::benchmarks {

void TriangleGradient();
void TriangleColdStart();
void ManyParameters();
void LongGradient();

}  // namespace hooke::benchmarks
