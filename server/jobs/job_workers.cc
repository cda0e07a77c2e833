#include "server/jobs/job_workers.h"

#include <chrono>
#include <optional>
#include <string>

#include "server/base/errors.h"
#include "server/base/log.h"
#include "server/simulation/search.h"

namespace hooke::server {
namespace {

// How long to leave a queue alone after it has failed, as on a full disk.
constexpr std::chrono::seconds kRetryDelay(2);

}  // namespace

void JobWorkers::Start() {
  std::call_once(started_, [this] {
    for (int i = 0; i < scheduler_.threads(); ++i) {
      scheduler_.Spawn(Priority::kBackground, [this](Routine& routine) { return Work(routine); });
    }
  });
}

Task<> JobWorkers::Work(Routine& routine) {
  const WaitList::Member listening(queue_.arrivals(), routine);
  while (true) {
    const absl::StatusOr<bool> ran = co_await RunNext(routine);
    HOOKE_CO_RETURN_IF_ERROR(routine.interruption());
    if (!ran.ok()) {
      LogError("cannot take a job", ran.status());
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park(Clock::now() + kRetryDelay));
    } else if (*ran) {
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
    } else {
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park());
    }
  }
}

TaskOr<bool> JobWorkers::RunNext(Routine& routine) {
  HOOKE_CO_ASSIGN_OR_RETURN(const std::optional<Lease> claimed, queue_.Claim());
  if (!claimed) co_return false;
  const Lease& lease = *claimed;

  JobProgress progress;
  SearchObserver observer;
  observer.on_iteration = [&](const v1::Optimum& best) {
    progress.best = best;
    v1::CostPoint& point = progress.history.emplace_back();
    point.set_iteration(best.iterations());
    point.set_evaluations(best.evaluations());
    point.set_cost(best.cost());
  };
  observer.on_tick = [&] {
    const absl::StatusOr<bool> wanted = queue_.Report(lease, progress);
    if (!wanted.ok()) return absl::OkStatus();  // The progress goes with the next report.
    progress = {};
    return *wanted ? absl::OkStatus() : absl::CancelledError();
  };
  const absl::StatusOr<v1::Optimum> result =
      co_await Search(routine, lease.scene, limits_, observer);

  absl::Status outcome;
  if (result.ok()) {
    progress.best = *result;
  } else if (routine.interruption().ok()) {
    outcome = absl::AbortedError(DescribeError(result.status()).message());
  } else {
    HOOKE_CO_RETURN_IF_ERROR(queue_.Release(lease));
    co_return true;
  }
  while (true) {
    const absl::Status stored = queue_.Finish(lease, progress, outcome);
    if (stored.ok()) co_return true;
    LogError("cannot store the result of " + lease.name, stored);
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park(Clock::now() + kRetryDelay));
  }
}

}  // namespace hooke::server
