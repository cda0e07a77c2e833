// The scene's `optimize`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hooke {

class Tracer;
namespace v1 {
class Optimize;
}  // namespace v1

struct Objective {
  // A parameter, or one entry of a list, or a whole list.
  struct Varied {
    std::string name;
    std::vector<int64_t> shape;
    int64_t offset = 0;  // Among the system's parameters.
    int64_t count = 0;
    std::optional<int64_t> set_flags;
    double min = 0;  // Infinite if there is no bound.
    double max = 0;
  };

  std::vector<Varied> varied;
  bool maximize = false;
  int64_t iterations = 0;
};

// Sets the system's cost. Everything else must be traced already.
Objective TraceObjective(Tracer& tracer, const v1::Optimize& optimize);

}  // namespace hooke
