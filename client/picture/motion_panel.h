// Draws how the things of a scene moved, as on a photograph with several flashes.
#pragma once

#include <vector>

#include "client/picture/chart.h"
#include "client/picture/figure.h"

namespace hooke::client {

struct Trail {
  std::string name;
  std::vector<Vector3> points;
};

// Shows `figure` in each of the `samples`, which must not be empty, and the last one strongest. A
// scene in space is seen from the side that shows most of it, with gravity downward.
Panel MotionPanel(const Figure& figure, const std::vector<std::vector<double>>& samples,
                  const std::vector<Trail>& trails);

}  // namespace hooke::client
