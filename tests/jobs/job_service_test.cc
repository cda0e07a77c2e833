#include <optional>
#include <string>
#include <vector>

#include "tests/jobs/deployment.h"
#include "tests/server/scenes.h"

namespace hooke::server {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

// A server that runs its own jobs, from its store or from NATS.
class JobServiceTest : public testing::TestWithParam<std::string> {
 protected:
  JobServiceTest() { Start({}); }

  void Start(Flags flags) {
    server_.reset();
    if (GetParam() == "Nats") {
      flags.insert(flags.end(),
                   {"--queue", nats_.emplace().urls(), "--worker", "--lease-seconds=2"});
    }
    server_ = std::make_unique<JobServer>(flags);
  }

  std::optional<NatsCluster> nats_;
  std::unique_ptr<JobServer> server_;
};

INSTANTIATE_TEST_SUITE_P(, JobServiceTest, testing::Values("Sqlite", "Nats"),
                         [](const auto& test) { return test.param; });

TEST_P(JobServiceTest, AWatcherGetsTheWholeHistoryWheneverItComes) {
  const std::string name = server_->Submit({Tuning("name: 'tuning'")}).at(0);
  for (int attempt = 0; attempt < 2; ++attempt) {
    auto watch = server_->Watch(name);
    std::vector<v1::CostPoint> history;
    while (watch.Read()) {
      history.insert(history.end(), watch.last.history().begin(), watch.last.history().end());
    }
    ASSERT_EQ(watch.code(), grpc::OK);
    const v1::Job& job = watch.last.job();
    ASSERT_EQ(job.state(), v1::JOB_STATE_SUCCEEDED) << job.failure();
    EXPECT_NEAR(job.best().parameters(0).values(0), kBestStiffness, 1e-6);
    ASSERT_GT(history.size(), 2);
    EXPECT_EQ(history.back().iteration(), job.best().iterations());
    for (size_t i = 1; i < history.size(); ++i) {
      EXPECT_EQ(history[i].iteration(), history[i - 1].iteration() + 1);
      EXPECT_LE(history[i].cost(), history[i - 1].cost());
    }
  }
  EXPECT_EQ(server_->List().at(0).label(), "tuning");
}

TEST_P(JobServiceTest, OneBadSceneRefusesTheBatch) {
  const auto reply = server_->TrySubmit({Tuning(), Tuning("equations: 'y = mass'")});
  EXPECT_THAT(reply.message(), StartsWith("scenes[1].equations[1]: "));
  EXPECT_EQ(reply.info().metadata().at("scene"), "1");
  EXPECT_EQ(server_->TrySubmit({Oscillator()}).code(), grpc::INVALID_ARGUMENT);
  EXPECT_EQ(server_->TrySubmit({}).blamed(), "scenes");
  EXPECT_EQ(server_->List().size(), 0);
}

TEST_P(JobServiceTest, AJobThatCannotBeSimulatedFails) {
  const v1::Scene scene = BlowUp(R"(parameters { name: "k" value { expression: "1" } }
                                    optimize { vary { name: "k" } minimize: "k*height" })");
  const v1::Job job = server_->Wait(server_->Submit({scene}).at(0));
  EXPECT_EQ(job.state(), v1::JOB_STATE_FAILED);
  EXPECT_THAT(job.failure(), HasSubstr("height"));
}

TEST_P(JobServiceTest, CancellingAndDeletingFreeTheWorkers) {
  const std::vector<std::string> names =
      server_->Submit({Tuning(kEndless), Tuning(kEndless), Tuning()});
  ASSERT_TRUE(server_->AwaitRunning(names.at(0)) && server_->AwaitRunning(names.at(1)));
  EXPECT_EQ(server_->List().at(2).state(), v1::JOB_STATE_QUEUED);
  auto watch = server_->Watch(names[1]);
  ASSERT_TRUE(watch.Read());

  EXPECT_EQ(server_->Cancel(names[0]).state(), v1::JOB_STATE_CANCELLED);
  Call(server_->jobs, &Jobs::DeleteJob, WithName<v1::DeleteJobRequest>(names[1])).value();
  EXPECT_EQ(watch.ReadAll().code(), grpc::NOT_FOUND);
  EXPECT_EQ(server_->Wait(names[2]).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(server_->Cancel(names[2]).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_TRUE(server_->process().AwaitIdle());
}

TEST_P(JobServiceTest, LimitsOnTheQueueAndOnAJobsTimeNameThemselves) {
  Start({"--max-queued-jobs=1", "--max-job-seconds=0.2"});
  const auto refusal = server_->TrySubmit({Tuning(), Tuning()});
  EXPECT_EQ(refusal.code(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_THAT(refusal.message(), HasSubstr("--max-queued-jobs"));
  const v1::Job job = server_->Wait(server_->Submit({Tuning(kEndless)}).at(0));
  EXPECT_EQ(job.state(), v1::JOB_STATE_FAILED);
  EXPECT_THAT(job.failure(), HasSubstr("--max-job-seconds"));
}

TEST_P(JobServiceTest, AJobExpiresOnceItIsOver) {
  Start({"--job-retention-seconds=1"});
  const std::vector<std::string> names = server_->Submit({Tuning(kEndless), Tuning()});
  EXPECT_TRUE(Eventually([&] { return server_->TryGet(names.at(1)).code() == grpc::NOT_FOUND; }));
  EXPECT_EQ(server_->List().at(0).name(), names[0]);
}

TEST_P(JobServiceTest, AJobGoesOnFromItsStoredProgressToTheSameBits) {
  const v1::Scene scene = Valley(1, 1'000'000);
  const std::string name = server_->Submit({scene}).at(0);
  for (const auto& [signal, iteration] : {std::pair(SIGKILL, 2), std::pair(SIGTERM, 9)}) {
    ASSERT_TRUE(server_->AwaitIteration(name, iteration));
    server_->Restart(signal);
    EXPECT_GE(AwaitResumption(server_->process()), iteration);
  }
  const v1::Job job = server_->Wait(name);
  EXPECT_EQ(job.best().DebugString(), Undisturbed(scene).DebugString());
  EXPECT_TRUE(server_->HasWholeHistory(job));
}

TEST_P(JobServiceTest, JobsOutliveTheServer) {
  const std::vector<std::string> names =
      server_->Submit({Tuning(kEndless), Tuning(kEndless), Tuning()});
  for (const int signal : {SIGKILL, SIGTERM}) {
    ASSERT_TRUE(server_->AwaitRunning(names.at(0)));
    server_->Restart(signal);
  }
  EXPECT_TRUE(server_->AwaitRunning(names[0]));
  server_->Cancel(names[0]);
  EXPECT_EQ(server_->Wait(names[2]).state(), v1::JOB_STATE_SUCCEEDED);
}

}  // namespace
}  // namespace hooke::server
