// Runs real NATS servers for a test.
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "tests/server/server_process.h"

namespace hooke::server {

// A port on loopback that no other program is given, even while its own server is down.
class ReservedPort {
 public:
  ReservedPort();
  ReservedPort(const ReservedPort&) = delete;
  ReservedPort& operator=(const ReservedPort&) = delete;
  ~ReservedPort();

  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

  // What its server answers to an HTTP GET, or "" if it is down.
  std::string Get(const std::string& path) const;

 private:
  int socket_;
  int port_ = 0;
};

// The value of a series in the metrics on `port`, or NaN.
double MetricOf(const ReservedPort& port, const std::string& series);

// One node, or a cluster of several, with JetStream. It is ready once it is constructed.
class NatsCluster {
 public:
  // `storage` is the most that each node may store, and `more` goes into its configuration.
  explicit NatsCluster(int size = 1, std::string storage = "1GB", std::string more = "");

  // The value of --queue. `login` is such as "user:password@".
  std::string urls(const std::string& login = "") const;

  void Kill(int node) { nodes_.at(node).process.reset(); }
  // Starts a node on its old ports and data.
  void Start(int node);

  // Restarts every node with another `more`.
  void Reconfigure(std::string more);

  // Waits until every node is in the cluster, and gives it a while to catch up with the others.
  [[nodiscard]] bool AwaitHealthy() const;

 private:
  struct Node {
    ReservedPort clients;
    ReservedPort routes;
    ReservedPort monitor;
    std::unique_ptr<ServerProcess> process;
  };

  TemporaryDirectory directory_;
  const std::string storage_;
  std::string more_;
  std::deque<Node> nodes_;
};

}  // namespace hooke::server
