#include "server/base/log.h"

#include <array>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/base/control_characters.h"
#include "scene_file/json_text.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"

namespace hooke::server {
namespace {

using client::JsonString;

bool log_as_json = false;

spdlog::level::level_enum SpdlogLevel(LogLevel level) {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  return kLevels[static_cast<size_t>(level)];
}

std::string PlainString(const std::string& text) {
  return EscapeControlCharacters(absl::Utf8SafeCEscape(text));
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
  std::string line = log_as_json ? R"("message":)" + JsonString(message) : PlainString(message);
  for (const auto& [name, value] : fields) {
    if (log_as_json) {
      absl::StrAppend(&line, ",", JsonString(name), ":", JsonString(value));
    } else {
      absl::StrAppend(&line, " ", name, "=\"", PlainString(value), "\"");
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
