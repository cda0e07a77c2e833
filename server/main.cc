// hooke-server: reads its command line, and serves until it is told to stop.

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <future>
#include <string>
#include <thread>

#include "CLI/CLI.hpp"
#include "server/backend.h"
#include "server/base/cpu_quota.h"
#include "server/base/log.h"
#include "server/rpc/listen_address.h"
#include "server/rpc/rpc_server.h"

namespace hooke::server {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

// gRPC waits without end, whatever its deadline, for a client that has left its socket full.
constexpr std::chrono::seconds kLongestClose(2);

constexpr char kExamples[] = R"(Examples:
  hooke-server --data hooke-data
  hooke-server --listen unix:hooke.sock --data hooke-data
  hooke-server --health-check 127.0.0.1:50051

It has no authentication or encryption: whoever can connect can use all of it.)";

int Fail(const std::string& what, const absl::Status& cause) {
  LogError(what, cause);
  return absl::IsInvalidArgument(cause) ? kBadUsage : kFailed;
}

int ServeUntilSignal(const BackendOptions& backend_options, const RpcOptions& rpc_options) {
  // Blocked before any thread starts, so that only `sigwait` sees them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  const std::string cannot_listen = "cannot listen on " + rpc_options.listen;
  const absl::StatusOr<ListenAddress> address = ListenAddress::Parse(rpc_options.listen);
  if (!address.ok()) return Fail(cannot_listen, address.status());
  const std::string data = backend_options.data;
  const auto backend = Backend::Start(backend_options);
  if (!backend.ok()) return Fail("cannot keep data in " + data, backend.status());
  auto server = RpcServer::Start(**backend, rpc_options);
  if (!server.ok()) return Fail(cannot_listen, server.status());

  LogInfo("listening on " + (*server)->address());
  LogInfo(data.empty() ? "sessions and jobs end with this process; --data keeps them"
                       : "keeping sessions and jobs in " + data);
  if (!address->IsLocal()) LogWarning("other machines can connect, and nobody is authenticated");

  int signal = 0;
  sigwait(&stop_signals, &signal);
  pthread_sigmask(SIG_UNBLOCK, &stop_signals, nullptr);  // A second signal ends it at once.
  LogInfo("stopping");
  const std::future<void> closed = std::async(std::launch::async, [&] { server->reset(); });
  if (closed.wait_for(kLongestClose) == std::future_status::timeout) {
    (*backend)->scheduler().Join();  // All that must be stored is stored after this.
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

int ServeOneClient(int socket, const BackendOptions& backend_options, RpcOptions rpc_options) {
  struct stat file {};
  if (fstat(socket, &file) != 0 || !S_ISSOCK(file.st_mode)) {
    return Fail("--private-fd", absl::InvalidArgumentError("that is not an open socket"));
  }
  std::signal(SIGINT, SIG_IGN);  // Ctrl-C is for the client to handle.
  rpc_options.listen.clear();
  const auto backend = Backend::Start(backend_options);
  if (!backend.ok()) return Fail("cannot start", backend.status());
  const auto server = RpcServer::Start(**backend, rpc_options);
  if (!server.ok()) return Fail("cannot start", server.status());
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
  // With two threads, one long piece of work that cannot be sliced does not stop all the rest.
  BackendOptions backend{.threads = std::max(2, UsableCores())};
  RpcOptions rpc{.listen = "127.0.0.1:50051"};
  std::string data;
  int max_request_mebibytes = rpc.max_request_bytes >> 20;
  int private_socket = -1;
  std::string health_address;

  CLI::App app("Serves hooke's simulations, sessions and jobs over gRPC.", "hooke-server");
  app.footer(kExamples);
  app.set_version_flag("--version", "hooke-server " HOOKE_VERSION);
  CLI::Option* listen = app.add_option("--listen", rpc.listen, "host:port or unix:PATH")
                            ->type_name("ADDRESS")
                            ->capture_default_str();
  CLI::Option* keep =
      app.add_option("--data", data, "Keep sessions and jobs here, and not just in memory")
          ->type_name("DIR");
  app.add_option("--threads", backend.threads, "Threads that compute; by default one to a core")
      ->check(CLI::Range(1, 4096));
  app.add_option("--max-request-mib", max_request_mebibytes, "The largest request, in MiB")
      ->check(CLI::Range(1, 2047))
      ->capture_default_str();
  CLI::Option* health =
      app.add_option("--health-check", health_address, "Exit with 0 if that server is serving")
          ->type_name("ADDRESS");
  CLI::Option* serve_one =
      app.add_option("--private-fd", private_socket,
                     "Serve only this connected or listening socket, until standard input closes")
          ->type_name("FD")
          ->excludes(listen, keep, health);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  backend.data = data;
  rpc.max_request_bytes = max_request_mebibytes << 20;

  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error of the one write.
  StartLogging(/*errors_only=*/serve_one->count() > 0);
  if (keep->count() > 0 && data.empty()) {
    return Fail("--data", absl::InvalidArgumentError("the directory's name is empty"));
  }
  if (health->count() > 0) {
    const absl::Status status = CheckHealth(health_address);
    return status.ok() ? 0 : Fail(health_address + " is not healthy", status);
  }
  return serve_one->count() > 0 ? ServeOneClient(private_socket, backend, rpc)
                                : ServeUntilSignal(backend, rpc);
}

}  // namespace
}  // namespace hooke::server

int main(int argc, char** argv) {
  try {
    return hooke::server::Main(argc, argv);
  } catch (...) {
    return hooke::server::Fail("cannot start", hooke::server::CurrentExceptionAsStatus());
  }
}
