#include "tests/jobs/nats_cluster.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace hooke::server {
namespace {

sockaddr_in Loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

// Linux lets a server listen on a port that is only bound, if both sockets allow reuse.
ReservedPort::ReservedPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof address;
  const int yes = 1;
  EXPECT_EQ(bind(socket_, reinterpret_cast<sockaddr*>(&address), size), 0);
  EXPECT_EQ(setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes), 0);
  EXPECT_EQ(getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size), 0);
  port_ = ntohs(address.sin_port);
}

ReservedPort::~ReservedPort() { close(socket_); }

std::string ReservedPort::Get(const std::string& path) const {
  const int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address = Loopback(port_);
  const std::string request = "GET " + path + " HTTP/1.0\r\n\r\n";
  std::string answer;
  if (connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      send(client, request.data(), request.size(), MSG_NOSIGNAL) > 0) {
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(client, buffer.data(), buffer.size())) > 0;) {
      answer.append(buffer.data(), size);
    }
  }
  close(client);
  return answer;
}

double MetricOf(const ReservedPort& port, const std::string& series) {
  const std::string text = port.Get("/metrics");
  const size_t line = text.find("\n" + series + " ");
  return line == std::string::npos ? std::nan("")
                                   : std::stod(text.substr(line + series.size() + 2));
}

NatsCluster::NatsCluster(int size, std::string storage, std::string more)
    : storage_(std::move(storage)), more_(std::move(more)), nodes_(size) {
  for (int node = 0; node < size; ++node) Start(node);
  EXPECT_TRUE(AwaitHealthy()) << nodes_[0].process->log();
}

std::string NatsCluster::urls(const std::string& login) const {
  return absl::StrJoin(nodes_, ",", [&](std::string* text, const Node& node) {
    absl::StrAppend(text, "nats://", login, node.clients.address());
  });
}

void NatsCluster::Start(int node) {
  Node& self = nodes_.at(node);
  const std::string name = absl::StrCat("node", node);
  std::string settings = absl::StrFormat(
      "server_name: %s\nlisten: '%s'\nhttp: '%s'\njetstream {store_dir: '%s', max_file: %s}\n%s\n",
      name, self.clients.address(), self.monitor.address(), directory_ / name, storage_, more_);
  if (nodes_.size() > 1) {
    const std::string routes = absl::StrJoin(nodes_, ",", [](std::string* text, const Node& peer) {
      absl::StrAppend(text, "'nats://", peer.routes.address(), "'");
    });
    absl::StrAppendFormat(&settings, "cluster {name: test, listen: '%s', routes: [%s]}\n",
                          self.routes.address(), routes);
  }
  directory_.Write(name + ".conf", settings);
  self.process = std::make_unique<ServerProcess>(
      std::vector<std::string>{"-c", directory_ / (name + ".conf")}, -1, NATS_SERVER_PATH);
}

void NatsCluster::Reconfigure(std::string more) {
  more_ = std::move(more);
  for (int node = 0; node < std::ssize(nodes_); ++node) {
    Kill(node);
    Start(node);
  }
}

bool NatsCluster::AwaitHealthy() const {
  // A replica of an idle stream may call itself behind until the next write.
  const auto lenient_from = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  return Eventually([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    const bool strict = std::chrono::steady_clock::now() < lenient_from;
    return std::ranges::all_of(nodes_, [&](const Node& node) {
      return node.monitor.Get(strict ? "/healthz" : "/healthz?js-server-only=true")
          .starts_with("HTTP/1.0 200");
    });
  });
}

}  // namespace hooke::server
