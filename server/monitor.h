// What `--metrics` serves over HTTP: /metrics, /readyz and /healthz.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "server/http/listener.h"

namespace hooke::server {

// It is alive from Start on, and ready only while it is told so. Thread-safe.
class Monitor {
 public:
  // Fails as HttpListener::Start does.
  absl::Status Start(const std::string& address);

  void SetReady(bool ready) { ready_ = ready; }

 private:
  HttpReply Answer(const HttpRequest& request) const;

  std::atomic<bool> ready_ = false;
  std::unique_ptr<HttpListener> listener_;
};

}  // namespace hooke::server
