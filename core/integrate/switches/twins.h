// Finds switches that are one condition in two spellings, as T < 20 and T + 273.15 < 293.15 are.
//
// Their surfaces are then level sets of the same quantity, so their gradients are parallel
// everywhere. That is tested along two directions, at the state and at a point beside it.
#pragma once

#include <span>
#include <vector>

#include "core/integrate/run/run.h"

namespace hooke {

struct Twin {
  int64_t index = 0;
  double sign = 1;  // Of its surface's gradient against that of the first of its group.
};

// The groups of two or more among `switches`, which the state is on or very close to.
std::vector<std::vector<Twin>> TwinsAmong(const Run& run, std::span<const int64_t> switches);

}  // namespace hooke
