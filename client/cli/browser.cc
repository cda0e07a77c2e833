#include "client/cli/browser.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace hooke::client {
namespace {

// The program that opens a link or a file, or null.
const char* Opener() {
  if (const char* chosen = std::getenv("BROWSER")) return chosen;
  const bool desktop =
      std::getenv("DISPLAY") != nullptr || std::getenv("WAYLAND_DISPLAY") != nullptr;
  return desktop ? "xdg-open" : nullptr;
}

}  // namespace

Browser::~Browser() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

void Browser::Open(const std::string& link) {
  const char* opener = Opener();
  if (opener == nullptr) return;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  // In a process group of its own, it outlives Ctrl-C.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::string program = opener;
  std::string argument = link;
  const std::array<char*, 3> arguments = {program.data(), argument.data(), nullptr};
  posix_spawnp(nullptr, opener, &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
}

absl::Status Browser::OpenSecretly(const std::string& link) {
  if (Opener() == nullptr) return absl::OkStatus();
  std::error_code error;
  const std::filesystem::path temporary = std::filesystem::temp_directory_path(error);
  std::string folder = std::filesystem::absolute(temporary / "hooke-view-XXXXXX", error);
  if (temporary.empty() || mkdtemp(folder.data()) == nullptr) {
    return absl::AbortedError(
        absl::StrCat("cannot make a temporary folder: ", std::strerror(errno)));
  }
  folder_ = folder;
  const std::string page = folder_ / "open.html";
  std::ofstream file(page);
  file << R"(<!doctype html><title>hooke</title><meta http-equiv="refresh" content="0; url=)"
       << absl::StrReplaceAll(link, {{"&", "&amp;"}, {"\"", "&quot;"}}) << "\">\n";
  if (!file.flush()) return absl::AbortedError("cannot write " + page);
  Open("file://" +
       absl::StrReplaceAll(page, {{"%", "%25"}, {" ", "%20"}, {"#", "%23"}, {"?", "%3F"}}));
  return absl::OkStatus();
}

}  // namespace hooke::client
