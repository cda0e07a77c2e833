// The server's log, on standard error. It keeps spdlog's headers in one file.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace hooke::server {

enum class LogLevel : uint8_t { kDebug, kInfo, kWarning, kError };

struct LogOptions {
  LogLevel level = LogLevel::kInfo;
  // One JSON object a line, in place of text.
  bool json = false;
};

// Names and values that follow a message.
using LogFields = std::vector<std::pair<std::string, std::string>>;

// Call it once, before any other thread starts.
void StartLogging(const LogOptions& options);

bool IsLogged(LogLevel level);

// Control characters are escaped, so that text from a user cannot forge a line. Thread-safe.
void Log(LogLevel level, const std::string& message, const LogFields& fields = {});
void LogInfo(const std::string& message, const LogFields& fields = {});
void LogWarning(const std::string& message, const LogFields& fields = {});
void LogError(const std::string& what, const absl::Status& cause, const LogFields& fields = {});

}  // namespace hooke::server
