// Servers and workers that share a queue in NATS.

#include "tests/jobs/deployment.h"
#include "tests/server/scenes.h"

namespace hooke::server {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// All that a sweep says, whatever the messages that it is cut into.
std::string Transcript(Streamed<v1::SweepResponse> sweep) {
  v1::SweepResponse whole;
  while (sweep.Read()) whole.MergeFrom(sweep.last);
  EXPECT_EQ(sweep.code(), grpc::OK) << sweep.message();
  return whole.DebugString();
}

class ScaleOutTest : public testing::Test {
 protected:
  Streamed<v1::SweepResponse> Sweep(const v1::SweepRequest& request) const {
    return {server_.simulations, &v1::SimulationService::Stub::Sweep, request};
  }
  NatsCluster nats_;
  ReservedPort metrics_;
  JobServer server_{
      {"--queue", nats_.urls(), "--lease-seconds=1", "--metrics", metrics_.address()}};
};

TEST_F(ScaleOutTest, OneServerTakesAJobAWorkerRunsItAndAnotherServerReportsIt) {
  const v1::Scene scene = Valley(1.5, 400);
  const std::string name = server_.Submit({scene}).at(0);
  server_.process().Stop(SIGKILL);
  const JobServer other({"--queue", nats_.urls()});
  EXPECT_EQ(other.List().at(0).state(), v1::JOB_STATE_QUEUED);
  const auto worker = StartWorker(nats_);
  const v1::Optimum best = other.Wait(name).best();
  EXPECT_EQ(best.DebugString(), Undisturbed(scene).DebugString());
  ASSERT_EQ(best.parameters_size(), 2);
  EXPECT_NEAR(best.parameters(1).values(0), 2.25, 1e-5);
  EXPECT_THAT(worker->log(), Not(HasSubstr("listening")));
  EXPECT_EQ(worker->Stop(SIGTERM), 0);
}

TEST_F(ScaleOutTest, AnotherWorkerGoesOnWithADeadOnesJob) {
  auto worker = StartWorker(nats_);
  const v1::Scene scene = Valley(1, 1'000'000);
  const std::string name = server_.Submit({scene}).at(0);
  ASSERT_TRUE(server_.AwaitIteration(name, 3));
  worker.reset();
  worker = StartWorker(nats_);
  EXPECT_GE(AwaitResumption(*worker), 3);
  EXPECT_EQ(server_.Wait(name).best().DebugString(), Undisturbed(scene).DebugString());
}

TEST_F(ScaleOutTest, WorkersGiveASweepTheSameRowsAndFailures) {
  // It blows up before t = 2 from a height of 0.5 on.
  const auto request = WithScene<v1::SweepRequest>(
      BlowUp(), R"(axes { name: "height" from: -1 to: 0.6 count: 200 })");
  const std::string alone = Transcript(Sweep(request));
  EXPECT_THAT(alone, HasSubstr("member: 199"));
  const auto first = StartWorker(nats_);
  const auto second = StartWorker(nats_);
  EXPECT_EQ(Transcript(Sweep(request)), alone);
  EXPECT_THAT(first->log() + second->log(), HasSubstr("working on sweep"));
}

TEST_F(ScaleOutTest, AShardMayBeLargerThanAMessageOfNats) {
  const auto worker = StartWorker(nats_);
  auto sweep = Sweep(WithScene<v1::SweepRequest>(
      SceneOf(R"(parameters { name: "k" value { expression: "1" } })", Wide().DebugString()),
      R"(axes { name: "k" values: [1, 2] })"));
  ASSERT_EQ(sweep.ReadAll().code(), grpc::OK) << sweep.message();
  EXPECT_EQ(sweep.table.rows(), 2);
  EXPECT_EQ(sweep.table.values.back(), 300'000);
  EXPECT_THAT(worker->log(), HasSubstr("working on sweep"));
  EXPECT_THAT(server_.process().log(), Not(HasSubstr("the rest of a sweep")));
}

TEST_F(ScaleOutTest, ASweepOutlivesItsWorkers) {
  const auto request = WithScene<v1::SweepRequest>(
      Oscillator(R"(time { until: "1000" })"), R"(axes { name: "k" from: 1 to: 2 count: 200 })");
  const std::string alone = Transcript(Sweep(request));
  for (const bool replaced : {true, false}) {
    auto worker = StartWorker(nats_);
    auto sweep = Sweep(request);
    ASSERT_TRUE(AwaitLog(*worker, "working on sweep"));
    worker->Signal(SIGSTOP);
    const auto other = replaced ? StartWorker(nats_) : nullptr;
    worker.reset();
    EXPECT_EQ(Transcript(std::move(sweep)), alone);
  }
}

TEST_F(ScaleOutTest, CancellingASweepFreesItsWorker) {
  const auto worker = StartWorker(nats_);
  auto sweep = Sweep(
      WithScene<v1::SweepRequest>(Oscillator(kEndless), R"(axes { name: "k" values: [1, 2] })"));
  ASSERT_TRUE(AwaitLog(*worker, "working on sweep"));
  sweep.Cancel();
  EXPECT_TRUE(worker->AwaitIdle());
}

TEST_F(ScaleOutTest, AWorkerThatWakesUpLateChangesNoResult) {
  const auto sleeper = StartWorker(nats_);
  const std::string name = server_.Submit({Valley(1, 400'000)}).at(0);
  ASSERT_TRUE(server_.AwaitRunning(name));
  sleeper->Signal(SIGSTOP);
  auto other = StartWorker(nats_);
  const v1::Job result = server_.Wait(name);
  EXPECT_EQ(result.state(), v1::JOB_STATE_SUCCEEDED);
  other.reset();
  sleeper->Signal(SIGCONT);
  // It has one thread, so by then it is done with the first job.
  EXPECT_EQ(server_.Wait(server_.Submit({Tuning()}).at(0)).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(server_.Wait(name).DebugString(), result.DebugString());
}

TEST_F(ScaleOutTest, WithoutNatsJobsAreUnavailableUntilItReturns) {
  const std::string name = server_.Submit({Tuning()}).at(0);
  EXPECT_THAT(metrics_.Get("/metrics"), HasSubstr("hooke_jobs{state=\"queued\"} 1\n"));
  EXPECT_THAT(metrics_.Get("/readyz"), HasSubstr(" 200 "));
  nats_.Kill(0);
  const auto refusal = server_.TrySubmit({Tuning()});
  EXPECT_EQ(refusal.code(), grpc::UNAVAILABLE);
  EXPECT_THAT(refusal.message(), HasSubstr("NATS"));
  EXPECT_THAT(metrics_.Get("/readyz"), HasSubstr(" 503 "));
  Streamed run(server_.simulations, &v1::SimulationService::Stub::Run,
               WithScene<v1::RunRequest>(Oscillator()));
  EXPECT_EQ(run.ReadAll().code(), grpc::OK);

  nats_.Start(0);
  const auto worker = StartWorker(nats_);
  EXPECT_EQ(server_.Wait(name).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(server_.List().size(), 1);
}

TEST_F(ScaleOutTest, TheProcessesCountEachOpenJobOnceBetweenThem) {
  const ReservedPort other_metrics;
  const JobServer other({"--queue", nats_.urls(), "--metrics", other_metrics.address()});
  const auto sum_comes_to = [&](const std::string& state, double wanted) {
    const std::string series = "hooke_jobs{state=\"" + state + "\"}";
    return Eventually(
        [&] { return MetricOf(metrics_, series) + MetricOf(other_metrics, series) == wanted; });
  };
  const std::vector<std::string> names = server_.Submit(std::vector(5, Tuning(kEndless)));
  EXPECT_TRUE(sum_comes_to("queued", 5));
  server_.Cancel(names.at(3));
  Call(other.jobs, &Jobs::DeleteJob, WithName<v1::DeleteJobRequest>(names.at(4))).value();
  EXPECT_TRUE(sum_comes_to("queued", 3));

  const auto worker = StartWorker(nats_);
  EXPECT_TRUE(sum_comes_to("running", 1));
  EXPECT_TRUE(sum_comes_to("queued", 2));
  EXPECT_EQ(worker->Stop(SIGTERM), 0);
  server_.process().Stop(SIGKILL);
  EXPECT_EQ(MetricOf(other_metrics, "hooke_jobs{state=\"queued\"}"), 3);
  EXPECT_EQ(MetricOf(other_metrics, "hooke_jobs{state=\"running\"}"), 0);
}

TEST_F(ScaleOutTest, CountersAreThereBeforeTheirFirstEvent) {
  for (const char* series : {"hooke_store_errors_total", "hooke_control_steps_total",
                             R"(hooke_calls_total{code="DATA_LOSS",method="StepSession"})",
                             R"(hooke_call_seconds_count{method="Run"})"}) {
    EXPECT_EQ(MetricOf(metrics_, series), 0) << series;
  }
}

TEST(QueueFlagsTest, BadFlagsAreRefused) {
  EXPECT_EQ(ServerProcess({"--worker"}).Wait(), 2);
  ServerProcess bad({"--worker", "--queue", "user:hunter2@queue"});
  EXPECT_EQ(bad.Wait(), 2);
  EXPECT_THAT(bad.log(), AllOf(HasSubstr("nats://"), Not(HasSubstr("hunter2"))));
}

TEST(QueueFlagsTest, APasswordIsUsedAndNeverLogged) {
  const NatsCluster nats(1, "1GB", "authorization {user: hooke, password: hunter2}");
  ServerProcess wrong({"--worker", "--queue", nats.urls("hooke:hunter3@")});
  EXPECT_EQ(wrong.Wait(), 1);
  EXPECT_THAT(wrong.log(), AllOf(HasSubstr("cannot connect to NATS"), Not(HasSubstr("hunter"))));
  JobServer right({"--worker", "--queue", nats.urls("hooke:hunter2@")});
  EXPECT_EQ(right.Wait(right.Submit({Tuning()}).at(0)).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_THAT(right.process().log(), Not(HasSubstr("hunter")));
}

}  // namespace
}  // namespace hooke::server
