#pragma once

#include <span>
#include <vector>

#include "core/expr/passes/interval.h"
#include "core/system/definition.h"

namespace hooke {

// Activity analysis: which of a system's numbers some of its parameters can change. It errs toward
// "can".
class ActivityAnalysis {
 public:
  ActivityAnalysis(const Definition& system, std::span<const int64_t> varied);

  // Whether any of the parameters at these addresses is active: whether the varied ones can change
  // it.
  bool AnyActive(Range addresses) const;
  // Whether each result of a function of the system is active, directly or through the state.
  std::vector<bool> Results(const Function& function) const;

 private:
  // Marks the parameters that `function` computes from marked ones, and returns its marked results.
  static std::vector<bool> Propagate(const Function& function, std::vector<bool>& parameters);

  std::vector<bool> parameters_;
};

}  // namespace hooke
