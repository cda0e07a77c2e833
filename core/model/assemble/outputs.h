// Expressions that are reported beside the state, and those that should stay constant.
#pragma once

#include <memory>
#include <vector>

#include "core/model/language/tracer.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

class World;

class Outputs {
 public:
  // Declares their names, after all others.
  Outputs(Tracer& tracer, const v1::Scene& scene);

  // Sets the system's outputs and conserved quantities, and returns the outputs' columns.
  // `world` may be null.
  std::vector<Group> Trace(World* world);

 private:
  class Output;

  Tracer& tracer_;
  const v1::Scene& scene_;
  std::vector<std::shared_ptr<Output>> outputs_;
};

}  // namespace hooke
