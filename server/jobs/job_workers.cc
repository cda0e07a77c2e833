#include "server/jobs/job_workers.h"

#include <atomic>
#include <chrono>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/log.h"
#include "server/simulation/search.h"

namespace hooke::server {
namespace {

// How long to leave a queue alone after it has failed, as on a full disk.
constexpr std::chrono::seconds kRetryDelay(2);

// How long a worker that is stopping waits for the queue.
constexpr std::chrono::seconds kLastWords(1);

// A large job stores its progress less often, so that it writes about this much.
constexpr double kStoredBytesPerSecond = 2e6;

// How much time a job may compute without that being stored.
constexpr double kUnstoredSeconds = 1;

absl::Status OutOfTime(double limit) {
  return absl::ResourceExhaustedError(absl::StrCat(
      "it passed the limit of ", limit, " seconds for a job (hooke-server --max-job-seconds)"));
}

// Finds out whether a job is still wanted while a long step keeps its routine from reporting.
class CancellationProbe {
 public:
  CancellationProbe(BlockingPool& pool, JobQueue& queue, std::shared_ptr<const Lease> lease)
      : pool_(pool), queue_(queue), lease_(std::move(lease)) {}

  // CANCELLED once the queue has said no. It asks in the background, and never waits.
  absl::Status Check() {
    constexpr std::chrono::milliseconds kInterval(200);
    if (!answer_->wanted) return absl::CancelledError();
    if (Clock::now() < next_question_ || answer_->awaited.exchange(true)) return absl::OkStatus();
    next_question_ = Clock::now() + kInterval;
    pool_.Post([&queue = queue_, lease = lease_, answer = answer_] {
      if (!queue.Report(*lease, {}).value_or(true)) answer->wanted = false;
      answer->awaited = false;
    });
    return absl::OkStatus();
  }

 private:
  struct Answer {
    std::atomic<bool> awaited = false;
    std::atomic<bool> wanted = true;
  };

  BlockingPool& pool_;
  JobQueue& queue_;
  const std::shared_ptr<const Lease> lease_;
  const std::shared_ptr<Answer> answer_ = std::make_shared<Answer>();
  Clock::time_point next_question_;
};

void Resume(Optimization& optimization, const Lease& lease) {
  if (lease.checkpoint.empty()) return;
  if (const absl::Status restored = optimization.Restore(lease.checkpoint); !restored.ok()) {
    LogError("starting " + lease.name + " from its beginning", restored);
  } else {
    LogInfo(
        absl::StrCat("resuming ", lease.name, " at iteration ", optimization.Best().iterations()));
  }
}

}  // namespace

void JobWorkers::Start() {
  std::call_once(started_, [this] {
    for (int i = 0; i < count_; ++i) {
      scheduler_.Spawn(Priority::kBackground, [this](Routine& routine) { return Work(routine); });
    }
  });
}

Task<> JobWorkers::Work(Routine& routine) {
  while (true) {
    HOOKE_CO_ASSIGN_OR_RETURN(const SharedLease lease, co_await AwaitJob(routine));
    // Run puts the job back if the routine is interrupted.
    (co_await routine.YieldAs(lease->owner)).IgnoreError();
    const absl::Status status = co_await Run(routine, lease);
    if (!status.ok()) LogError("leaving " + lease->name + " to be taken again", status);
    queue_.arrivals().Notify();  // Its owner may have another job that had to wait.
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.YieldAs(""));
  }
}

TaskOr<JobWorkers::SharedLease> JobWorkers::AwaitJob(Routine& routine) {
  WaitList::Member turn(idle_, routine);
  HOOKE_CO_RETURN_IF_ERROR(co_await turn.WaitUntilFirst());
  const auto claim = [this] { return queue_.Claim(); };
  while (true) {
    const int64_t seen = queue_.arrivals().count();
    absl::StatusOr<std::optional<Lease>> lease = co_await pool_.Run(routine, claim, kLastWords);
    if (lease.ok() && lease->has_value())
      co_return std::make_shared<const Lease>(**std::move(lease));
    HOOKE_CO_RETURN_IF_ERROR(routine.interruption());
    if (lease.ok()) {
      HOOKE_CO_RETURN_IF_ERROR(co_await queue_.arrivals().WaitAfter(routine, seen));
    } else {
      LogError("cannot take a job", lease.status());
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park(Clock::now() + kRetryDelay));
    }
  }
}

