#include <string>
#include <vector>

#include "tests/server/scenes.h"
#include "tests/server/server_process.h"

namespace hooke::server {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class JobServiceTest : public ServerTest {
 protected:
  Reply<v1::SubmitJobsResponse> TrySubmit(const std::vector<v1::Scene>& scenes) {
    v1::SubmitJobsRequest request;
    request.mutable_scenes()->Add(scenes.begin(), scenes.end());
    return Call(jobs_, &Jobs::SubmitJobs, request);
  }

  std::vector<std::string> Submit(const std::vector<v1::Scene>& scenes) {
    const v1::SubmitJobsResponse response = TrySubmit(scenes).value();
    std::vector<std::string> names;
    for (const v1::Job& job : response.jobs()) names.push_back(job.name());
    return names;
  }

  v1::Job Wait(const std::string& name) {
    return Call(jobs_, &Jobs::WaitJob, WithName<v1::WaitJobRequest>(name)).value().job();
  }

  v1::Job Cancel(const std::string& name) {
    return Call(jobs_, &Jobs::CancelJob, WithName<v1::CancelJobRequest>(name)).value().job();
  }

  Streamed<v1::WatchJobResponse> Watch(const std::string& name) {
    return {jobs_, &Jobs::WatchJob, WithName<v1::WatchJobRequest>(name)};
  }

  [[nodiscard]] bool AwaitRunning(const std::string& name) {
    auto watch = Watch(name);
    while (watch.Read()) {
      if (watch.last.job().state() == v1::JOB_STATE_RUNNING) return true;
    }
    return false;
  }

  v1::ListJobsResponse List() {
    return Call(jobs_, &Jobs::ListJobs, v1::ListJobsRequest()).value();
  }
};

TEST_F(JobServiceTest, AWatcherGetsTheWholeHistoryWheneverItComes) {
  const std::string name = Submit({Tuning("name: 'tuning'")}).at(0);
  for (int attempt = 0; attempt < 2; ++attempt) {
    auto watch = Watch(name);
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
  EXPECT_EQ(List().jobs(0).label(), "tuning");
}

TEST_F(JobServiceTest, OneBadSceneRefusesTheBatch) {
  const auto reply = TrySubmit({Tuning(), Tuning("equations: 'y = mass'")});
  EXPECT_THAT(reply.message(), StartsWith("scenes[1].equations[1]: "));
  EXPECT_EQ(reply.info().metadata().at("scene"), "1");
  EXPECT_EQ(TrySubmit({Oscillator()}).code(), grpc::INVALID_ARGUMENT);
  EXPECT_EQ(TrySubmit({}).blamed(), "scenes");
  EXPECT_EQ(List().jobs_size(), 0);
}

TEST_F(JobServiceTest, AJobThatCannotBeSimulatedFails) {
  const v1::Scene scene = BlowUp(R"(parameters { name: "k" value { expression: "1" } }
                                    optimize { vary { name: "k" } minimize: "k*height" })");
  const v1::Job job = Wait(Submit({scene}).at(0));
  EXPECT_EQ(job.state(), v1::JOB_STATE_FAILED);
  EXPECT_THAT(job.failure(), HasSubstr("height"));
}

TEST_F(JobServiceTest, CancellingAndDeletingFreeTheWorkers) {
  const std::vector<std::string> names = Submit({Tuning(kEndless), Tuning(kEndless), Tuning()});
  ASSERT_TRUE(AwaitRunning(names.at(0)) && AwaitRunning(names.at(1)));
  EXPECT_EQ(List().jobs(2).state(), v1::JOB_STATE_QUEUED);
  auto watch = Watch(names[1]);
  ASSERT_TRUE(watch.Read());

  EXPECT_EQ(Cancel(names[0]).state(), v1::JOB_STATE_CANCELLED);
  Call(jobs_, &Jobs::DeleteJob, WithName<v1::DeleteJobRequest>(names[1])).value();
  EXPECT_EQ(watch.ReadAll().code(), grpc::NOT_FOUND);
  EXPECT_EQ(Wait(names[2]).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_EQ(Cancel(names[2]).state(), v1::JOB_STATE_SUCCEEDED);
  EXPECT_TRUE(server_->AwaitIdle());
}

TEST_F(JobServiceTest, JobsOutliveTheServer) {
  const std::vector<std::string> names = Submit({Tuning(kEndless), Tuning(kEndless), Tuning()});
  for (const int signal : {SIGKILL, SIGTERM}) {
    ASSERT_TRUE(AwaitRunning(names.at(0)));
    Restart(signal);
  }
  EXPECT_TRUE(AwaitRunning(names[0]));
  Cancel(names[0]);
  EXPECT_EQ(Wait(names[2]).state(), v1::JOB_STATE_SUCCEEDED);
}

}  // namespace
}  // namespace hooke::server
