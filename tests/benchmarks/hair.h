#pragma once

#include <vector>

#include "tests/benchmarks/measure.h"

namespace hooke::benchmarks {

// One strand against Eigen, Bullet and MuJoCo, and a head of them.
std::vector<Row> HairRows();

}  // namespace hooke::benchmarks
