// A job's records say what is true of it. Its ticket only sends a worker to look at them, so one
// too many does no harm, and the oldest is never discarded before the job is over.

#include <cmath>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "server/base/log.h"
#include "server/store/nats/batches.h"
#include "server/store/nats/census.h"
#include "server/store/nats/job_records.h"
#include "server/store/nats/nats_shard_queue.h"
#include "server/store/nats/tickets.h"
#include "server/store/nats_queue.h"

namespace hooke::server {
namespace {

using Standing = NatsJobRecords::Standing;

constexpr char kJobChanged[] = "hooke.news.job";
constexpr size_t kJobsStoredAtOnce = 500;
constexpr int kReadAttempts = 5;
constexpr std::chrono::milliseconds kLongestHeartbeat(1000);
constexpr std::chrono::seconds kProbeInterval(1);
constexpr int kProbesBetweenLimits = 5;
// What NATS stores for a new job besides its scene and settings, at the most.
constexpr size_t kJobBytes = 1000;
constexpr int kJobsExpiredAtOnce = 100;

class NatsJobQueue final : public NatsQueue {
 public:
  explicit NatsJobQueue(std::unique_ptr<NatsConnection> connection)
      : connection_(std::move(connection)) {}
  NatsJobQueue(const NatsJobQueue&) = delete;
  NatsJobQueue& operator=(const NatsJobQueue&) = delete;
  ~NatsJobQueue() override { NatsJobQueue::Close(); }

  absl::Status Start(const QueueOptions& options);

  ShardQueue& shards() override { return shards_; }
  absl::Status Health() const override { return account_.Health(); }
  double UsageRatio() const override { return account_.UsageRatio(); }
  void Close() override;

  absl::StatusOr<std::vector<v1::Job>> Submit(const v1::SubmitJobsRequest& submitted,
                                              const RequestKey& request, int64_t most) override;
  absl::StatusOr<v1::Job> Get(const std::string& owner, const std::string& name) override;
  absl::StatusOr<v1::Scene> GetScene(const std::string& owner, const std::string& name) override;
  absl::StatusOr<Page<v1::Job>> List(const std::string& owner, const PageQuery& query) override;
  absl::StatusOr<std::vector<v1::CostPoint>> ReadHistory(const std::string& owner,
                                                         const std::string& name,
                                                         int64_t iteration) override;
  absl::StatusOr<v1::Job> Cancel(const std::string& owner, const std::string& name) override;
  absl::Status Delete(const std::string& name, const RequestKey& request) override;
  absl::StatusOr<bool> DeleteEndedBefore(const google::protobuf::Timestamp& time) override;
  absl::StatusOr<JobCounts> Count() override;
  absl::StatusOr<std::optional<Lease>> Claim() override;
  absl::StatusOr<bool> Report(const Lease& lease, const JobProgress& progress) override;
  absl::Status Finish(const Lease& lease, const JobProgress& progress,
                      const absl::Status& outcome) override;
  absl::Status Release(const Lease& lease, const JobProgress& progress) override;

 private:
  struct Hold {
    std::string key;
    uint64_t ticket = 0;
    bool suspect = false;
  };

  absl::Status Declare(std::optional<std::chrono::milliseconds> lease);
  bool Sleep(std::chrono::milliseconds time);  // Returns false once it is closed.
  void KeepLeases();
  void KeepHouse();
  void KeepProbing();
  void Announce(const Standing& job) { connection_->Publish(kJobChanged, job.head.job().name()); }

  absl::StatusOr<std::pair<Standing, v1::Job>> Read(const std::string& owner,
                                                    const std::string& name);
  absl::Status CheckRoomFor(const std::string& owner, int64_t added, int64_t most);
  absl::Status Store(const store::v1::Batch& batch, const std::vector<v1::Job>& jobs,
                     const v1::SubmitJobsRequest& submitted);
  absl::StatusOr<std::vector<v1::Job>> Repeat(const store::v1::Batch& batch);

