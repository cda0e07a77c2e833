#pragma once

#include <string>

namespace hooke {

// Names the library functions that this processor uses. Those of another family round differently.
std::string MathLibraryFamily();

}  // namespace hooke
