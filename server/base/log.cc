#include "server/base/log.h"

#include <google/protobuf/stubs/common.h>

#include <array>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"

namespace hooke::server {
namespace {

bool log_as_json = false;

spdlog::level::level_enum SpdlogLevel(LogLevel level) {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  return kLevels[static_cast<size_t>(level)];
}

std::string JsonString(const std::string& text) {
  const bool utf8 = google::protobuf::internal::IsStructurallyValidUTF8(text);
  std::string json = "\"";
  for (const unsigned char byte : text) {
    if (byte < ' ' || byte == '"' || byte == '\\' || byte == 0x7F || (byte > 0x7F && !utf8)) {
      absl::StrAppendFormat(&json, "\\u%04x", byte);
    } else {
      json += static_cast<char>(byte);
    }
  }
  return json + '"';
}

}  // namespace

void StartLogging(const LogOptions& options) {
  log_as_json = options.json;
  spdlog::set_default_logger(spdlog::stderr_logger_mt("hooke-server"));
  spdlog::set_pattern(options.json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})"
                                   : "%Y-%m-%dT%H:%M:%S.%eZ %n %l: %v",
                      spdlog::pattern_time_type::utc);
  spdlog::set_level(SpdlogLevel(options.level));
}

bool IsLogged(LogLevel level) { return spdlog::should_log(SpdlogLevel(level)); }

void Log(LogLevel level, const std::string& message, const LogFields& fields) {
  std::string line =
      log_as_json ? R"("message":)" + JsonString(message) : absl::Utf8SafeCEscape(message);
  for (const auto& [name, value] : fields) {
    if (log_as_json) {
      absl::StrAppend(&line, ",", JsonString(name), ":", JsonString(value));
    } else {
      absl::StrAppend(&line, " ", name, "=\"", absl::Utf8SafeCEscape(value), "\"");
    }
  }
  spdlog::default_logger_raw()->log(SpdlogLevel(level), spdlog::string_view_t(line));
}

void LogInfo(const std::string& message, const LogFields& fields) {
  Log(LogLevel::kInfo, message, fields);
}

void LogWarning(const std::string& message, const LogFields& fields) {
  Log(LogLevel::kWarning, message, fields);
}

void LogError(const std::string& what, const absl::Status& cause, const LogFields& fields) {
  Log(LogLevel::kError, absl::StrCat(what, ": ", cause.message()), fields);
}

}  // namespace hooke::server
