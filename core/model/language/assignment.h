// `name: value`, where the name may be an array with open indices, as in `u[i]: sin(i*dx)`.
#pragma once

#include <string>
#include <vector>

#include "core/model/language/indexing.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

// What an assignment gives to the elements of one slice.
struct Assigned {
  // Calls `visit` with the position in the slice of each element, in the order of the passes.
  void ForEachPosition(Graph& graph, const std::function<void(int64_t)>& visit) const;

  ArraySlice slice;
  std::vector<Loop> loops;
  Expr position;
  Expr value;
  double count = 0;
};

// `locals` are more names that the value may read, and `draws` keys the noise that has no key.
// Fails if the name is nothing that can be set.
std::vector<Assigned> Assign(Tracer& tracer, const v1::Assignment& assignment,
                             const std::string& field,
                             const std::vector<std::pair<std::string, Expr>>& locals = {},
                             Draws* draws = nullptr);

}  // namespace hooke
