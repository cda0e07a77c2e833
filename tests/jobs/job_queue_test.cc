// What every queue promises, tested on each.

#include "server/store/job_queue.h"

#include <gmock/gmock.h>

#include <optional>

#include "server/store/database.h"
#include "server/store/nats/stream.h"
#include "server/store/nats_queue.h"
#include "server/store/sqlite_job_queue.h"
#include "tests/jobs/nats_cluster.h"

namespace hooke::server {
namespace {

using ::testing::HasSubstr;

JobProgress ProgressAt(int iteration, double cost) {
  JobProgress progress{.best = v1::Optimum(), .history = {v1::CostPoint()}};
  progress.best->set_iterations(iteration);
  progress.best->set_cost(cost);
  progress.history[0].set_iteration(iteration);
  return progress;
}

v1::SubmitJobsRequest NamedScenes(int count) {
  v1::SubmitJobsRequest scenes;
  for (int i = 0; i < count; ++i) scenes.add_scenes()->set_name("'); DROP TABLE jobs; -- > *\r\n");
  return scenes;
}

class JobQueueTest : public testing::TestWithParam<std::string> {
 protected:
  JobQueueTest() {
    if (GetParam() == "Nats") nats_.emplace();
    Connect(/*lease_seconds=*/60);
  }

  void Connect(double lease_seconds) {
    queue_.reset();
    if (nats_) {
      queue_ = Unwrap(NatsQueue::Connect({.urls = nats_->urls(), .lease_seconds = lease_seconds}));
    } else {
      auto own = std::make_unique<SqliteJobQueue>(database_);
      EXPECT_TRUE(own->Recover().ok());
      queue_ = std::move(own);
    }
  }

  // As if the process had died with its leases, and another had started.
  void Die() { Connect(/*lease_seconds=*/0.1); }

  std::vector<v1::Job> Submit(int count, const RequestKey& request = {}) {
    return Unwrap(queue_->Submit(NamedScenes(count), request, 1000));
  }

  Lease Claim() {
    std::optional<Lease> lease;
    EXPECT_TRUE(Eventually([&] { return (lease = Unwrap(queue_->Claim())).has_value(); }));
    return lease.value_or(Lease{});
  }

  v1::Job Get(const std::string& name) { return Unwrap(queue_->Get("", name)); }

