#include "server/rpc/listen_address.h"

#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/loopback.h"

namespace hooke::server {
namespace {

constexpr size_t kLongestPath = sizeof(sockaddr_un::sun_path) - 1;

absl::Status Unavailable(int error) {
  return absl::UnavailableError(std::generic_category().message(error));
}

// Returns 0, or the `errno` of the attempt.
template <typename Attempt>
int TryOnSocket(int family, const Attempt& attempt) {
  const int probe = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (probe < 0) return errno;
  const int error = attempt(probe) == 0 ? 0 : errno;
  close(probe);
  return error;
}

}  // namespace

absl::StatusOr<ListenAddress> ListenAddress::Parse(const std::string& text) {
  ListenAddress address;
  absl::string_view rest = text;
  if (absl::ConsumePrefix(&rest, "unix:")) {
    absl::ConsumePrefix(&rest, "//");
    address.path_ = std::string(rest);
    if (rest.empty() || rest.size() > kLongestPath) {
      return absl::InvalidArgumentError(
          absl::StrCat("the path of a unix socket has 1 to ", kLongestPath, " bytes"));
    }
    // gRPC reads the address as a URI, and so would bind another path than the one checked here.
    if (rest.find_first_of("%?#") != absl::string_view::npos) {
      return absl::InvalidArgumentError("the path of a unix socket cannot hold `%`, `?` or `#`");
    }
    return address;
  }
  const std::optional<HostPort> network = HostPort::Parse(text);
  if (!network) return absl::InvalidArgumentError("an address is `host:port` or `unix:PATH`");
  address.network_ = *network;
  return address;
}

absl::Status ListenAddress::CheckFree() const {
  return path_.empty() ? CheckPortFree() : CheckSocketFileFree();
}

absl::Status ListenAddress::CheckSocketFileFree() const {
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::absolute(path_, ignored).parent_path();
  if (access(folder.c_str(), W_OK | X_OK) != 0) return Unavailable(errno);
  const std::filesystem::file_status file = std::filesystem::symlink_status(path_, ignored);
  if (!exists(file)) return absl::OkStatus();
  if (!is_socket(file)) return absl::UnavailableError("that is a file, and not a socket");

  sockaddr_un peer{.sun_family = AF_UNIX};
  path_.copy(peer.sun_path, kLongestPath);
  const int error = TryOnSocket(AF_UNIX, [&](int probe) {
    return connect(probe, reinterpret_cast<const sockaddr*>(&peer), sizeof peer);
  });
  if (error == ECONNREFUSED) return absl::OkStatus();
  return Unavailable(error == 0 || error == EAGAIN ? EADDRINUSE : error);
}

absl::Status ListenAddress::CheckPortFree() const {
  const std::string host = network_.BareHost();
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(host.c_str(), std::to_string(network_.port).c_str(), &hints, &found)) {
    return absl::UnavailableError(gai_strerror(error));
  }
  bool any_free = false;
  int error = 0;
  for (const addrinfo* each = found; each != nullptr && error != EADDRINUSE; each = each->ai_next) {
    error = TryOnSocket(each->ai_family, [&](int probe) {
      const int on = 1;
      setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
      return bind(probe, each->ai_addr, each->ai_addrlen);
    });
    any_free = any_free || error == 0;
  }
  freeaddrinfo(found);
  // Without IPv6, gRPC serves `[::]` over IPv4.
  if (error != EADDRINUSE && (any_free || error == EAFNOSUPPORT)) return absl::OkStatus();
  return Unavailable(error);
}

bool ListenAddress::IsLocal() const { return !path_.empty() || IsLoopbackHost(network_.host); }

std::string ListenAddress::WithPort(int port) const {
  return path_.empty() ? absl::StrCat(network_.host, ":", port) : "unix:" + path_;
}

}  // namespace hooke::server
