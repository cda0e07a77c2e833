// The scene's `optimize`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/objective/measurements.h"
#include "core/model/objective/search_options.h"
#include "core/system/layout.h"

namespace hooke {

class Tracer;
namespace v1 {
class Optimize;
}  // namespace v1

enum class GradientMode : uint8_t { kAuto, kForward, kAdjoint };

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
    bool log = false;
    bool each = false;
    std::vector<int64_t> first_index;  // Along each entry of `shape`.
  };

  // How many times the search holds a varied parameter.
  int64_t Copies(const Varied& one) const { return one.each ? std::ssize(fit->experiments) : 1; }
  // An `at` of the cost. Its flags, among the parameters, say whether the run has got there.
  struct Waypoint {
    std::string text;
    int64_t flags = 0;
    int64_t count = 0;
  };

  GradientMode gradient = GradientMode::kAuto;
  bool reads_path = false;  // Whether the cost reads more than the final state.
  int64_t integrals = 0;
  std::vector<Group> hidden;  // The names of those.
  std::vector<Waypoint> waypoints;

  std::vector<Varied> varied;
  bool maximize = false;
  int64_t iterations = 0;
  bool iterations_given = false;
  SearchOptions search;
  std::optional<Measurements> fit;  // In place of a cost.
};

// Sets the system's cost. Everything else must be traced already.
Objective TraceObjective(Tracer& tracer, const v1::Optimize& optimize);

// Adds `fit` and `search`, which need the system's layout.
void CompleteObjective(Tracer& tracer, const v1::Optimize& optimize, Objective& objective);

}  // namespace hooke
