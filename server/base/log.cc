#include "server/base/log.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"

namespace hooke::server {
namespace {

void Log(spdlog::level::level_enum level, const std::string& message) {
  const std::string line = absl::Utf8SafeCEscape(message);
  spdlog::default_logger_raw()->log(level, spdlog::string_view_t(line));
}

}  // namespace

void StartLogging(bool errors_only) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("hooke-server"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %n %l: %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(errors_only ? spdlog::level::err : spdlog::level::info);
}

void LogInfo(const std::string& message) { Log(spdlog::level::info, message); }

void LogWarning(const std::string& message) { Log(spdlog::level::warn, message); }

void LogError(const std::string& what, const absl::Status& cause) {
  Log(spdlog::level::err, absl::StrCat(what, ": ", cause.message()));
}

}  // namespace hooke::server
