#include "server/jobs/shared_sweep.h"

#include <algorithm>
#include <deque>

#include "server/base/log.h"
#include "server/base/sample_sender.h"

namespace hooke::server {
namespace {

// Shards grow until they take about this long, which dwarfs their way through the queue.
constexpr double kShardSeconds = 0.25;
constexpr double kFastestGrowth = 16;
constexpr int64_t kShardsPerWorker = 3;
constexpr std::chrono::seconds kRollCallInterval(1);

// Keeps the workers supplied with the shards of one sweep. For the routine of the call.
class Dealer {
 public:
  Dealer(Routine& routine, BlockingPool& pool, ShardQueue& queue, const Sweep& sweep)
      : routine_(routine), pool_(pool), queue_(queue), sweep_(sweep) {}
  Dealer(const Dealer&) = delete;
  Dealer& operator=(const Dealer&) = delete;
  ~Dealer() { Close(); }

  // The outcome of the next shard, or nothing if there are no workers. An error is the queue's.
  TaskOr<std::optional<ShardOutcome>> Next(const v1::SweepRequest& request) {
    while (true) {
      HOOKE_CO_RETURN_IF_ERROR(co_await CallTheRoll());
      if (workers_ == 0) co_return std::nullopt;
      HOOKE_CO_RETURN_IF_ERROR(co_await KeepOpen(request));
      HOOKE_CO_RETURN_IF_ERROR(co_await Deal());
      const int64_t seen = queue_.outcomes().count();
      HOOKE_CO_RETURN_IF_ERROR(co_await Collect(out_.front()));
      if (std::optional<ShardOutcome> outcome = std::move(out_.front().outcome)) {
        HOOKE_CO_RETURN_IF_ERROR(Accept(*outcome));
        co_return outcome;
      }
      HOOKE_CO_RETURN_IF_ERROR(co_await queue_.outcomes().WaitAfter(routine_, seen, next_roll_));
    }
  }

 private:
  struct Posted {
    Shard shard;
    std::optional<ShardOutcome> outcome;
  };

  // Gives up the shards that are out, so that they are dealt again.
  void Close() {
    if (id_.empty()) return;
    pool_.Post([&queue = queue_, id = id_] { queue.Close(id).IgnoreError(); });
    id_.clear();
    if (!out_.empty()) next_ = out_.front().shard.first;
    out_.clear();
  }

  // The queue drops what is older than its lifetime. So four times in a lifetime this stores the
  // request again, and takes out every outcome. If that comes too late, as it does for a caller who
  // has long stopped reading, or if the queue has lost the sweep, it opens another.
  Task<> KeepOpen(const v1::SweepRequest& request) {
    const Clock::time_point now = Clock::now();
    const auto older_than = [&](double share) {
      return queue_.lifetime().count() > 0 && now - extended_ > share * queue_.lifetime();
    };
    if (older_than(0.75)) Close();
    if (!id_.empty() && now >= next_check_) {
      const auto is_open = [&queue = queue_, id = id_] { return queue.IsOpen(id); };
      HOOKE_CO_ASSIGN_OR_RETURN(const bool open, co_await pool_.Run(routine_, is_open));
      if (!open) Close();
      next_check_ = now + kRollCallInterval;
    }
    if (id_.empty()) {
      const auto open = [&queue = queue_, request] { return queue.Open(request); };
      HOOKE_CO_ASSIGN_OR_RETURN(id_, co_await pool_.Run(routine_, open));
      extended_ = now;
    } else if (older_than(0.25)) {
      const auto extend = [&queue = queue_, id = id_, request] {
        return queue.Extend(id, request);
      };
      HOOKE_CO_RETURN_IF_ERROR(co_await pool_.Run(routine_, extend));
      for (Posted& posted : out_) HOOKE_CO_RETURN_IF_ERROR(co_await Collect(posted));
      extended_ = now;
    }
    co_return absl::OkStatus();
  }

  Task<> Collect(Posted& posted) {
    if (posted.outcome) co_return absl::OkStatus();
    const auto collect = [&queue = queue_, shard = posted.shard] { return queue.Collect(shard); };
    HOOKE_CO_ASSIGN_OR_RETURN(posted.outcome, co_await pool_.Run(routine_, collect));
    co_return absl::OkStatus();
  }

  Task<> CallTheRoll() {
    if (Clock::now() < next_roll_) co_return absl::OkStatus();
    const auto count = [&queue = queue_] { return queue.CountWorkers(); };
    HOOKE_CO_ASSIGN_OR_RETURN(workers_, co_await pool_.Run(routine_, count));
    next_roll_ = Clock::now() + kRollCallInterval;
    co_return absl::OkStatus();
  }

  Task<> Deal() {
    const int64_t grain = SweepPart::Grain(sweep_);
    const auto largest = static_cast<int64_t>(kChunkValues / sweep_.columns().size());
    while (next_ < sweep_.members() && std::ssize(out_) < kShardsPerWorker * workers_) {
      const int64_t left = sweep_.members() - next_;
      const int64_t wanted = std::min({size_, largest, left / workers_});
      const Shard shard{id_, next_, std::min(std::max(wanted / grain * grain, grain), left)};
      const auto post = [&queue = queue_, shard] { return queue.Post(shard); };
      HOOKE_CO_RETURN_IF_ERROR(co_await pool_.Run(routine_, post));
      out_.push_back({.shard = shard});
      next_ += shard.count;
    }
    co_return absl::OkStatus();
  }

  absl::Status Accept(const ShardOutcome& outcome) {
    const int64_t count = out_.front().shard.count;
    out_.pop_front();
    const double growth = std::min(kShardSeconds / outcome.seconds, kFastestGrowth);
    size_ = static_cast<int64_t>(growth * static_cast<double>(count));
    if (!outcome.rows.ok()) {
      // What has killed workers would kill this server too. It can make up for anything else.
      return absl::IsAborted(outcome.rows.status()) ? absl::OkStatus() : outcome.rows.status();
    }
    if (outcome.rows->samples().values_size() == count * std::ssize(sweep_.columns())) {
      return absl::OkStatus();
    }
    return absl::DataLossError("a worker sent other columns; it may run another release");
  }

  Routine& routine_;
  BlockingPool& pool_;
  ShardQueue& queue_;
  const Sweep& sweep_;
  std::string id_;
  int64_t workers_ = 0;
  Clock::time_point next_roll_;
  Clock::time_point next_check_;
  Clock::time_point extended_;
  std::deque<Posted> out_;
  int64_t next_ = 0;
  int64_t size_ = 1;  // Of the next shard.
};

}  // namespace

Task<> SweepOnWorkers(Routine& routine, BlockingPool& pool, ShardQueue& queue,
                      const v1::SweepRequest& request, const Sweep& sweep, SweepWriter& writer) {
  Dealer dealer(routine, pool, queue, sweep);
  while (writer.sent() < sweep.members()) {
    absl::StatusOr<std::optional<ShardOutcome>> next = co_await dealer.Next(request);
    HOOKE_CO_RETURN_IF_ERROR(routine.interruption());
    if (!next.ok()) LogError("running the rest of a sweep here", next.status());
    std::optional<ShardOutcome> outcome = std::move(next).value_or(std::nullopt);
    if (!outcome) break;
    HOOKE_CO_ASSIGN_OR_RETURN(v1::SweepResponse part, std::move(outcome->rows));
    HOOKE_CO_RETURN_IF_ERROR(co_await writer.Send(routine, std::move(part)));
  }
  co_return absl::OkStatus();
}

}  // namespace hooke::server
