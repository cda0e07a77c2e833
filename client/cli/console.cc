#include "client/cli/console.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "scene_file/text_file.h"

namespace hooke::client {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view kEraseLine = "\r\x1b[K";
constexpr auto kFirstProgress = std::chrono::milliseconds(500);
constexpr auto kBetweenProgress = std::chrono::milliseconds(100);

const Clock::time_point kStart = Clock::now();
Clock::time_point next_progress = kStart + kFirstProgress;
std::string progress_line;
std::atomic<bool> progress_showing = false;

// There is nowhere to report a failure to write to standard error.
void WriteError(std::string_view text) { std::ignore = WriteAll(STDERR_FILENO, text); }

// The width of the terminal that may take a progress line, or 0 if there is none.
size_t ProgressWidth() {
  const char* terminal = std::getenv("TERM");
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || tcgetpgrp(STDERR_FILENO) != getpgrp() ||
      (terminal != nullptr && std::string_view(terminal) == "dumb")) {
    return 0;
  }
  return size.ws_col;
}

}  // namespace

absl::Status Print(std::string_view data) {
  if (data.empty()) return absl::OkStatus();
  if (progress_showing && isatty(STDOUT_FILENO) != 0) EraseProgress();
  if (WriteAll(STDOUT_FILENO, data)) return absl::OkStatus();
  return absl::AbortedError(
      absl::StrCat("cannot write to standard output: ", std::strerror(errno)));
}

void Say(const std::string& lines) {
  EraseProgress();
  std::string text;
  for (const absl::string_view part : absl::StrSplit(absl::StripSuffix(lines, "\n"), '\n')) {
    absl::StrAppend(&text, Printable(std::string(part)), "\n");
  }
  WriteError(text);
}

void SetProgress(std::string line) { progress_line = std::move(line); }

void Idle() {
  const Clock::time_point now = Clock::now();
  if (now < next_progress) return;
  next_progress = now + kBetweenProgress;

  pollfd output{.fd = STDOUT_FILENO};
  if (poll(&output, 1, 0) > 0 && (output.revents & POLLERR) != 0) raise(SIGPIPE);

  const size_t width = progress_line.empty() ? 0 : ProgressWidth();
  if (width == 0) return;
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(now - kStart).count();
  progress_showing = true;
  WriteError(std::string(kEraseLine) +
             absl::StrCat(progress_line, "  (", seconds, " s)").substr(0, width - 1));
}

void EraseProgress() {
  if (progress_showing.exchange(false)) WriteError(kEraseLine);
}

}  // namespace hooke::client
