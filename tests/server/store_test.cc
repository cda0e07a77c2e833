#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "server/store/database.h"
#include "server/store/session_store.h"
#include "server/store/sqlite_job_queue.h"
#include "tests/server/support.h"

namespace hooke::server {
namespace {

using ::testing::HasSubstr;

absl::Status Execute(Database& database, const std::string& statement) {
  return database.Write(Durability::kProcessDeath, [&](Sql& sql) {
    sql.Query(statement.c_str()).executeStep();
    return absl::OkStatus();
  });
}

std::vector<v1::Job> SubmitScenes(JobQueue& queue, int count, const RequestKey& request = {}) {
  google::protobuf::RepeatedPtrField<v1::Scene> scenes;
  for (int i = 0; i < count; ++i) scenes.Add()->set_name("'); DROP TABLE jobs; --");
  return Unwrap(queue.Submit(scenes, request));
}

Lease ClaimOne(JobQueue& queue) { return Unwrap(queue.Claim()).value_or(Lease{}); }

JobProgress ProgressAt(int iteration, double cost) {
  JobProgress progress{.best = v1::Optimum(), .history = {v1::CostPoint()}};
  progress.best->set_iterations(iteration);
  progress.best->set_cost(cost);
  progress.history[0].set_iteration(iteration);
  return progress;
}

TEST(DatabaseTest, ADirectoryServesOneServerAtATime) {
  const TemporaryDirectory directory;
  Database second(directory / "data");
  {
    Database first(directory / "data");
    ASSERT_TRUE(first.Open().ok());
    EXPECT_THAT(second.Open().ToString(), HasSubstr("another hooke-server"));
  }
  EXPECT_TRUE(second.Open().ok());
}

TEST(DatabaseTest, ANewerOrForeignStoreIsRefusedUntouched) {
  for (const std::string change : {"PRAGMA user_version = 3", "PRAGMA application_id = 7"}) {
    const TemporaryDirectory directory;
    {
      Database database(directory / "data");
      ASSERT_TRUE(Execute(database, change).ok());
    }
    const std::string before = ReadFile(directory / "data/hooke.db");
    EXPECT_TRUE(absl::IsUnavailable(Database(directory / "data").Open())) << change;
    EXPECT_TRUE(ReadFile(directory / "data/hooke.db") == before);
  }
}

TEST(DatabaseTest, ADamagedStoreIsDataLoss) {
  const TemporaryDirectory directory;
  directory.Write("data/hooke.db", std::string(8192, 'x'));
  EXPECT_TRUE(absl::IsDataLoss(Database(directory / "data").Open()));
}

TEST(DatabaseTest, AFullStoreRefusesAWholeBatchAndGoesOn) {
  Database database("");
  SqliteJobQueue queue(database);
  ASSERT_TRUE(Execute(database, "PRAGMA max_page_count = 100").ok());
  google::protobuf::RepeatedPtrField<v1::Scene> scenes;
  scenes.Add();
  scenes.Add()->set_lagrangian(std::string(1 << 20, 'x'));
  EXPECT_TRUE(absl::IsResourceExhausted(queue.Submit(scenes, {}).status()));
  EXPECT_TRUE(Unwrap(queue.List({.size = 10})).items.empty());
  EXPECT_EQ(SubmitScenes(queue, 1).size(), 1);
}

TEST(SessionStoreTest, AForkKeepsItsHistoryWhenTheOriginalGoes) {
  Database database("");
  SessionStore store(database);
  SessionUpdate first{.record = FromText<v1::Session>("name: 'sessions/a'"),
                      .rows = {{.position = 0, .progress = 0},
                               {.position = 1, .progress = 1, .checkpoint = {"a\0b", 3}},
                               {.position = 2, .progress = 2}}};
  Unwrap(store.Create(v1::Scene(), first));
  Unwrap(store.Fork("sessions/a", FromText<v1::Session>("name: 'sessions/b'"), {}));
  ASSERT_TRUE(store.Delete("sessions/a", {}).ok());

  EXPECT_TRUE(Unwrap(store.ReadHistory("sessions/a", 0)).empty());
  EXPECT_TRUE(absl::IsNotFound(store.Update(first, Durability::kPowerLoss)));
  EXPECT_EQ(Unwrap(store.ReadHistory("sessions/b", 0)).size(), 3);
  EXPECT_FALSE(Unwrap(store.FindCheckpoint("sessions/b", 0.5)).has_value());
  EXPECT_EQ(Unwrap(store.FindCheckpoint("sessions/b", 2)).value_or(HistoryRow{}).checkpoint,
            first.rows[1].checkpoint);
}

class JobQueueTest : public testing::Test {
 protected:
  Database database_{""};
  SqliteJobQueue queue_{database_};
};

TEST_F(JobQueueTest, JobsAreClaimedOnceInOrder) {
  for (const v1::Job& job : SubmitScenes(queue_, 3)) {
    const Lease lease = ClaimOne(queue_);
    EXPECT_EQ(lease.name, job.name());
    EXPECT_EQ(lease.scene.name(), job.label());
  }
  EXPECT_FALSE(Unwrap(queue_.Claim()).has_value());
}

TEST_F(JobQueueTest, ADamagedSceneFailsItsOwnJobAlone) {
  const std::vector<v1::Job> jobs = SubmitScenes(queue_, 2);
  ASSERT_TRUE(Execute(database_, "UPDATE job_scenes SET scene = x'ff' WHERE rowid = 1").ok());
  EXPECT_EQ(ClaimOne(queue_).name, jobs[1].name());
  EXPECT_THAT(Unwrap(queue_.Get(jobs[0].name())).failure(), HasSubstr("damaged"));
}

TEST_F(JobQueueTest, PagesCoverEveryJobOnce) {
  SubmitScenes(queue_, 4);
  const Page<v1::Job> first = Unwrap(queue_.List({.size = 2}));
  const Page<v1::Job> second = Unwrap(queue_.List({.after = first.next, .size = 2}));
  ASSERT_EQ(second.items.size(), 2);
  EXPECT_NE(first.items[1].name(), second.items[0].name());
  EXPECT_EQ(second.next, 0);
}

TEST_F(JobQueueTest, ARequestTakesEffectOnceAndIsForgottenAfterADay) {
  const RequestKey key{.id = "once", .action = "submit"};
  const std::string name = SubmitScenes(queue_, 1, key)[0].name();
  EXPECT_EQ(SubmitScenes(queue_, 1, key)[0].name(), name);
  EXPECT_TRUE(absl::IsInvalidArgument(queue_.Delete(name, {.id = "once", .action = "delete"})));

  ASSERT_TRUE(Execute(database_, "UPDATE requests SET time = time - 86401").ok());
  SubmitScenes(queue_, 1, {.id = "another", .action = "submit"});
  EXPECT_NE(SubmitScenes(queue_, 1, key)[0].name(), name);
}

TEST_F(JobQueueTest, ACancelledJobKeepsItsBestPointAndTakesNoResult) {
  const std::string name = SubmitScenes(queue_, 1)[0].name();
  const Lease lease = ClaimOne(queue_);
  EXPECT_TRUE(Unwrap(queue_.Report(lease, ProgressAt(1, 0.5))));
  Unwrap(queue_.Cancel(name));
  EXPECT_FALSE(Unwrap(queue_.Report(lease, {})));
  EXPECT_TRUE(queue_.Finish(lease, ProgressAt(2, 0.1), absl::OkStatus()).ok());
  const v1::Job job = Unwrap(queue_.Get(name));
  EXPECT_EQ(job.state(), v1::JOB_STATE_CANCELLED);
  EXPECT_EQ(job.best().cost(), 0.5);
}

TEST_F(JobQueueTest, AJobThatRunsAgainLosesNoProgressAndRepeatsNone) {
  const std::string name = SubmitScenes(queue_, 1)[0].name();
  Lease lease = ClaimOne(queue_);
  Unwrap(queue_.Report(lease, ProgressAt(0, 1)));
  Unwrap(queue_.Report(lease, ProgressAt(1, 0.5)));
  ASSERT_TRUE(queue_.Recover().ok());
  lease = ClaimOne(queue_);
  EXPECT_TRUE(Unwrap(queue_.Report(lease, ProgressAt(0, 1))));
  EXPECT_EQ(Unwrap(queue_.Get(name)).best().cost(), 0.5);
  EXPECT_EQ(Unwrap(queue_.ReadHistory(name, 0)).size(), 2);
}

TEST_F(JobQueueTest, AJobFailsIfServersKeepDyingUnderItButNotIfTheyStop) {
  const std::string name = SubmitScenes(queue_, 1)[0].name();
  for (int i = 0; i < SqliteJobQueue::kMostLostRuns; ++i) {
    ASSERT_TRUE(queue_.Release(ClaimOne(queue_)).ok());
    ASSERT_EQ(ClaimOne(queue_).name, name);
    ASSERT_TRUE(queue_.Recover().ok());
  }
  EXPECT_EQ(Unwrap(queue_.Get(name)).state(), v1::JOB_STATE_FAILED);
}

}  // namespace
}  // namespace hooke::server
