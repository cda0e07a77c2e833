// A NATS that is full, has no leader, refuses its password or forgets old messages.

#include <optional>
#include <thread>

#include "absl/strings/str_split.h"
#include "server/store/nats/connection.h"
#include "tests/jobs/deployment.h"
#include "tests/server/scenes.h"

namespace hooke::server {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

bool IsReady(const ReservedPort& metrics) {
  return metrics.Get("/readyz").starts_with("HTTP/1.1 200");
}

// Each lets a replica hold 4 MiB.
struct StorageLimit {
  const char* name;
  const char* node;
  const char* more;
};

class FullClusterTest : public testing::TestWithParam<StorageLimit> {};

INSTANTIATE_TEST_SUITE_P(
    , FullClusterTest,
    testing::Values(
        StorageLimit{"Node", "4MB", "authorization {user: u, password: p}"},
        StorageLimit{"Account", "1GB",
                     "accounts {A {jetstream {max_file: 12MB}, users: [{user: u, password: p}]}}"}),
    [](const auto& test) { return test.param.name; });

TEST_P(FullClusterTest, RefusesJobsAndRecoversByDeleting) {
  constexpr int kSceneBytes = 200'000;
  constexpr double kCapacity = 4 << 20;
  const NatsCluster nats(3, GetParam().node, GetParam().more);
  const ReservedPort metrics;
  JobServer server({"--queue", nats.urls("u:p@"), "--metrics", metrics.address()});
  v1::Scene scene = Tuning();
  scene.set_source_text(std::string(kSceneBytes, '#'));
  Reply<v1::SubmitJobsResponse> reply;
  for (int i = 0; i < 100 && reply.status.ok(); ++i) reply = server.TrySubmit({scene});
  ASSERT_EQ(reply.code(), grpc::RESOURCE_EXHAUSTED) << reply.message();
  EXPECT_THAT(reply.message(), HasSubstr("delete finished jobs"));
  EXPECT_NEAR(MetricOf(metrics, "hooke_queue_usage_ratio"), 0.8, kSceneBytes / kCapacity);
  EXPECT_TRUE(IsReady(metrics));

  // There is still room to start, and to finish the jobs that were taken.
  server.Restart(SIGKILL);
  ServerProcess worker({"--queue", nats.urls("u:p@"), "--worker", "--threads=1"});
  const std::vector<v1::Job> jobs = server.List();
  ASSERT_EQ(jobs.size(), static_cast<size_t>(0.8 * kCapacity / kSceneBytes));
  EXPECT_EQ(server.Wait(jobs.back().name()).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(server.TrySubmit({scene}).code(), grpc::RESOURCE_EXHAUSTED);

  Call(server.jobs, &Jobs::DeleteJob,
       WithName<v1::DeleteJobRequest>(jobs[0].name(), "request_id: 'once'"))
      .value();
  EXPECT_EQ(server.Wait(server.Submit({scene}).at(0)).state(), v1::JOB_STATE_SUCCEEDED);
}

TEST(NatsTroubleTest, AServerIsNotReadyWhileJetStreamHasNoLeader) {
  NatsCluster nats(3);
  const ReservedPort metrics;
  const std::vector<std::string> urls = absl::StrSplit(nats.urls(), ',');
  JobServer server({"--queue", urls[0], "--metrics", metrics.address()});
  EXPECT_TRUE(IsReady(metrics));
  for (const int node : {1, 2}) nats.Kill(node);
  EXPECT_TRUE(Eventually([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return !IsReady(metrics);
  }));
  EXPECT_THAT(server.process().log(), Not(HasSubstr("lost the connection")));
  for (const int node : {1, 2}) nats.Start(node);
  EXPECT_TRUE(Eventually([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return IsReady(metrics);
  }));
}

TEST(NatsTroubleTest, AServerReconnectsAfterItsPasswordWasRefused) {
  const std::string right = "authorization {user: hooke, password: hunter2}";
  NatsCluster nats(1, "1GB", right);
  const ReservedPort metrics;
  JobServer server({"--worker", "--queue", nats.urls("hooke:hunter2@"), "--metrics",
                    metrics.address(), "--lease-seconds=2"});
  nats.Reconfigure("authorization {user: hooke, password: another}");
  ASSERT_TRUE(AwaitLog(server.process(), "cannot connect to NATS"));
  EXPECT_FALSE(IsReady(metrics));
  nats.Reconfigure(right);
  ASSERT_TRUE(Eventually([&] { return IsReady(metrics); }));
  EXPECT_EQ(server.Wait(server.Submit({Tuning()}).at(0)).state(), v1::JOB_STATE_SUCCEEDED);
  // A worker is found only if it has subscribed again.
  Streamed sweep(server.simulations, &v1::SimulationService::Stub::Sweep,
                 WithScene<v1::SweepRequest>(Oscillator(), R"(axes { name: "k" values: [1, 2] })"));
  EXPECT_EQ(sweep.ReadAll().code(), grpc::OK);
  EXPECT_THAT(server.process().log(),
              AllOf(HasSubstr("working on sweep"), Not(HasSubstr("hunter"))));
}

class ShortMaxAgeTest : public testing::Test {
 protected:
  static constexpr std::chrono::seconds kMaxAge{4};

  ShortMaxAgeTest() {
    const auto connection = Unwrap(NatsConnection::Open(nats_.urls()));
    jsCtx* jetstream = connection->jetstream().get();
    jsStreamInfo* raw = nullptr;
    EXPECT_EQ(js_GetStreamInfo(&raw, jetstream, "hooke-sweeps", nullptr, nullptr), NATS_OK);
    const NatsOwned<jsStreamInfo> info(raw, jsStreamInfo_Destroy);
    info->Config->MaxAge = info->Config->Duplicates = std::chrono::nanoseconds(kMaxAge).count();
    EXPECT_EQ(js_UpdateStream(nullptr, jetstream, info->Config, nullptr, nullptr), NATS_OK);
    server_.emplace(Flags{"--queue", nats_.urls()});
  }

  Streamed<v1::SweepResponse> Sweep(const v1::Scene& scene, const std::string& axis) const {
    return {server_->simulations, &v1::SimulationService::Stub::Sweep,
            WithScene<v1::SweepRequest>(scene, R"(axes { name: "k" )" + axis + "}")};
  }

  int SweepsSeen() const {
    const std::vector<std::string> parts = absl::StrSplit(worker_->log(), "working on sweep");
    return static_cast<int>(parts.size()) - 1;
  }

  NatsCluster nats_;
  const std::unique_ptr<ServerProcess> worker_ = StartWorker(nats_);
  std::optional<JobServer> server_;
};

TEST_F(ShortMaxAgeTest, AShardMayRunOrWaitForLonger) {
  auto endless = Sweep(Oscillator(kEndless), "values: 1");
  ASSERT_TRUE(AwaitLog(*worker_, "working on sweep"));
  auto waiting = Sweep(Oscillator(), "values: [1, 4]");
  std::this_thread::sleep_for(1.5 * kMaxAge);
  EXPECT_EQ(SweepsSeen(), 1) << "the shard that ran was dropped";
  endless.Cancel();
  ASSERT_EQ(waiting.ReadAll().code(), grpc::OK) << waiting.message();
  EXPECT_NEAR(waiting.table.last(2), std::cos(20), 1e-6);
  EXPECT_EQ(SweepsSeen(), 2);
}

TEST_F(ShortMaxAgeTest, ACallerMayStopReadingForLonger) {
  constexpr int kMembers = 400;
  auto sweep = Sweep(SceneOf(R"(parameters { name: "k" value { expression: "1" } }
                                equations: "u[i]' = k for i in 1..10000"
                                initial { name: "u[i]" value: "0" }
                                integrator { method: "euler" dt: "1" } time { until: "1" })",
                             ""),
                     absl::StrCat("from: 1 to: ", kMembers, " count: ", kMembers));
  ASSERT_TRUE(sweep.Read());
  std::this_thread::sleep_for(2 * kMaxAge);
  ASSERT_EQ(sweep.ReadAll().code(), grpc::OK) << sweep.message();
  ASSERT_EQ(sweep.table.rows(), kMembers);
  for (int row = 0; row < kMembers; ++row) EXPECT_NEAR(sweep.table.at(row, 9999), row + 1, 1e-9);
  EXPECT_THAT(server_->process().log(), Not(HasSubstr("the rest of a sweep")));
}

}  // namespace
}  // namespace hooke::server
