#include "tests/jobs/deployment.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "server/simulation/search.h"

namespace hooke::server {

JobServer::JobServer(Flags flags) : flags_(std::move(flags)) {
  const std::string address = "unix:" + directory_ / "socket";
  flags_.insert(flags_.end(), {"--listen", address, "--data", directory_ / "data", "--threads=2"});
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 100);
  arguments.SetMaxReceiveMessageSize(-1);
  const auto channel =
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
  jobs = v1::JobService::NewStub(channel);
  simulations = v1::SimulationService::NewStub(channel);
  Start();
}

void JobServer::Start() {
  process_ = std::make_unique<ServerProcess>(flags_);
  EXPECT_TRUE(AwaitLog(*process_, "listening on")) << process_->log();
  EXPECT_TRUE(Eventually([&] { return TryGet("").code() == grpc::INVALID_ARGUMENT; }));
}

void JobServer::Restart(int signal) {
  EXPECT_EQ(process_->Stop(signal), signal == SIGTERM ? 0 : 128 + signal) << process_->log();
  Start();
}

Reply<v1::SubmitJobsResponse> JobServer::TrySubmit(const std::vector<v1::Scene>& scenes,
                                                   const std::string& request_id) const {
  v1::SubmitJobsRequest request;
  request.mutable_scenes()->Add(scenes.begin(), scenes.end());
  request.set_request_id(request_id);
  return Call(jobs, &Jobs::SubmitJobs, request);
}

std::vector<std::string> JobServer::Submit(const std::vector<v1::Scene>& scenes) const {
  const v1::SubmitJobsResponse response = TrySubmit(scenes).value();
  std::vector<std::string> names;
  for (const v1::Job& job : response.jobs()) names.push_back(job.name());
  return names;
}

Reply<v1::GetJobResponse> JobServer::TryGet(const std::string& name) const {
  return Call(jobs, &Jobs::GetJob, WithName<v1::GetJobRequest>(name));
}

v1::Job JobServer::Wait(const std::string& name) const {
  return Call(jobs, &Jobs::WaitJob, WithName<v1::WaitJobRequest>(name)).value().job();
}

v1::Job JobServer::Cancel(const std::string& name) const {
  return Call(jobs, &Jobs::CancelJob, WithName<v1::CancelJobRequest>(name)).value().job();
}

Streamed<v1::WatchJobResponse> JobServer::Watch(const std::string& name) const {
  return {jobs, &Jobs::WatchJob, WithName<v1::WatchJobRequest>(name)};
}

std::vector<v1::Job> JobServer::List() const {
  std::vector<v1::Job> all;
  v1::ListJobsRequest request;
  do {
    const v1::ListJobsResponse page = Call(jobs, &Jobs::ListJobs, request).value();
    all.insert(all.end(), page.jobs().begin(), page.jobs().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return all;
}

bool JobServer::AwaitRunning(const std::string& name) const { return AwaitIteration(name, 0); }

bool JobServer::AwaitIteration(const std::string& name, int64_t iteration) const {
  auto watch = Watch(name);
  while (watch.Read()) {
    const v1::Job& job = watch.last.job();
    if (job.state() == v1::JOB_STATE_RUNNING && job.best().iterations() >= iteration) return true;
  }
  return false;
}

bool JobServer::HasWholeHistory(const v1::Job& job) const {
  auto watch = Watch(job.name());
  int64_t last = 0;
  while (watch.Read()) {
    for (const v1::CostPoint& point : watch.last.history()) {
      if (point.iteration() > 0 && point.iteration() != ++last) return false;
    }
  }
  EXPECT_EQ(watch.code(), grpc::OK) << watch.message();
  return last == job.best().iterations();
}

std::unique_ptr<ServerProcess> StartWorker(const NatsCluster& nats, const Flags& more) {
  Flags flags{"--queue", nats.urls(), "--worker", "--threads=1"};
  flags.insert(flags.end(), more.begin(), more.end());
  auto worker = std::make_unique<ServerProcess>(flags);
  EXPECT_TRUE(AwaitLog(*worker, "working on the queue")) << worker->log();
  return worker;
}

bool AwaitLog(const ServerProcess& process, const std::string& text) {
  return Eventually([&] { return process.log().find(text) != std::string::npos; });
}

int64_t AwaitResumption(const ServerProcess& process) {
  const std::string marker = " at iteration ";
  if (!AwaitLog(process, marker)) return -1;
  const std::string log = process.log();
  return std::stoll(log.substr(log.find(marker) + marker.size()));
}

// x and y relax to a and b, and the cost is Rosenbrock's function of them.
v1::Scene Valley(double target, int64_t steps) {
  return FromText<v1::Scene>(absl::StrFormat(R"(
      parameters [{ name: "a" value { expression: "-1.2" } }, { name: "b" value { expression: "1" } },
                  { name: "target" value { expression: "%.17g" } }]
      equations: ["x' = a - x", "y' = b - y"]
      initial [{ name: "x" value: "0" }, { name: "y" value: "0" }]
      integrator { method: "rk4" dt: "40/%d" }
      time { until: "40" }
      optimize { vary [{ name: "a" }, { name: "b" }] minimize: "(target - x)^2 + 100*(y - x^2)^2" })",
                                             target, steps));
}

v1::Optimum Undisturbed(const v1::Scene& scene) {
  const auto optimization = Unwrap(StartSearch(scene, {}));
  if (!optimization) return {};
  while (!optimization->Advance(NextSlice()).value_or(true)) {
  }
  return optimization->Best();
}

}  // namespace hooke::server
