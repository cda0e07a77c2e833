// The files that are installed with the server.
#pragma once

#include <filesystem>
#include <system_error>

namespace hooke::server {

// `share/hooke` beside the program's own folder, in a build as in an installation.
inline std::filesystem::path SharedFolder() {
  std::error_code ignored;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
  return program.parent_path().parent_path() / "share" / "hooke";
}

}  // namespace hooke::server
