#include "server/base/admission_control.h"

#include <chrono>

#include "absl/strings/str_format.h"
#include "server/base/log.h"
#include "server/base/quotas.h"

namespace hooke::server {
namespace {

LogLevel LevelOfEnding(const absl::Status& end) {
  if (absl::IsInternal(end) || absl::IsDataLoss(end)) return LogLevel::kError;
  const bool refused = absl::IsUnauthenticated(end) || absl::IsResourceExhausted(end);
  return refused ? LogLevel::kWarning : LogLevel::kDebug;
}

Counter CallsThatEnded(const std::string& method, absl::StatusCode code) {
  return {"hooke_calls_total",
          "Calls that have ended.",
          {{"method", method}, {"code", absl::StatusCodeToString(code)}}};
}

Histogram CallSeconds(const std::string& method) {
  return {"hooke_call_seconds", "How long calls took.", {{"method", method}}};
}

void RecordEnding(const AdmissionControl::Call& call, const absl::Status& end) {
  const double seconds = std::chrono::duration<double>(Clock::now() - call.start).count();
  const std::string code = absl::StatusCodeToString(end.code());
  CallsThatEnded(call.method.name, end.code()).Add();
  CallSeconds(call.method.name).Observe(seconds);

  const LogLevel level = LevelOfEnding(end);
  if (!IsLogged(level)) return;
  LogFields fields = {{"method", call.method.name},
                      {"code", code},
                      {"owner", call.owner},
                      {"peer", call.address},
                      {"seconds", absl::StrFormat("%.6f", seconds)}};
  // Other errors may quote a caller's scene.
  if (level != LogLevel::kDebug) fields.emplace_back("error", end.message());
  Log(level, end.ok() ? "a call ended" : "a call failed", fields);
}

}  // namespace

void DeclareCallMetrics(const std::string& method) {
  CallSeconds(method);
  for (int code = 0; code <= static_cast<int>(absl::StatusCode::kUnauthenticated); ++code) {
    CallsThatEnded(method, static_cast<absl::StatusCode>(code));
  }
}

AdmissionControl::Call AdmissionControl::Enter(const MethodTraits& method, const Caller& caller) {
  Call call{.method = method, .address = caller.address, .start = Clock::now()};
  call.refusal = Admit(caller, call);
  return call;
}

absl::Status AdmissionControl::Admit(const Caller& caller, Call& call) {
  if (needs_certificate_ && caller.certificate_name.empty()) {
    return absl::UnauthenticatedError("this server needs a client certificate that has a name");
  }
  HOOKE_ASSIGN_OR_RETURN(call.owner,
                         authenticator_.OwnerOf(caller.authorization,
                                                needs_certificate_ ? caller.certificate_name : ""));
  const std::lock_guard lock(mutex_);
  if (draining_) return absl::UnavailableError("the server is stopping");
  int64_t& count = counts_[{call.owner, call.method.streams}];
  if (count >= most_streams_) {
    return QuotaReached(call.method.streams ? "streams at a time" : "calls at a time",
                        most_streams_, "--max-streams");
  }
  ++count;
  if (!call.method.endless) ++finite_calls_;
  under_way_.Add(1);
  return absl::OkStatus();
}

void AdmissionControl::Leave(const Call& call, const absl::Status& end) {
  RecordEnding(call, end);
  if (!call.refusal.ok()) return;
  under_way_.Add(-1);
  const std::lock_guard lock(mutex_);
  const auto count = counts_.find({call.owner, call.method.streams});
  if (--count->second == 0) counts_.erase(count);
  if (!call.method.endless && --finite_calls_ == 0) drained_.notify_all();
}

int64_t AdmissionControl::Drain(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  draining_ = true;
  drained_.wait_until(lock, deadline, [&] { return finite_calls_ == 0; });
  return finite_calls_;
}

}  // namespace hooke::server
