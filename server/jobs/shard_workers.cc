#include "server/jobs/shard_workers.h"

#include <algorithm>

#include "server/base/log.h"
#include "server/simulation/sweep.h"

namespace hooke::server {
namespace {

constexpr size_t kPlansKept = 4;
constexpr std::chrono::seconds kPatience(1);

// Shared by the routine that computes a shard and the one that watches its sweep.
struct Computation {
  absl::StatusOr<v1::SweepResponse> rows;
  EventCount done;
};

Task<> Compute(Routine& routine, std::shared_ptr<const Sweep> sweep, Shard shard,
               std::shared_ptr<Computation> computation) {
  computation->rows = co_await RunSweepPart(routine, std::move(sweep), shard.first, shard.count);
  co_return computation->rows.status();
}

}  // namespace

ShardWorkers::ShardWorkers(Scheduler& scheduler, BlockingPool& pool, ShardQueue& queue,
                           const Limits& limits)
    : scheduler_(scheduler), pool_(pool), queue_(queue), limits_(limits) {
  for (int i = 0; i < scheduler.threads(); ++i) {
    scheduler.Spawn(Priority::kInteractive, [this](Routine& routine) { return Work(routine); });
  }
}

Task<> ShardWorkers::Work(Routine& routine) {
  while (true) {
    HOOKE_CO_ASSIGN_OR_RETURN(const ShardLease lease, co_await AwaitShard(routine));
    const absl::StatusOr<SharedSweep> sweep = co_await Plan(routine, lease.shard.sweep);
    const Clock::time_point start = Clock::now();
    absl::StatusOr<v1::SweepResponse> rows = absl::CancelledError();
    if (sweep.ok()) {
      rows = co_await Run(routine, *sweep, lease.shard);
    } else {
      rows = sweep.status();
    }
    if (absl::IsUnavailable(rows.status())) {
      queue_.Release(lease);
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park(Clock::now() + kPatience));
      continue;
    }
    const auto outcome = std::make_shared<const ShardOutcome>(
        ShardOutcome{std::move(rows), std::chrono::duration<double>(Clock::now() - start).count()});
    const auto finish = [this, lease, outcome] { return queue_.Finish(lease, *outcome); };
    const absl::Status stored = co_await pool_.Run(routine, finish, kPatience);
    if (!stored.ok()) LogError("leaving a shard to be taken again", stored);
  }
}

TaskOr<ShardLease> ShardWorkers::AwaitShard(Routine& routine) {
  WaitList::Member turn(idle_, routine);
  HOOKE_CO_RETURN_IF_ERROR(co_await turn.WaitUntilFirst());
  const auto claim = [this] { return queue_.Claim(); };
  while (true) {
    const auto claimed = co_await pool_.Run(routine, claim, kPatience);
    if (const auto lease = claimed.value_or(std::nullopt)) co_return *lease;
    // The job workers log why the queue fails.
    if (!claimed.ok()) HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park(Clock::now() + kPatience));
    HOOKE_CO_RETURN_IF_ERROR(routine.interruption());
  }
}

TaskOr<ShardWorkers::SharedSweep> ShardWorkers::Plan(Routine& routine, const std::string& id) {
  {
    const std::lock_guard lock(mutex_);
    const auto known = std::ranges::find(plans_, id, &decltype(plans_)::value_type::first);
    if (known != plans_.end()) co_return known->second;
  }
  const auto read = [this, id] { return queue_.ReadRequest(id); };
  HOOKE_CO_ASSIGN_OR_RETURN(const v1::SweepRequest request, co_await pool_.Run(routine, read));
  HOOKE_CO_ASSIGN_OR_RETURN(SharedSweep sweep, PlanSweep(request, limits_));
  LogInfo("working on sweep " + id);
  const std::lock_guard lock(mutex_);
  plans_.emplace_back(id, sweep);
  if (plans_.size() > kPlansKept) plans_.pop_front();
  co_return sweep;
}

TaskOr<v1::SweepResponse> ShardWorkers::Run(Routine& routine, const SharedSweep& sweep,
                                            const Shard& shard) {
  if (shard.first < 0 || shard.count < 1 || shard.count > sweep->members() - shard.first) {
    co_return absl::DataLossError("the queue is damaged: a shard lies outside its sweep");
  }
  const auto computation = std::make_shared<Computation>();
  const std::shared_ptr<Routine> computer = scheduler_.Spawn(
      Priority::kInteractive,
      [=](Routine& self) { return Compute(self, sweep, shard, computation); },
      [computation](const absl::Status& status) {
        if (!status.ok()) computation->rows = status;
        computation->done.Notify();
      });
  const auto is_open = [this, id = shard.sweep] { return queue_.IsOpen(id); };
  while (true) {
    HOOKE_CO_RETURN_IF_ERROR(
        co_await computation->done.WaitAfter(routine, 0, Clock::now() + kPatience));
    if (computation->done.count() > 0) co_return std::move(computation->rows);
    const absl::StatusOr<bool> open = co_await pool_.Run(routine, is_open);
    if (!open.value_or(true)) computer->Interrupt(absl::CancelledError("the sweep is over"));
  }
}

}  // namespace hooke::server
