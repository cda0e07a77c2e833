#pragma once

#include <string>

namespace hooke {

// Stands for all that decides the bits of a run: the core's sources, the compiler, and the math
// library's version and its family of functions for this processor.
const std::string& BuildStamp();

}  // namespace hooke
