// Servers and workers for a test, and the calls that it makes of them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/jobs/nats_cluster.h"
#include "tests/server/server_process.h"

namespace hooke::server {

using Flags = std::vector<std::string>;
using Jobs = v1::JobService::Stub;

// A hooke-server that takes calls, on a socket and with data that outlast its restarts.
class JobServer {
 public:
  explicit JobServer(Flags flags);

  // Stops the process with `signal`, starts another, and waits until that one answers.
  void Restart(int signal);
  ServerProcess& process() { return *process_; }

  // These may be called from any thread, also during a restart.
  Reply<v1::SubmitJobsResponse> TrySubmit(const std::vector<v1::Scene>& scenes,
                                          const std::string& request_id = "") const;
  std::vector<std::string> Submit(const std::vector<v1::Scene>& scenes) const;
  Reply<v1::GetJobResponse> TryGet(const std::string& name) const;
  v1::Job Wait(const std::string& name) const;
  v1::Job Cancel(const std::string& name) const;
  Streamed<v1::WatchJobResponse> Watch(const std::string& name) const;
  std::vector<v1::Job> List() const;

  // Each returns false if the job ends first.
  [[nodiscard]] bool AwaitRunning(const std::string& name) const;
  [[nodiscard]] bool AwaitIteration(const std::string& name, int64_t iteration) const;

  // Whether the history of a job that is over holds each of its iterations once.
  bool HasWholeHistory(const v1::Job& job) const;

  std::unique_ptr<Jobs> jobs;
  std::unique_ptr<v1::SimulationService::Stub> simulations;

 private:
  void Start();

  TemporaryDirectory directory_;
  Flags flags_;
  std::unique_ptr<ServerProcess> process_;
};

// Starts `hooke-server --worker` with one thread, and waits until it has joined the queue.
std::unique_ptr<ServerProcess> StartWorker(const NatsCluster& nats, const Flags& more = {});

[[nodiscard]] bool AwaitLog(const ServerProcess& process, const std::string& text);

// Waits until a process goes on with a stored job, and returns from which iteration.
int64_t AwaitResumption(const ServerProcess& process);

// A search of some dozens of iterations, each of which takes about `steps` steps.
// Its best point is a = target, b = target^2.
v1::Scene Valley(double target, int64_t steps);

// The result of `scene`, optimized in this process without a break.
v1::Optimum Undisturbed(const v1::Scene& scene);

}  // namespace hooke::server
