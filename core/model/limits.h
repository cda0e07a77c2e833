#pragma once

#include <cstdint>

namespace hooke {

// What a scene may ask for. Past one, it is refused with a message that names the limit.
struct Limits {
  // Brackets, calls and helpers inside one another.
  int64_t nesting = 200;
  // Continuous states, and entries of any one list.
  int64_t states = 20'000'000;
  // Operations in the model's graph, which bounds the work of compiling it.
  int64_t graph_nodes = 20'000'000;
  // Passes through the body of any one loop or sum, in one evaluation of the model.
  int64_t loop_passes = 1'000'000'000;
};

}  // namespace hooke
