#pragma once

#include <span>
#include <vector>

#include "core/system/definition.h"

namespace hooke {

// Whether any of `functions` reads each parameter of `system`, directly or through a dependent
// parameter. It errs toward yes.
std::vector<bool> ParametersReadBy(const Definition& system,
                                   std::span<const Function* const> functions);

}  // namespace hooke
