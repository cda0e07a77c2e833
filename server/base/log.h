// The server's log, on standard error. It keeps spdlog's headers in one file.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace hooke::server {

// Call it once, before any other thread starts.
void StartLogging(bool errors_only);

// Control characters are escaped, so that text from a user cannot forge a line. Thread-safe.
void LogInfo(const std::string& message);
void LogWarning(const std::string& message);
void LogError(const std::string& what, const absl::Status& cause);

}  // namespace hooke::server
