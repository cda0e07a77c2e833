#pragma once

namespace hooke::benchmarks {

// Free bodies against MuJoCo, and ten times as many.
void TumblingBodies();

}  // namespace hooke::benchmarks
