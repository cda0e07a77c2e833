#pragma once

#include <string>
#include <vector>

namespace hooke {

// The values of `optimize.method`, in the order of SearchOptions::Method.
inline std::vector<std::string> OptimizerNames() {
  return {"", "lbfgs", "levenberg_marquardt", "adam", "gradient_descent", "global"};
}

}  // namespace hooke
