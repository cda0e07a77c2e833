// hooke-server: reads its command line, and serves until it is told to stop.

#include <malloc.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <future>
#include <string>

#include "absl/synchronization/mutex.h"
#include "server/backend.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/credentials.h"
#include "server/flags.h"
#include "server/jobs/job_system.h"
#include "server/monitor.h"
#include "server/private_server.h"
#include "server/rpc/health_client.h"
#include "server/rpc/rpc_server.h"
#include "server/startup.h"

namespace hooke::server {
namespace {

// gRPC waits without end, whatever its deadline, for a client that has left its socket full.
constexpr std::chrono::seconds kLongestClose(2);

int ServeUntilSignal(const ServerOptions& options) {
  // Blocked before any thread starts, so that only `sigwait` sees them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  const std::string cannot_listen = "cannot listen on " + options.rpc.listen;
  if (const absl::Status safe = CheckExposure(options.rpc.listen, options);
      options.takes_calls && !safe.ok()) {
    return Fail(cannot_listen, safe);
  }
  Monitor monitor;  // First, since opening a large store takes a while.
  if (!options.metrics_address.empty()) {
    const absl::Status started = monitor.Start(options.metrics_address);
    if (!started.ok()) return Fail("cannot serve metrics on " + options.metrics_address, started);
  }
  const std::string data = options.backend.data;
  const auto backend = Backend::Start(options.backend);
  const bool shared = !options.backend.queue.urls.empty();
  if (!backend.ok())
    return Fail(shared ? "cannot start" : "cannot keep data in " + data, backend.status());
  auto server = RpcServer::Start(**backend, options.rpc);
  if (!server.ok()) return Fail(cannot_listen, server.status());
  auto gateway = OfferViewer(options, **server, **backend);
  if (!gateway.ok()) return Fail("--http " + options.http.listener.listen, gateway.status());

  monitor.SetReadyCheck([&] { return (*backend)->job_system().Health().ok(); });
  if (options.takes_calls) {
    const std::string kept = shared ? "sessions" : "sessions and jobs";
    LogInfo("listening on " + (*server)->address());
    LogInfo(data.empty() ? kept + " end with this process; --data keeps them"
                         : "keeping " + kept + " in " + data);
  }

  int signal = 0;
  sigwait(&stop_signals, &signal);
  pthread_sigmask(SIG_UNBLOCK, &stop_signals, nullptr);  // A second signal ends it at once.
  monitor.SetReadyCheck(nullptr);
  LogInfo("stopping");
  (*server)->Drain(Clock::now() + std::chrono::duration_cast<Clock::duration>(options.drain_time));
  const std::future<void> closed = std::async(std::launch::async, [&] {
    gateway->reset();
    server->reset();
  });
  if (closed.wait_for(kLongestClose) == std::future_status::timeout) {
    (*backend)->Stop();
    LogWarning("dropping the connections that are not being read");
    std::_Exit(0);
  }
  return 0;
}

int Main(int argc, char** argv) {
  ServerOptions options;
  if (const std::optional<int> status = ParseFlags(argc, argv, options)) return *status;
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error of the one write.
  StartLogging(options.log);
  SetMemoryLimits(options.memory);
  // Freed memory is kept for a while, so that a stream does not fault in new pages for each chunk.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  if (options.private_socket) return ServeOneClient(*options.private_socket, options);

  if (const absl::Status loaded = LoadCredentials(options); !loaded.ok()) {
    return Fail("cannot use the credentials", loaded);
  }
  if (options.health_address) {
    const absl::Status status = CheckHealth(*options.health_address, options.rpc.tls);
    return status.ok() ? 0 : Fail(*options.health_address + " is not healthy", status);
  }
  return ServeUntilSignal(options);
}

}  // namespace
}  // namespace hooke::server

int main(int argc, char** argv) {
  // Debian's Abseil looks for deadlocks at each of gRPC's locks, under one lock of its own.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  try {
    return hooke::server::Main(argc, argv);
  } catch (...) {
    return hooke::server::Fail("cannot start", hooke::server::CurrentExceptionAsStatus());
  }
}