TaskOr<bool> JobWorkers::Report(Routine& routine, const SharedLease& lease,
                                const JobProgress& progress) {
  const auto report = [this, lease, progress] { return queue_.Report(*lease, progress); };
  co_return co_await pool_.Run(routine, report, kLastWords);
}

Task<> JobWorkers::Optimize(Routine& routine, const SharedLease& lease, JobProgress& progress) {
  HOOKE_CO_RETURN_IF_ERROR(routine.interruption());
  const double earlier = lease->seconds - routine.computed_seconds();
  CancellationProbe probe(pool_, queue_, lease);
  const Routine::StopCondition when_over(routine, [&] {
    const bool late = earlier + routine.computed_seconds() > most_seconds_;
    return late ? OutOfTime(most_seconds_) : probe.Check();
  });
  HOOKE_CO_ASSIGN_OR_RETURN(const auto optimization, StartSearch(lease->scene, limits_));
  Resume(*optimization, *lease);

  Searcher searcher(*optimization, [&](const v1::Optimum& best) {
    progress.best = best;
    progress.history.push_back(CostPointOf(best));
  });
  double stored_seconds = lease->seconds;
  Clock::time_point next_store = Clock::now();
  const JobProgress nothing;
  while (true) {
    const absl::StatusOr<bool> done = co_await searcher.RunToTick(routine);
    const double seconds = earlier + routine.computed_seconds();
    progress.seconds = seconds;
    if (!done.ok() && routine.interruption().ok()) co_return done.status();
    if (done.value_or(false)) {
      progress.best = optimization->Best();
      co_return absl::OkStatus();
    }
    if (seconds > most_seconds_) co_return OutOfTime(most_seconds_);

    const bool due = Clock::now() >= next_store &&
                     (progress.best || seconds >= stored_seconds + kUnstoredSeconds);
    if (due || !done.ok()) progress.checkpoint = optimization->Save();
    if (!done.ok()) co_return done.status();
    const JobProgress& news = due ? progress : nothing;
    const absl::StatusOr<bool> wanted = co_await Report(routine, lease, news);
    if (!wanted.value_or(true)) co_return absl::CancelledError();
    if (!due) continue;
    const size_t bytes =
        progress.checkpoint.size() + (progress.best ? progress.best->ByteSizeLong() : 0);
    next_store =
        Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(
                           static_cast<double>(bytes) / kStoredBytesPerSecond));
    if (!wanted.ok()) continue;  // The progress goes with the next report.
    progress = {};
    stored_seconds = seconds;
  }
}

Task<> JobWorkers::Run(Routine& routine, const SharedLease& lease) {
  const auto progress = std::make_shared<JobProgress>();
  absl::Status outcome = co_await Optimize(routine, lease, *progress);
  if (absl::IsCancelled(outcome) && routine.interruption().ok()) co_return absl::OkStatus();
  if (!outcome.ok() && !routine.interruption().ok()) {
    const auto release = [this, lease, progress] { return queue_.Release(*lease, *progress); };
    co_return co_await pool_.Run(routine, release, kLastWords);
  }
  if (!outcome.ok()) outcome = absl::AbortedError(DescribeError(outcome).message());
  progress->checkpoint.clear();
  const auto finish = [this, lease, progress, outcome] {
    return queue_.Finish(*lease, *progress, outcome);
  };
  while (true) {
    const absl::Status stored = co_await pool_.Run(routine, finish, kLastWords);
    if (stored.ok()) co_return stored;
    LogError("cannot store the result of " + lease->name, stored);
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park(Clock::now() + kRetryDelay));
  }
}

}  // namespace hooke::server
