// What `--metrics` serves over HTTP: /metrics, /readyz and /healthz.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "server/http/listener.h"

namespace hooke::server {

// It is alive from Start on, and ready only while its check says so. Thread-safe.
class Monitor {
 public:
  // Fails as HttpListener::Start does.
  absl::Status Start(const std::string& address);

  // `check` must not block. With none, it is not ready.
  void SetReadyCheck(std::function<bool()> check);

 private:
  HttpReply Answer(const HttpRequest& request) const;

  bool Ready() const;

  mutable std::mutex mutex_;
  std::function<bool()> check_;
  std::unique_ptr<HttpListener> listener_;
};

}  // namespace hooke::server
