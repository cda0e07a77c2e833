// Neural networks. Their weights are a list parameter of the network's name.
#pragma once

#include <memory>
#include <vector>

#include "core/model/language/tracer.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

class Networks {
 public:
  // Declares their names.
  Networks(Tracer& tracer, const v1::Scene& scene);

  // Adds the weights to the parameters.
  void AddWeights();
  // Reports the mistakes in networks that nothing has read, and returns the weights' names.
  std::vector<Group> Finish();

 private:
  class Network;

  std::vector<std::shared_ptr<Network>> networks_;
};

}  // namespace hooke