  // The job of a ticket that we hold, unless it is over or gone. The ticket is then discarded.
  absl::StatusOr<std::optional<Standing>> LoadOpen(const std::string& key, const std::string& id);
  absl::StatusOr<std::optional<Lease>> Redeem(const NatsTickets::Ticket& ticket);
  // The job of a lease, unless it is no longer ours. The lease is then over.
  absl::StatusOr<std::optional<Standing>> LoadLeased(const Lease& lease);
  absl::Status WriteProgress(Standing& job, const JobProgress& progress);
  absl::Status Conclude(Standing& job, const v1::Optimum* best, const absl::Status& outcome);
  int64_t CountHolds();
  bool HoldsASuspect();
  void Forget(const std::string& id);

  const std::unique_ptr<NatsConnection> connection_;
  NatsAccount account_{*connection_};
  NatsJobRecords records_{account_};
  NatsTickets tickets_{account_, "job-tickets"};
  NatsBatches batches_{account_, records_, tickets_};
  NatsShardQueue shards_{account_};
  NatsCensus census_{*connection_, [this] { return CountHolds(); }};

  std::mutex mutex_;
  std::condition_variable closing_;
  bool closed_ = false;
  std::map<std::string, Hold> holds_;  // By the lease's id, which is its ticket's.
  std::vector<std::thread> threads_;
};

absl::Status NatsJobQueue::Declare(std::optional<std::chrono::milliseconds> lease) {
  HOOKE_RETURN_IF_ERROR(records_.Declare());
  HOOKE_RETURN_IF_ERROR(batches_.Declare());
  HOOKE_RETURN_IF_ERROR(tickets_.Declare(lease));
  return shards_.Declare(lease);
}

absl::Status NatsJobQueue::Start(const QueueOptions& options) {
  std::optional<std::chrono::milliseconds> lease;
  if (options.lease_seconds > 0) lease.emplace(std::llround(1000 * options.lease_seconds));
  HOOKE_RETURN_IF_ERROR(Declare(lease));
  HOOKE_RETURN_IF_ERROR(connection_->Retry([this] { return account_.MeasureCapacity(); }));
  HOOKE_RETURN_IF_ERROR(connection_->Retry([this] { return account_.MeasureUsage(); }));
  HOOKE_RETURN_IF_ERROR(census_.Listen());
  HOOKE_RETURN_IF_ERROR(connection_->Listen(
      kJobChanged, [this](const std::string& name) { changes(name).Notify(); }));
  HOOKE_RETURN_IF_ERROR(shards_.Listen(options.worker));
  threads_.emplace_back([this] { KeepLeases(); });
  threads_.emplace_back([this] { KeepHouse(); });
  threads_.emplace_back([this] { KeepProbing(); });
  return absl::OkStatus();
}

void NatsJobQueue::Close() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(closed_, true)) return;
  }
  closing_.notify_all();
  connection_->Close();
  for (std::thread& thread : threads_) thread.join();
}

bool NatsJobQueue::Sleep(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  return !closing_.wait_for(lock, time, [&] { return closed_; });
}

// On a thread of its own, for compiling a model may take longer than a lease.
void NatsJobQueue::KeepLeases() {
  while (Sleep(std::min(tickets_.lease() / 4, kLongestHeartbeat))) {
    tickets_.Renew();
    batches_.Renew();
    shards_.Renew();
    NotifyAllChanges();  // News is sent at most once.
  }
}

void NatsJobQueue::KeepHouse() {
  while (Sleep(tickets_.lease())) {
    const absl::Status status = batches_.SettleQuiet();
    if (status.ok() || !connection_->Health().ok()) continue;
    LogError("cannot settle the batches of dead servers", status);
    Declare(std::nullopt).IgnoreError();  // NATS may have come back with an empty disk.
  }
}

void NatsJobQueue::KeepProbing() {
  absl::Status refusal;
  for (int64_t probe = 1; Sleep(kProbeInterval); ++probe) {
    const absl::Status before = std::exchange(refusal, connection_->ReopenIfClosed());
    if (!refusal.ok() && refusal != before) LogWarning(std::string(refusal.message()));
    if (!account_.MeasureUsage().ok() || probe % kProbesBetweenLimits != 0) continue;
    // An operator may have changed the storage, or a stream's age limit.
    account_.MeasureCapacity().IgnoreError();
    shards_.Declare(std::nullopt).IgnoreError();
  }
}

