// Adaptive methods against their peers, each at the tolerance that it needs for the same error.
#pragma once

namespace hooke::benchmarks {

void RacePleiades();
void RaceStiff();
// Writes time against error for all of them to docs/pictures/work-precision.svg.
void PlotWorkPrecision();

}  // namespace hooke::benchmarks
