#include "core/integrate/run/build_stamp.h"

#include "core/expr/ir/math_library.h"

namespace hooke {

const std::string& BuildStamp() {
  static const auto* const stamp = new std::string(
#include "hooke/source_hash.inc"
      " " __VERSION__ " " + MathLibraryFamily());
  return *stamp;
}

}  // namespace hooke