  Database database_{""};
  std::optional<NatsCluster> nats_;
  std::unique_ptr<JobQueue> queue_;
};

INSTANTIATE_TEST_SUITE_P(, JobQueueTest, testing::Values("Sqlite", "Nats"),
                         [](const auto& test) { return test.param; });

TEST_P(JobQueueTest, JobsAreClaimedOnceInOrder) {
  const std::vector<v1::Job> jobs = Submit(3);
  EXPECT_EQ(Unwrap(queue_->Count()).queued, 3);
  for (const v1::Job& job : jobs) {
    const Lease lease = Claim();
    EXPECT_EQ(lease.name, job.name());
    EXPECT_EQ(lease.scene.name(), job.label());
    EXPECT_EQ(Get(job.name()).state(), v1::JOB_STATE_RUNNING);
  }
  EXPECT_FALSE(Unwrap(queue_->Claim()).has_value());
  EXPECT_EQ(Unwrap(queue_->Count()).running, 3);
}

TEST_P(JobQueueTest, PagesCoverEveryJobOnce) {
  const std::vector<v1::Job> jobs = Submit(4);
  const Page<v1::Job> first = Unwrap(queue_->List("", {.size = 2}));
  const Page<v1::Job> second = Unwrap(queue_->List("", {.after = first.next, .size = 2}));
  ASSERT_EQ(first.items.size(), 2);
  ASSERT_EQ(second.items.size(), 2);
  EXPECT_EQ(first.items[1].name(), jobs[1].name());
  EXPECT_EQ(second.items[0].name(), jobs[2].name());
  EXPECT_EQ(second.next, 0);
}

TEST_P(JobQueueTest, ARequestTakesEffectOnce) {
  const RequestKey key{.id = "once. *", .action = "submit"};
  const std::string name = Submit(1, key).at(0).name();
  Die();
  EXPECT_EQ(Submit(1, key).at(0).name(), name);
  EXPECT_EQ(Unwrap(queue_->List("", {.size = 9})).items.size(), 1);
  EXPECT_TRUE(absl::IsInvalidArgument(queue_->Delete(name, {.id = key.id, .action = "delete"})));
  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_TRUE(queue_->Delete(name, {.id = "gone", .action = "delete"}).ok());
  }
  EXPECT_TRUE(absl::IsNotFound(queue_->Delete(name, {})));
  EXPECT_FALSE(Unwrap(queue_->Claim()).has_value());
}

TEST_P(JobQueueTest, AnOwnerSeesNoOtherOwnersJobs) {
  const std::string name = Submit(1, {.id = "same", .owner = "a"}).at(0).name();
  for (const std::string other : {"", "b", "*", "a.>"}) {
    EXPECT_TRUE(absl::IsNotFound(queue_->Get(other, name).status()));
    EXPECT_TRUE(absl::IsNotFound(queue_->GetScene(other, name).status()));
    EXPECT_TRUE(absl::IsNotFound(queue_->ReadHistory(other, name, 0).status()));
    EXPECT_TRUE(absl::IsNotFound(queue_->Cancel(other, name).status()));
    EXPECT_TRUE(absl::IsNotFound(queue_->Delete(name, {.owner = other})));
    EXPECT_TRUE(Unwrap(queue_->List(other, {.size = 9})).items.empty());
  }
  EXPECT_TRUE(absl::IsNotFound(queue_->Get("a", "jobs/*").status()));
  EXPECT_NE(Submit(1, {.id = "same", .owner = "b"}).at(0).name(), name);
  EXPECT_EQ(Unwrap(queue_->Get("a", name)).state(), v1::JOB_STATE_QUEUED);
}

TEST_P(JobQueueTest, TheLimitCountsOneOwnersUnfinishedJobs) {
  const std::string name = Submit(2).at(0).name();
  const absl::Status refusal = queue_->Submit(NamedScenes(2), {}, 3).status();
  EXPECT_TRUE(absl::IsResourceExhausted(refusal));
  EXPECT_THAT(refusal.ToString(), HasSubstr("--max-queued-jobs"));
  EXPECT_TRUE(queue_->Submit(NamedScenes(3), {.owner = "other"}, 3).ok());
  Unwrap(queue_->Cancel("", name));
  EXPECT_TRUE(queue_->Submit(NamedScenes(2), {}, 3).ok());
}

TEST_P(JobQueueTest, JobsExpireByWhenTheyEnded) {
  const std::vector<v1::Job> jobs = Submit(4, {.owner = "ann"});
  Unwrap(queue_->Cancel("ann", jobs.at(3).name()));
  ASSERT_TRUE(queue_->Finish(Claim(), ProgressAt(1, 0.5), absl::OkStatus()).ok());
  std::this_thread::sleep_for(std::chrono::seconds(1));  // Times are whole seconds.
  const v1::Job later = Unwrap(queue_->Cancel("ann", jobs[1].name()));
  EXPECT_FALSE(Unwrap(queue_->DeleteEndedBefore(later.end_time())));
  const std::vector<v1::Job> left = Unwrap(queue_->List("ann", {.size = 9})).items;
  ASSERT_EQ(left.size(), 2);
  EXPECT_EQ(left[0].name(), jobs[1].name());
  EXPECT_EQ(left[1].name(), jobs[2].name());
}

TEST_P(JobQueueTest, ACancelledJobKeepsItsBestPointAndTakesNoResult) {
  const std::string name = Submit(1).at(0).name();
  const Lease lease = Claim();
  EXPECT_TRUE(Unwrap(queue_->Report(lease, ProgressAt(1, 0.5))));
  Unwrap(queue_->Cancel("", name));
  EXPECT_TRUE(queue_->Finish(lease, ProgressAt(2, 0.1), absl::OkStatus()).ok());
  EXPECT_FALSE(Unwrap(queue_->Report(lease, {})));
  EXPECT_EQ(Get(name).state(), v1::JOB_STATE_CANCELLED);
  EXPECT_EQ(Get(name).best().cost(), 0.5);
}

TEST_P(JobQueueTest, AJobThatRunsAgainLosesNoProgressAndRepeatsNone) {
  const std::string name = Submit(1).at(0).name();
  Lease lease = Claim();
  JobProgress progress = ProgressAt(0, 1);
  for (int i = 1; i < 1000; ++i) progress.history.emplace_back().set_iteration(i);
  progress.best = ProgressAt(999, 0.5).best;
  progress.checkpoint = {"a\0b", 3};
  progress.seconds = 7;
  Unwrap(queue_->Report(lease, progress));
  Die();
  lease = Claim();
  EXPECT_EQ(lease.checkpoint, progress.checkpoint);
  EXPECT_EQ(lease.seconds, 7);
  EXPECT_TRUE(Unwrap(queue_->Report(lease, ProgressAt(0, 1))));
  EXPECT_EQ(Get(name).best().cost(), 0.5);
  for (int64_t next = 0; next < 1000;) {
    const std::vector<v1::CostPoint> points = Unwrap(queue_->ReadHistory("", name, next));
    ASSERT_FALSE(points.empty());
    for (const v1::CostPoint& point : points) ASSERT_EQ(point.iteration(), next++);
  }
  EXPECT_TRUE(Unwrap(queue_->ReadHistory("", name, 1000)).empty());
}

TEST_P(JobQueueTest, AJobFailsIfWorkersKeepDyingUnderItButNotIfTheyStop) {
  const std::string name = Submit(1).at(0).name();
  for (int i = 0; i < kMostLostRuns; ++i) {
    ASSERT_TRUE(queue_->Release(Claim(), {}).ok());
    ASSERT_EQ(Get(name).state(), v1::JOB_STATE_QUEUED);
    ASSERT_EQ(Claim().name, name);
    Die();
  }
  EXPECT_TRUE(Eventually([&] { return !Unwrap(queue_->Claim()) && IsOver(Get(name)); }));
  EXPECT_EQ(Get(name).state(), v1::JOB_STATE_FAILED);
  EXPECT_THAT(Get(name).failure(), HasSubstr("died 10 times"));
}

TEST_P(JobQueueTest, AJobThatGetsAheadOutlivesAnyNumberOfWorkers) {
  const std::string name = Submit(1).at(0).name();
  for (int i = 1; i <= kMostLostRuns + 1; ++i) {
    ASSERT_TRUE(Unwrap(queue_->Report(Claim(), ProgressAt(i, 1.0 / i))));
    Die();
  }
  EXPECT_EQ(Claim().name, name);
}

TEST_P(JobQueueTest, ScenesCheckpointsAndResultsMayBeLarge) {
  v1::SubmitJobsRequest scenes;
  std::string text;
  for (int i = 0; text.size() < 5'000'000; ++i) text += std::to_string(i);
  scenes.add_scenes()->set_lagrangian(text);
  const std::string name = Unwrap(queue_->Submit(scenes, {}, 1)).at(0).name();
  JobProgress progress = ProgressAt(1, 0.5);
  progress.best->add_warnings(text);
  progress.checkpoint = text;
  ASSERT_TRUE(queue_->Release(Claim(), progress).ok());
  const Lease lease = Claim();
  EXPECT_TRUE(lease.scene.lagrangian() == text && lease.checkpoint == text);
  ASSERT_TRUE(queue_->Finish(lease, progress, absl::OkStatus()).ok());
  EXPECT_TRUE(Get(name).best().SerializeAsString() == progress.best->SerializeAsString());
  EXPECT_TRUE(Unwrap(queue_->GetScene("", name)).lagrangian() == text);
}

class SqliteJobQueueTest : public testing::Test {
 protected:
  void Execute(const char* statement) {
    const auto run = [&](Sql& sql) {
      sql.Execute(statement);
      return absl::OkStatus();
    };
    ASSERT_TRUE(database_.Write(Durability::kProcessDeath, run).ok());
  }

