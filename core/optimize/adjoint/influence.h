#pragma once

#include <span>
#include <vector>

#include "core/expr/passes/interval.h"
#include "core/system/definition.h"

namespace hooke {

// Which of a system's numbers some of its parameters can change. It errs toward "can".
class Influence {
 public:
  Influence(const Definition& system, std::span<const int64_t> varied);

  // Whether they reach any of the parameters at these addresses.
  bool Reaches(Range addresses) const;
  // Whether they reach each result of a function of the system, directly or through the state.
  std::vector<bool> Results(const Function& function) const;

 private:
  // Marks the parameters that `function` computes from marked ones, and returns its marked results.
  static std::vector<bool> Spread(const Function& function, std::vector<bool>& parameters);

  std::vector<bool> parameters_;
};

}  // namespace hooke
