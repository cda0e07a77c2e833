#include "server/private_server.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "server/startup.h"

namespace hooke::server {
namespace {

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

}  // namespace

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

}  // namespace hooke::server