  std::string Submit(const RequestKey& request = {}) {
    return Unwrap(queue_.Submit(NamedScenes(1), request, 9)).at(0).name();
  }

  Database database_{""};
  SqliteJobQueue queue_{database_};
};

TEST_F(SqliteJobQueueTest, ADamagedSceneFailsItsOwnJobAlone) {
  const std::string damaged = Submit();
  const std::string whole = Submit();
  Execute("UPDATE job_scenes SET scene = replace(scene, 'DROP', 'DRIP') WHERE rowid = 1");
  EXPECT_EQ(Unwrap(queue_.Claim()).value_or(Lease{}).name, whole);
  EXPECT_THAT(Unwrap(queue_.Get("", damaged)).failure(), HasSubstr("damaged"));
}

TEST_F(SqliteJobQueueTest, ADamagedRecordIsNeverShownAndSparesTheOthers) {
  const std::string damaged = Submit();
  Submit();
  Execute("UPDATE jobs SET record = replace(record, 'DROP', 'DRIP') WHERE sequence = 1");
  EXPECT_TRUE(absl::IsDataLoss(queue_.Get("", damaged).status()));
  const std::vector<v1::Job> jobs = Unwrap(queue_.List("", {.size = 9})).items;
  EXPECT_THAT(jobs.at(0).failure(), HasSubstr("damaged"));
  EXPECT_EQ(jobs.at(1).state(), v1::JOB_STATE_QUEUED);
  EXPECT_TRUE(queue_.Delete(damaged, {}).ok());
}

TEST_F(SqliteJobQueueTest, ARequestIsForgottenAfterADay) {
  const std::string name = Submit({.id = "once"});
  Execute("UPDATE requests SET time = time - 86401");
  Submit({.id = "another"});
  EXPECT_NE(Submit({.id = "once"}), name);
}

TEST(NatsJobQueueTest, WhatWasAcknowledgedOutlivesNats) {
  NatsCluster nats;
  auto queue = Unwrap(NatsQueue::Connect({.urls = nats.urls()}));
  const std::vector<v1::Job> jobs = Unwrap(queue->Submit(NamedScenes(3), {}, 9));
  ASSERT_TRUE(queue->Delete(jobs.at(0).name(), {}).ok());
  Unwrap(queue->Cancel("", jobs.at(1).name()));
  nats.Kill(0);
  nats.Start(0);
  ASSERT_TRUE(nats.AwaitHealthy());
  queue = Unwrap(NatsQueue::Connect({.urls = nats.urls()}));
  const std::vector<v1::Job> left = Unwrap(queue->List("", {.size = 9})).items;
  ASSERT_EQ(left.size(), 2);
  EXPECT_EQ(left[0].state(), v1::JOB_STATE_CANCELLED);
  EXPECT_EQ(Unwrap(queue->Claim()).value_or(Lease{}).name, jobs[2].name());
}

TEST(NatsJobQueueTest, AResultWaitsForRoomAndLeavesNothingBehind) {
  const NatsCluster nats(1, "2MB");
  const auto queue = Unwrap(NatsQueue::Connect({.urls = nats.urls()}));
  const std::vector<v1::Job> jobs = Unwrap(queue->Submit(NamedScenes(2), {}, 9));
  JobProgress large = ProgressAt(1, 0.5);
  large.best->add_warnings(std::string(1 << 20, 'x'));
  ASSERT_TRUE(queue->Finish(Unwrap(queue->Claim()).value_or(Lease{}), large, {}).ok());
  const Lease second = Unwrap(queue->Claim()).value_or(Lease{});
  EXPECT_TRUE(absl::IsResourceExhausted(queue->Finish(second, large, {})));
  ASSERT_TRUE(queue->Delete(jobs.at(0).name(), {}).ok());
  EXPECT_TRUE(queue->Finish(second, large, {}).ok());
  EXPECT_EQ(Unwrap(queue->Get("", second.name)).state(), v1::JOB_STATE_SUCCEEDED);
}

TEST(NatsJobQueueTest, AnOwnerKeepsTheJobsThatWereStoredUnderAnEscapedName) {
  const NatsCluster nats;
  const auto queue = Unwrap(NatsQueue::Connect({.urls = nats.urls()}));
  const std::string owner = "Doe, Jane";
  const std::string escaped = R"(Doe\, Jane)";
  const auto submit = [&](const std::string& as) {
    return Unwrap(queue->Submit(NamedScenes(1), {.owner = as}, 9)).at(0).name();
  };
  const std::string old = submit(escaped);
  const auto connection = Unwrap(NatsConnection::Open(nats.urls()));
  NatsAccount account(*connection);
  NatsStream records(account, "jobs", NatsStream::Keeps::kNewestOfASubject);
  const NatsStream::Entry entry = Unwrap(records.Next("head.>")).value_or(NatsStream::Entry{});
  auto head = Unwrap(ParseStored<store::v1::JobHead>(entry.data));
  head.clear_format();
  Unwrap(records.Append(entry.subject, head.SerializeAsString()));
  const std::string of_a_namesake = submit(escaped);
  const std::string own = submit(owner);

  const std::vector<v1::Job> listed = Unwrap(queue->List(owner, {.size = 9})).items;
  ASSERT_EQ(listed.size(), 2);
  EXPECT_EQ(listed[0].name(), old);
  EXPECT_EQ(listed[1].name(), own);
  EXPECT_TRUE(absl::IsNotFound(queue->Get(owner, of_a_namesake).status()));
  EXPECT_TRUE(queue->Delete(old, {.owner = owner}).ok());
  EXPECT_TRUE(absl::IsNotFound(queue->Get(owner, old).status()));
}

TEST(NatsJobQueueTest, AFullQueueRefusesAWholeBatchAndGoesOn) {
  const NatsCluster nats(1, "2MB");
  const auto queue = Unwrap(NatsQueue::Connect({.urls = nats.urls()}));
  v1::SubmitJobsRequest scenes = NamedScenes(2);
  scenes.mutable_scenes(1)->set_lagrangian(std::string(4 << 20, 'x'));
  const absl::Status refusal = queue->Submit(scenes, {}, 9).status();
  EXPECT_TRUE(absl::IsResourceExhausted(refusal)) << refusal;
  EXPECT_TRUE(Unwrap(queue->List("", {.size = 9})).items.empty());
  EXPECT_EQ(Unwrap(queue->Submit(NamedScenes(1), {}, 9)).size(), 1);
}

}  // namespace
}  // namespace hooke::server
