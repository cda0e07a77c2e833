// The parameters that no longer matter once a run has started.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/model.h"

namespace hooke {

// Those that only starting values read, or nothing does. A cost counts as a reader, since a session
// can be optimized. It errs toward "read".
class UnreadParameters {
 public:
  explicit UnreadParameters(const Model& model);

  // A warning if setting `name` has no effect, but only the first time that it is asked.
  std::optional<std::string> WarnOnce(const std::string& name);

 private:
  std::shared_ptr<const Layout> layout_;
  std::vector<bool> silent_;  // For each parameter, whether it is read or has been warned of.
};

}  // namespace hooke
