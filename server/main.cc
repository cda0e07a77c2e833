// hooke-server: reads its command line, and serves until it is told to stop.

#include <malloc.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <future>
#include <string>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "server/backend.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/flags.h"
#include "server/jobs/job_system.h"
#include "server/monitor.h"
#include "server/rpc/rpc_server.h"
#include "server/scenes/scene_handlers.h"

namespace hooke::server {
namespace {

// gRPC waits without end, whatever its deadline, for a client that has left its socket full.
constexpr std::chrono::seconds kLongestClose(2);

int Fail(const std::string& what, const absl::Status& cause) {
  LogError(what, cause);
  return absl::IsInvalidArgument(cause) ? kBadUsage : kFailed;
}

// Null without `--http`. It has the RPC server's keys, and is held to the same rule on exposure.
absl::StatusOr<std::unique_ptr<HttpListener>> OfferViewer(const ServerOptions& options,
                                                          RpcServer& server, Backend& backend) {
  GatewayOptions http = options.http;
  if (http.listener.listen.empty()) return nullptr;
  if (const absl::Status safe = CheckExposure(http.listener.listen, options); !safe.ok()) {
    if (!options.private_socket) return safe;
    return absl::InvalidArgumentError(
        "a private server takes a loopback HOST:PORT; for others, run `hooke-server --http`");
  }
  const TlsIdentity& tls = options.rpc.tls;
  http.listener.certificate = tls.certificate;
  http.listener.key = tls.key;
  http.listener.client_ca = tls.client_ca;
  http.listener.max_body_bytes =
      std::min<size_t>(options.rpc.max_request_bytes, kMostHttpBodyBytes);
  HOOKE_ASSIGN_OR_RETURN(auto gateway, StartGateway(std::move(http), server.LocalChannel()));
  const std::string url = (tls.enabled() ? "https://" : "http://") + gateway->address() + "/";
  backend.scenes().SetViewerUrl(url);
  LogInfo("the viewer is at " + url);
  return gateway;
}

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

// Returns when the peer of `socket` has closed it, or standard input has ended.
void WaitForClientToLeave(int socket) {
  std::array<pollfd, 2> watched{{{.fd = socket, .events = POLLRDHUP},  //
                                 {.fd = STDIN_FILENO, .events = POLLIN}}};
  while (true) {
    if (poll(watched.data(), watched.size(), -1) < 0) continue;
    char ignored = 0;
    if (watched[0].revents != 0 || read(STDIN_FILENO, &ignored, 1) <= 0) return;
  }
}

bool Listens(int socket) {
  int listens = 0;
  socklen_t size = sizeof listens;
  return getsockopt(socket, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) == 0 && listens != 0;
}

// For a client whose gRPC cannot use a connected socket, as Python's cannot.
void AdoptOwnUser(int listener, RpcServer& server) {
  while (true) {
    const int socket = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
    if (socket < 0 && errno != EINTR && errno != ECONNABORTED) {
      std::_Exit(Fail("--private-fd", absl::UnavailableError(std::strerror(errno))));
    }
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid()) {
      server.Adopt(socket);
    } else {
      close(socket);
    }
  }
}

int ServeOneClient(int socket, ServerOptions options) {
  struct stat file {};
  if (fstat(socket, &file) != 0 || !S_ISSOCK(file.st_mode)) {
    return Fail("--private-fd", absl::InvalidArgumentError("that is not an open socket"));
  }
  std::signal(SIGINT, SIG_IGN);  // Ctrl-C is for the client to handle.
  options.rpc.listen.clear();
  const auto backend = Backend::Start(options.backend);
  if (!backend.ok()) return Fail("cannot start", backend.status());
  const auto server = RpcServer::Start(**backend, options.rpc);
  if (!server.ok()) return Fail("cannot start", server.status());
  const auto gateway = OfferViewer(options, **server, **backend);
  if (!gateway.ok()) return Fail("--http " + options.http.listener.listen, gateway.status());
  const int watched = dup(socket);  // gRPC may close its own at any time.
  if (Listens(socket)) {
    std::thread(AdoptOwnUser, socket, std::ref(**server)).detach();
  } else {
    (*server)->Adopt(socket);
  }
  WaitForClientToLeave(watched);
  std::_Exit(0);  // There is nothing to store, and nobody to wait for.
}

int Main(int argc, char** argv) {
  ServerOptions options;
  if (const std::optional<int> status = ParseFlags(argc, argv, options)) return *status;
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error of the one write.
  StartLogging(options.log);
  SetMemoryLimit(options.memory_bytes);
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
