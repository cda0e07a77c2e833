// Admits or refuses each call, by its credentials, its owner's quota and whether the server drains.
// It also counts and logs how calls end.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "server/base/authenticator.h"
#include "server/base/metrics.h"
#include "server/base/scheduler.h"

namespace hooke::server {

struct MethodTraits {
  // A literal, such as "StepSession".
  const char* name = "";
  bool streams = false;
  // It follows something for as long as its caller likes, so a drain does not wait for it.
  bool endless = false;
};

// What the transport knows of a caller.
struct Caller {
  std::string authorization;
  // From a verified client certificate. It is ignored unless the server needs one.
  std::string certificate_name;
  std::string address;
};

// Starts the series of a method's calls at 0. Prometheus sees no increase in one that starts at 1.
void DeclareCallMetrics(const std::string& method);

// Thread-safe.
class AdmissionControl {
 public:
  // A call from Enter to Leave.
  struct Call {
    MethodTraits method;
    std::string owner;
    std::string address;
    // If it is not OK, end the call with it.
    absl::Status refusal;
    Clock::time_point start;
  };

  // Each owner may have `most_streams` streams under way, and as many other calls.
  AdmissionControl(Scheduler& scheduler, Authenticator authenticator, int64_t most_streams,
                   bool needs_certificate = false)
      : scheduler_(scheduler),
        authenticator_(std::move(authenticator)),
        most_streams_(most_streams),
        needs_certificate_(needs_certificate) {}

  Call Enter(const MethodTraits& method, const Caller& caller);

  // Once for each Enter, also if it was refused.
  void Leave(const Call& call, const absl::Status& end);

  // Refuses calls from now on, and waits for those under way that are not endless. Returns how many
  // are left at `deadline`.
  int64_t Drain(Clock::time_point deadline);

  Scheduler& scheduler() { return scheduler_; }

 private:
  absl::Status Admit(const Caller& caller, Call& call);

  Scheduler& scheduler_;
  const Authenticator authenticator_;
  const int64_t most_streams_;
  const bool needs_certificate_;
  const Gauge under_way_{"hooke_calls_under_way", "Calls that have begun and not ended."};

  std::mutex mutex_;
  std::condition_variable drained_;
  std::map<std::pair<std::string, bool>, int64_t> counts_;  // By owner, and whether they stream.
  int64_t finite_calls_ = 0;
  bool draining_ = false;
};

}  // namespace hooke::server