absl::StatusOr<std::pair<Standing, v1::Job>> NatsJobQueue::Read(const std::string& owner,
                                                                const std::string& name) {
  for (int attempt = 1;; ++attempt) {
    HOOKE_ASSIGN_OR_RETURN(Standing standing, records_.Find(owner, name));
    absl::StatusOr<v1::Job> job = records_.Describe(standing);
    if (job.ok()) return std::pair(std::move(standing), *std::move(job));
    if (!absl::IsDataLoss(job.status()) || attempt == kReadAttempts) return job.status();
  }
}

absl::Status NatsJobQueue::CheckRoomFor(const std::string& owner, int64_t added, int64_t most) {
  // Counting the tickets of all owners is quick, and no open job lacks one.
  const absl::StatusOr<NatsTickets::Counts> all = tickets_.Count();
  if (all.ok() && all->waiting + all->taken + added <= most) return absl::OkStatus();
  HOOKE_ASSIGN_OR_RETURN(const int64_t unfinished, records_.CountOpen(owner));
  return CheckRoom(unfinished, added, most);
}

absl::Status NatsJobQueue::Store(const store::v1::Batch& batch, const std::vector<v1::Job>& jobs,
                                 const v1::SubmitJobsRequest& submitted) {
  for (size_t first = 0; first < jobs.size(); first += kJobsStoredAtOnce) {
    const size_t count = std::min(kJobsStoredAtOnce, jobs.size() - first);
    HOOKE_RETURN_IF_ERROR(records_.Add(batch.owner(), batch.id(), {jobs.data() + first, count},
                                       {submitted.scenes().data() + first, count}));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<v1::Job>> NatsJobQueue::Repeat(const store::v1::Batch& batch) {
  HOOKE_ASSIGN_OR_RETURN(const bool open, batches_.IsOpen(batch.id()));
  if (open) HOOKE_RETURN_IF_ERROR(batches_.Publish(batch));
  std::vector<v1::Job> jobs(batch.jobs_size());
  for (int i = 0; i < batch.jobs_size(); ++i) {
    HOOKE_ASSIGN_OR_RETURN(jobs[i], Get(batch.owner(), batch.jobs(i)));
  }
  return jobs;
}

absl::StatusOr<std::vector<v1::Job>> NatsJobQueue::Submit(const v1::SubmitJobsRequest& submitted,
                                                          const RequestKey& request, int64_t most) {
  HOOKE_ASSIGN_OR_RETURN(const auto earlier, batches_.Find(request));
  if (earlier) return Repeat(*earlier);
  HOOKE_RETURN_IF_ERROR(CheckRoomFor(request.owner, submitted.scenes_size(), most));
  const size_t bytes = submitted.ByteSizeLong() + kJobBytes * submitted.scenes_size();
  HOOKE_RETURN_IF_ERROR(account_.CheckRoom(bytes, NatsAccount::Threshold::kNewWork));

  store::v1::Batch batch = NatsBatches::New(request);
  std::vector<v1::Job> jobs = NewJobs(submitted);
  for (const v1::Job& job : jobs) batch.add_jobs(job.name());
  HOOKE_ASSIGN_OR_RETURN(const auto opening, batches_.Open(batch));
  if (absl::Status stored = Store(batch, jobs, submitted); !stored.ok()) {
    if (absl::IsResourceExhausted(stored)) batches_.Erase(batch).IgnoreError();
    return stored;
  }
  HOOKE_ASSIGN_OR_RETURN(const store::v1::Batch winner, batches_.Commit(batch, request));
  if (winner.id() != batch.id()) {
    HOOKE_RETURN_IF_ERROR(batches_.Erase(batch));
    return Repeat(winner);
  }
  HOOKE_RETURN_IF_ERROR(batches_.Publish(batch));
  return jobs;
}

absl::StatusOr<v1::Job> NatsJobQueue::Get(const std::string& owner, const std::string& name) {
  HOOKE_ASSIGN_OR_RETURN(auto read, Read(owner, name));
  return std::move(read.second);
}

absl::StatusOr<v1::Scene> NatsJobQueue::GetScene(const std::string& owner,
                                                 const std::string& name) {
  HOOKE_ASSIGN_OR_RETURN(const Standing job, records_.Find(owner, name));
  return records_.ReadScene(job);
}

absl::StatusOr<Page<v1::Job>> NatsJobQueue::List(const std::string& owner, const PageQuery& query) {
  Page<v1::Job> page;
  std::string batch;
  bool hidden = false;
  uint64_t last_listed = 0;
  for (uint64_t sequence = std::max<int64_t>(query.after, 0);;) {
    HOOKE_ASSIGN_OR_RETURN(const auto head, records_.NextHead(owner, sequence));
    if (!head) return page;
    if (std::exchange(batch, head->batch()) != head->batch()) {
      HOOKE_ASSIGN_OR_RETURN(hidden, batches_.IsOpen(batch));
    }
    if (hidden) continue;
    if (std::ssize(page.items) == query.size) {
      page.next = static_cast<int64_t>(last_listed);
      return page;
    }
    absl::StatusOr<v1::Job> job = Get(owner, head->job().name());
    if (absl::IsNotFound(job.status())) continue;
    HOOKE_ASSIGN_OR_RETURN(page.items.emplace_back(), std::move(job));
    last_listed = sequence;
  }
}

absl::StatusOr<std::vector<v1::CostPoint>> NatsJobQueue::ReadHistory(const std::string& owner,
                                                                     const std::string& name,
                                                                     int64_t iteration) {
  HOOKE_ASSIGN_OR_RETURN(const Standing job, records_.Find(owner, name));
  return records_.ReadHistory(job, iteration);
}

absl::StatusOr<v1::Job> NatsJobQueue::Cancel(const std::string& owner, const std::string& name) {
  HOOKE_ASSIGN_OR_RETURN(auto read, Read(owner, name));
  auto& [standing, job] = read;
  if (IsOver(job)) return job;
  End(job, absl::CancelledError());
  HOOKE_RETURN_IF_ERROR(records_.Conclude(standing, job));
  Announce(standing);
  return records_.Describe(standing);
}

absl::Status NatsJobQueue::Delete(const std::string& name, const RequestKey& request) {
  HOOKE_ASSIGN_OR_RETURN(const auto earlier, batches_.Find(request));
  const absl::StatusOr<Standing> found = records_.Find(request.owner, name);
  if (absl::IsNotFound(found.status())) return earlier ? absl::OkStatus() : found.status();
  if (absl::IsUnavailable(found.status())) return found.status();
  // A batch that is never committed is erased, by another process if this one dies.
  store::v1::Batch doomed = NatsBatches::New({.owner = found.ok() ? found->owner : request.owner});
  doomed.add_jobs(name);
  const auto opening = batches_.Open(doomed);
  absl::Status recorded = opening.status();
  if (!earlier && !request.id.empty() && recorded.ok()) {
    recorded = batches_.Commit(NatsBatches::New(request), request).status();
  }
  // Deleting is how a full queue gets room again.
  if (!recorded.ok() && !absl::IsResourceExhausted(recorded)) return recorded;
  HOOKE_RETURN_IF_ERROR(batches_.Erase(doomed));
  connection_->Publish(kJobChanged, name);
  return absl::OkStatus();
}

absl::StatusOr<bool> NatsJobQueue::DeleteEndedBefore(const google::protobuf::Timestamp& time) {
  for (int i = 0; i < kJobsExpiredAtOnce; ++i) {
    HOOKE_ASSIGN_OR_RETURN(const bool erased, records_.EraseOneEndedBefore(time));
    if (!erased) return false;
  }
  return true;
}

// Tickets cannot tell: that of a cancelled or deleted job stays until a worker takes it.
absl::StatusOr<JobCounts> NatsJobQueue::Count() {
  HOOKE_ASSIGN_OR_RETURN(const std::optional<int64_t> held, census_.Take());
  if (!held) return JobCounts{};
  HOOKE_ASSIGN_OR_RETURN(const int64_t open, records_.CountOpen());
  const int64_t running = std::min(*held, open);
  return JobCounts{.queued = open - running, .running = running};
}

int64_t NatsJobQueue::CountHolds() {
  const std::lock_guard lock(mutex_);
  return std::ssize(holds_);
}

bool NatsJobQueue::HoldsASuspect() {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(holds_, [](const auto& hold) { return hold.second.suspect; });
}

void NatsJobQueue::Forget(const std::string& id) {
  tickets_.LetGo(id);
  const std::lock_guard lock(mutex_);
  holds_.erase(id);
}

absl::StatusOr<std::optional<Standing>> NatsJobQueue::LoadOpen(const std::string& key,
                                                               const std::string& id) {
  absl::StatusOr<Standing> job = records_.Load(key);
  if (job.ok() && !job->result) return *std::move(job);
  if (!job.ok() && !absl::IsNotFound(job.status())) return job.status();
  // We may have written to it since, or the process that ended it may have died halfway.
  HOOKE_RETURN_IF_ERROR(job.ok() ? records_.Close(*job) : records_.Erase(key));
  tickets_.Discard(id);
  return std::nullopt;
}

absl::StatusOr<std::optional<Lease>> NatsJobQueue::Redeem(const NatsTickets::Ticket& ticket) {
  HOOKE_ASSIGN_OR_RETURN(std::optional<Standing> job, LoadOpen(ticket.data, ticket.id));
  if (!job) return std::nullopt;
  store::v1::JobRun& run = job->run;
  if (run.ticket() != 0 && run.ticket() < ticket.sequence) {
    tickets_.Discard(ticket.id);
    return std::nullopt;
  }
  if (!run.lease().empty() && run.ticket() == ticket.sequence)
    run.set_lost_runs(run.lost_runs() + 1);
  const bool suspect = run.lost_runs() >= kLostRunsOfASuspect;
  absl::Status failure = run.lost_runs() >= kMostLostRuns ? KilledItsWorkers() : absl::OkStatus();
  if (failure.ok() && suspect && HoldsASuspect()) {
    tickets_.PutBack(ticket.id, tickets_.lease() / 4);
    return std::nullopt;
  }
  Lease lease{.name = job->head.job().name(),
              .id = ticket.id,
              .owner = NatsJobRecords::OwnerIn(job->key),
              .seconds = run.seconds()};
  if (failure.ok()) {
    // Before the scene is read, in case that is what kills workers.
    run.set_lease(ticket.id);
    run.set_ticket(ticket.sequence);
    *run.mutable_start_time() = Now();
    HOOKE_RETURN_IF_ERROR(records_.WriteRun(*job));
    Announce(*job);
    absl::StatusOr<v1::Scene> scene = records_.ReadScene(*job);
    if (absl::IsDataLoss(scene.status())) {
      failure = SceneIsDamaged();
    } else {
      HOOKE_ASSIGN_OR_RETURN(lease.scene, std::move(scene));
    }
  }
  if (!failure.ok()) {
    HOOKE_RETURN_IF_ERROR(Conclude(*job, nullptr, failure));
    tickets_.Discard(ticket.id);
    return std::nullopt;
  }
  lease.checkpoint = records_.ReadCheckpoint(*job).value_or("");
  const std::lock_guard lock(mutex_);
  holds_[ticket.id] = {.key = job->key, .ticket = ticket.sequence, .suspect = suspect};
  return lease;
}

absl::StatusOr<std::optional<Lease>> NatsJobQueue::Claim() {
  while (true) {
    const auto ticket = tickets_.Take();
    arrivals().Notify();  // Asking is the only way to learn of a job.
    if (!ticket.ok()) return ticket.status();
    if (!ticket->has_value()) return std::nullopt;
    absl::StatusOr<std::optional<Lease>> lease = Redeem(**ticket);
    if (!lease.ok()) tickets_.LetGo((*ticket)->id);
    if (!lease.ok() || lease->has_value()) return lease;
  }
}

absl::StatusOr<std::optional<Standing>> NatsJobQueue::LoadLeased(const Lease& lease) {
  Hold hold;
  {
    const std::lock_guard lock(mutex_);
    if (!holds_.contains(lease.id)) return std::nullopt;
    hold = holds_[lease.id];
  }
  HOOKE_ASSIGN_OR_RETURN(std::optional<Standing> job, LoadOpen(hold.key, lease.id));
  if (job && (job->run.lease() == lease.id || job->run.ticket() > hold.ticket)) {
    job->run.set_lease(lease.id);
    job->run.set_ticket(hold.ticket);
    return job;
  }
  Forget(lease.id);
  return std::nullopt;
}

absl::Status NatsJobQueue::WriteProgress(Standing& job, const JobProgress& progress) {
  HOOKE_RETURN_IF_ERROR(records_.ExtendHistory(job, progress.history));
  const bool better = progress.best && progress.best->iterations() >= job.run.iterations();
  if (better && progress.best->iterations() > job.run.iterations()) job.run.set_lost_runs(0);
  if (progress.seconds) job.run.set_seconds(*progress.seconds);
  HOOKE_RETURN_IF_ERROR(
      records_.WriteRun(job, better ? &*progress.best : nullptr, progress.checkpoint));
  Announce(job);
  return absl::OkStatus();
}

absl::StatusOr<bool> NatsJobQueue::Report(const Lease& lease, const JobProgress& progress) {
  HOOKE_ASSIGN_OR_RETURN(std::optional<Standing> job, LoadLeased(lease));
  if (!job || progress.empty()) return job.has_value();
  HOOKE_RETURN_IF_ERROR(WriteProgress(*job, progress));
  const std::lock_guard lock(mutex_);
  holds_[lease.id].suspect = job->run.lost_runs() >= kLostRunsOfASuspect;
  return true;
}

absl::Status NatsJobQueue::Conclude(Standing& job, const v1::Optimum* best,
                                    const absl::Status& outcome) {
  Standing without_best = job;
  without_best.run.clear_best();
  absl::StatusOr<v1::Job> ended = records_.Describe(best != nullptr ? without_best : job);
  if (absl::IsDataLoss(ended.status())) ended = records_.Describe(without_best);
  if (!ended.ok()) return ended.status();
  if (best != nullptr) *ended->mutable_best() = *best;
  End(*ended, outcome);
  HOOKE_RETURN_IF_ERROR(records_.Conclude(job, *ended));
  Announce(job);
  return absl::OkStatus();
}

absl::Status NatsJobQueue::Finish(const Lease& lease, const JobProgress& progress,
                                  const absl::Status& outcome) {
  HOOKE_ASSIGN_OR_RETURN(std::optional<Standing> job, LoadLeased(lease));
  if (!job) return absl::OkStatus();
  HOOKE_RETURN_IF_ERROR(records_.ExtendHistory(*job, progress.history));
  HOOKE_RETURN_IF_ERROR(Conclude(*job, progress.best ? &*progress.best : nullptr, outcome));
  tickets_.Discard(lease.id);
  Forget(lease.id);
  return absl::OkStatus();
}

absl::Status NatsJobQueue::Release(const Lease& lease, const JobProgress& progress) {
  HOOKE_ASSIGN_OR_RETURN(std::optional<Standing> job, LoadLeased(lease));
  if (!job) return absl::OkStatus();
  job->run.clear_lease();
  HOOKE_RETURN_IF_ERROR(WriteProgress(*job, progress));
  tickets_.PutBack(lease.id);
  Forget(lease.id);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<NatsQueue>> NatsQueue::Connect(const QueueOptions& options) {
  HOOKE_ASSIGN_OR_RETURN(auto connection, NatsConnection::Open(options.urls));
  auto queue = std::make_unique<NatsJobQueue>(std::move(connection));
  HOOKE_RETURN_IF_ERROR(queue->Start(options));
  return queue;
}

}  // namespace hooke::server
