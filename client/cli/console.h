// Standard output, which takes data, and standard error, which takes all else.
// Use these from the main thread alone.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace hooke::client {

// Writes to standard output at once. ABORTED if that fails, as on a full disk.
absl::Status Print(std::string_view data);

// Writes to standard error, ending the last line if need be.
void Say(const std::string& lines);

template <typename Strings>
void Warn(const Strings& warnings) {
  for (const std::string& warning : warnings) Say("warning: " + warning);
}

// Sets the progress line. It appears only on a terminal, and only once the command has taken a
// while.
void SetProgress(std::string line);

// Call it often while waiting. Redraws the progress line, and raises SIGPIPE if the reader of
// standard output has gone.
void Idle();

// Erases the progress line if it is showing. Safe in a signal handler.
void EraseProgress();

}  // namespace hooke::client
