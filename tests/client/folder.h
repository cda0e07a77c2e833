// A temporary working folder for one test.
#pragma once

#include <filesystem>
#include <system_error>

#include "tests/shared/support.h"

namespace hooke::client {

// Is the working folder while it lives, and is then removed with all in it.
class ScratchFolder : public TemporaryDirectory {
 public:
  ScratchFolder() { std::filesystem::current_path(*this / "."); }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::current_path(before_, ignored);
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
};

}  // namespace hooke::client
