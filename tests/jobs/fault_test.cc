// Kills servers, workers and NATS nodes while jobs are submitted, run and read. The seed fixes the
// victims and the pauses, though not what a victim is doing just then. The long version is
//
//   HOOKE_FAULT_KILLS=100 HOOKE_FAULT_SEED=1 build/tests/jobs_test --gtest_filter='Fault*'

#include <algorithm>
#include <array>
#include <atomic>
#include <iostream>
#include <map>
#include <random>
#include <thread>

#include "absl/strings/numbers.h"
#include "server/store/job_queue.h"
#include "tests/jobs/deployment.h"

namespace hooke::server {
namespace {

constexpr int kJobsPerKill = 10;
constexpr int kNatsNodes = 3;
constexpr std::chrono::seconds kLongestStall(90);

int Setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  int value = otherwise;
  EXPECT_TRUE(text == nullptr || absl::SimpleAtoi(text, &value)) << name;
  return value;
}

// Each has another answer, so that a result under the wrong name shows.
v1::Scene SceneOfJob(size_t index) { return Valley(1 + 1e-3 * static_cast<double>(index), 20'000); }

class FaultTest : public testing::Test {
 protected:
  enum class Victim : uint8_t { kServer, kWorker, kNode };

  FaultTest() {
    for (auto& server : servers_) {
      server = std::make_unique<JobServer>(Flags{"--queue", nats_.urls(), "--lease-seconds=2"});
    }
    for (auto& worker : workers_) worker = StartWorker(nats_);
  }

  // Sends a batch to one server after the other, with the same id, until one acknowledges it.
  bool SubmitBatch(int batch) {
    std::vector<v1::Scene> scenes(kJobsPerKill);
    for (size_t i = 0; i < scenes.size(); ++i) scenes[i] = SceneOfJob(names_.size() + i);
    return Eventually([&] {
      const auto reply = NextServer().TrySubmit(scenes, "batch " + std::to_string(batch));
      for (const v1::Job& job : reply.response.jobs()) names_.push_back(job.name());
      EXPECT_THAT(reply.code(), testing::AnyOf(grpc::OK, grpc::UNAVAILABLE)) << reply.message();
      return reply.status.ok();
    });
  }

  // Reads a job from either server. It must exist, and once it has a result, never another.
  void Observe(const std::string& name) {
    const auto reply = NextServer().TryGet(name);
    if (reply.code() == grpc::UNAVAILABLE) return;
    const v1::Job& job = reply.value().job();
    if (!IsOver(job) && !results_.contains(name)) return;
    EXPECT_EQ(job.DebugString(), results_.try_emplace(name, job).first->second.DebugString());
  }

  // The caller's side. It stays a few batches ahead of the workers, and the kills keep up with it.
  void Drive(int batches) {
    constexpr size_t kAhead = size_t{3} * kJobsPerKill;
    std::mt19937 random(seed_);
    auto last_progress = std::chrono::steady_clock::now();
    while (std::ssize(results_) < int64_t{batches} * kJobsPerKill && !HasFailure()) {
      const size_t before = results_.size();
      if (submitted_ < std::min(batches, kills_ + 1) && names_.size() < before + kAhead) {
        ASSERT_TRUE(SubmitBatch(submitted_++));
        last_progress = std::chrono::steady_clock::now();
      }
      for (const std::string& name : names_) {
        if (!results_.contains(name) || random() % names_.size() < 5) Observe(name);
      }
      const auto now = std::chrono::steady_clock::now();
      if (results_.size() > before || results_.size() == names_.size()) last_progress = now;
      ASSERT_LT(now - last_progress, kLongestStall) << names_.size() - before << " jobs are stuck";
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  }

  // A node stays down while the next victim is killed. No two nodes are ever down together.
  void Kill(Victim victim, uint32_t choice) {
    const int node = std::exchange(node_down_, -1);
    if (victim == Victim::kServer) servers_[choice % servers_.size()]->Restart(SIGKILL);
    if (victim == Victim::kWorker) {
      auto& worker = workers_[choice % workers_.size()];
      EXPECT_EQ(worker->Stop(SIGKILL), 128 + SIGKILL) << worker->log();
      worker = StartWorker(nats_);
    }
    if (node >= 0) nats_.Start(node);
    if (victim == Victim::kNode) {
      ASSERT_TRUE(nats_.AwaitHealthy());
      nats_.Kill(node_down_ = static_cast<int>(choice % kNatsNodes));
    }
  }

  void KillAtRandom(int kills) {
    std::mt19937 random(seed_);
    std::array round{Victim::kServer, Victim::kServer, Victim::kWorker, Victim::kWorker,
                     Victim::kNode};
    for (; kills_ < kills && !HasFailure(); ++kills_) {
      if (kills_ % round.size() == 0) std::ranges::shuffle(round, random);
      while (submitted_ <= kills_ && !HasFailure()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
      // Half of the kills come early enough to hit the batch while it is stored.
      const uint32_t longest = random() % 2 == 0 ? 50 : 500;
      std::this_thread::sleep_for(std::chrono::milliseconds(random() % longest));
      Kill(round[kills_ % round.size()], random());
    }
    if (node_down_ >= 0) nats_.Start(node_down_);
  }

  const JobServer& NextServer() { return *servers_[calls_++ % servers_.size()]; }

  const int seed_ = Setting("HOOKE_FAULT_SEED", 1);
  NatsCluster nats_{kNatsNodes};
  std::array<std::unique_ptr<JobServer>, 2> servers_;
  std::array<std::unique_ptr<ServerProcess>, 2> workers_;
  int node_down_ = -1;
  std::atomic<int> kills_ = 0;
  std::atomic<int> submitted_ = 0;  // Counts a batch from the moment it is first sent.

  // These belong to the caller's thread.
  size_t calls_ = 0;
  std::vector<std::string> names_;
  std::map<std::string, v1::Job> results_;
};

TEST_F(FaultTest, NoJobIsLostAndNoneHasTwoResults) {
  const int kills = Setting("HOOKE_FAULT_KILLS", 5);
  std::thread caller([&] { Drive(kills); });
  KillAtRandom(kills);
  caller.join();
  std::cout << "seed " << seed_ << ": " << kills_ << " kills, " << names_.size() << " jobs, "
            << results_.size() << " results\n";
  ASSERT_FALSE(HasFailure()) << workers_[0]->log() << workers_[1]->log();
  ASSERT_TRUE(nats_.AwaitHealthy());

  ASSERT_EQ(names_.size(), kills * kJobsPerKill);
  EXPECT_EQ(servers_[0]->List().size(), names_.size()) << "a repeated batch was stored twice";
  for (size_t i = 0; i < names_.size(); ++i) {
    const v1::Job& job = results_.at(names_[i]);
    ASSERT_EQ(job.state(), v1::JOB_STATE_SUCCEEDED) << job.failure();
    EXPECT_EQ(job.best().DebugString(), Undisturbed(SceneOfJob(i)).DebugString());
    EXPECT_EQ(NextServer().Wait(job.name()).DebugString(), job.DebugString());
    EXPECT_TRUE(NextServer().HasWholeHistory(job));
  }
}

}  // namespace
}  // namespace hooke::server
