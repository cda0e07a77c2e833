#include "server/monitor.h"

#include <atomic>
#include <ctime>
#include <utility>

#include "core/base/status_macros.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/metrics.h"

namespace hooke::server {

absl::Status Monitor::Start(const std::string& address) {
  HOOKE_ASSIGN_OR_RETURN(listener_, HttpListener::Start({.listen = address, .max_connections = 64},
                                                        [this](const HttpRequest& request) {
                                                          return Answer(request);
                                                        }));
  LogInfo("serving metrics on " + listener_->address());
  return absl::OkStatus();
}

void Monitor::SetReadyCheck(std::function<bool()> check) {
  const std::lock_guard lock(mutex_);
  check_ = std::move(check);
}

bool Monitor::Ready() const {
  const std::lock_guard lock(mutex_);
  return check_ && check_();
}

HttpReply Monitor::Answer(const HttpRequest& request) const {
  if (request.method != "GET" && request.method != "HEAD") {
    return {.status = 405, .body = "use GET\n", .headers = {{"Allow", "GET, HEAD"}}};
  }
  if (request.path == "/healthz") return {.body = "alive\n"};
  if (request.path == "/readyz") {
    return Ready() ? HttpReply{.body = "ready\n"} : HttpReply{.status = 503, .body = "not ready\n"};
  }
  if (request.path != "/metrics")
    return {.status = 404, .body = "try /metrics, /readyz or /healthz\n"};

  static std::atomic<std::clock_t> counted = 0;
  const std::clock_t used = std::clock();
  Counter("process_cpu_seconds_total", "Processor time, user and system.")
      .Add(static_cast<double>(used - counted.exchange(used)) / CLOCKS_PER_SEC);
  Gauge("process_resident_memory_bytes", "Resident memory.")
      .Set(static_cast<double>(ResidentBytes()));
  Gauge("hooke_memory_limit_bytes", "The limit on resident memory.")
      .Set(static_cast<double>(MemoryLimit()));
  Gauge("hooke_ready", "1 while the server takes work.").Set(Ready() ? 1 : 0);
  return {.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = ScrapeMetrics()};
}

}  // namespace hooke::server
