// Where the roots of many strands stand.
#pragma once

#include <string>
#include <vector>

#include "core/model/mechanics/space/vectors.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

struct Root {
  // The place of a point that is given along the root's axes.
  Vector Placed(const Vector& local) const;

  Vector position;
  std::vector<Vector> axes;  // The last is the surface's normal.
};

// Root `i` of `count`. They follow a golden spiral, which covers a surface evenly for any count,
// and the seeds move each by less than the distance to the next.
Root GrownRoot(Tracer& tracer, const std::string& field, const v1::Growth& growth, int dimensions,
               Expr i, int64_t count);

}  // namespace hooke
