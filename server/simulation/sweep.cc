#include "server/simulation/sweep.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/base/input_error.h"
#include "core/base/status_macros.h"
#include "server/base/errors.h"
#include "server/base/memory.h"
#include "server/base/sample_sender.h"

namespace hooke::server {
namespace {

constexpr int64_t kMostWarnings = 20;
// Parts grow until they take about this long.
constexpr std::chrono::milliseconds kPartTime(20);
// For each thread: the parts that may wait behind a slow one, or for a slow reader.
constexpr size_t kPartsAhead = 8;

// Parts under way, each in a routine of its own. For the routine of the call.
class WorkerPool {
 public:
  WorkerPool(Routine& caller, std::shared_ptr<const Sweep> sweep, int64_t first)
      : caller_(caller), sweep_(std::move(sweep)), next_(first), grain_(SweepPart::Grain(*sweep_)) {
    board_->caller = &caller;
  }
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;

  ~WorkerPool() {
    for (const Entry& entry : parts_)
      entry.routine->Interrupt(absl::CancelledError("the sweep is over"));
    const std::lock_guard lock(board_->mutex);
    board_->caller = nullptr;
  }

  // Starts parts while there are idle threads, and takes the next one out if it is done.
  std::optional<absl::StatusOr<v1::SweepResponse>> Poll() {
    const auto threads = static_cast<size_t>(caller_.scheduler().threads());
    std::unique_lock lock(board_->mutex);
    std::optional<absl::StatusOr<v1::SweepResponse>> done;
    if (!parts_.empty() && parts_.front().outcome->done) {
      done = std::move(parts_.front().outcome->part);
      parts_.pop_front();
    }
    while (next_ < sweep_->members() && board_->running < threads &&
           parts_.size() < kPartsAhead * threads) {
      const auto most = static_cast<int64_t>(kChunkValues / sweep_->columns().size());
      const int64_t left = sweep_->members() - next_;
      const int64_t grains =
          std::min({board_->grains, most / grain_, left / grain_ / static_cast<int64_t>(threads)});
      ++board_->running;
      lock.unlock();
      Start(std::min(std::max<int64_t>(grains, 1) * grain_, left));
      lock.lock();
    }
    return done;
  }

 private:
  // What the parts share with the call, which they may outlive.
  struct Board {
    std::mutex mutex;
    Routine* caller = nullptr;
    size_t running = 0;
    int64_t grains = 1;  // In the next part.
  };
  struct Outcome {
    absl::StatusOr<v1::SweepResponse> part;
    bool done = false;  // Guarded by the board's mutex.
  };
  struct Entry {
    std::shared_ptr<Routine> routine;
    std::shared_ptr<Outcome> outcome;
  };

  // It yields first, so that a sweep never counts as a stream of short calls.
  static Task<> Work(Routine& routine, std::shared_ptr<const Sweep> sweep, int64_t first,
                     int64_t count, std::shared_ptr<Outcome> outcome) {
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
    outcome->part = co_await RunSweepPart(routine, std::move(sweep), first, count);
    co_return outcome->part.status();
  }

  void Start(int64_t count) {
    const auto outcome = std::make_shared<Outcome>();
    const auto body = [sweep = sweep_, first = next_, count, outcome](Routine& routine) {
      return Work(routine, sweep, first, count, outcome);
    };
    const auto on_done = [board = board_, outcome, grains = count / grain_,
                          start = Clock::now()](const absl::Status& status) {
      const Clock::duration taken = Clock::now() - start;
      const std::lock_guard lock(board->mutex);
      if (!status.ok()) outcome->part = status;
      outcome->done = true;
      --board->running;
      board->grains = taken < kPartTime ? 4 * grains : taken < 8 * kPartTime ? grains : grains / 2;
      if (board->caller != nullptr) board->caller->Wake();
    };
    parts_.push_back(
        {caller_.scheduler().Spawn(Priority::kInteractive, body, on_done, caller_.owner()),
         outcome});
    next_ += count;
  }

  Routine& caller_;
  const std::shared_ptr<const Sweep> sweep_;
  int64_t next_;
  const int64_t grain_;
  const std::shared_ptr<Board> board_ = std::make_shared<Board>();
  std::deque<Entry> parts_;
};

// Such as "for k = 3, m = 0.5".
std::string MemberLabel(const Sweep& sweep, const double* row) {
  std::string label = "for ";
  for (size_t k = 0; sweep.columns()[k] != "t"; ++k)
    absl::StrAppend(&label, k == 0 ? "" : ", ", sweep.columns()[k], " = ", row[k]);
  return label;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Sweep>> PlanSweep(const v1::SweepRequest& request,
                                                       const Limits& limits) {
  HOOKE_RETURN_IF_ERROR(CheckMemory());
  std::vector<SweepAxis> axes;
  axes.reserve(request.axes_size());
  for (const v1::SweepAxis& axis : request.axes())
    axes.push_back({axis.name(),
                    {axis.values().begin(), axis.values().end()},
                    axis.from(),
                    axis.to(),
                    axis.count()});
  const std::vector<std::string> columns(request.columns().begin(), request.columns().end());
  auto sweep = Sweep::Plan(request.scene(), axes, columns, limits);
  if (sweep.ok() || PlaceOf(sweep.status())) return sweep;
  const bool of_columns = !columns.empty() && Sweep::Plan(request.scene(), axes, {}, limits).ok();
  return BlameRequestField(of_columns ? "columns" : "axes", sweep.status());
}

TaskOr<v1::SweepResponse> RunSweepPart(Routine& routine, std::shared_ptr<const Sweep> sweep,
                                       int64_t first, int64_t count) {
  SweepPart part(sweep, first, count);
  const auto advance = [&](const Slice& slice) { return part.Advance(slice); };
  HOOKE_CO_RETURN_IF_ERROR(co_await routine.RunInSlices(advance));
  const SweepRows& rows = part.rows();
  v1::SweepResponse response;
  response.mutable_samples()->mutable_values()->Add(rows.values.begin(), rows.values.end());
  for (const SweepRows::Note& note : rows.failures) {
    v1::MemberFailure& failure = *response.add_failures();
    failure.set_member(note.member);
    failure.set_message(note.text);
  }
  for (const SweepRows::Note& note : rows.warnings) {
    const double* row = &rows.values[(note.member - first) * sweep->columns().size()];
    response.add_warnings(absl::StrCat(MemberLabel(*sweep, row), ": ", note.text));
  }
  co_return response;
}

// A message ends early once its failures are as large as a chunk.
Task<> SweepWriter::Send(Routine& routine, v1::SweepResponse part) {
  const size_t width = sweep_.columns().size();
  std::span<const double> values(part.samples().values().data(), part.samples().values_size());
  v1::SweepResponse message;
  if (!std::exchange(started_, true)) {
    message.set_member_count(sweep_.members());
    for (const std::string& warning : sweep_.warnings()) message.add_warnings(warning);
    HOOKE_CO_RETURN_IF_ERROR(co_await stream_.Send(routine, message));
    const SampleCutter header(sweep_.columns(), {}, width);
    HOOKE_CO_RETURN_IF_ERROR(co_await SendSamples(routine, stream_, header, message));
  }
  size_t bytes = 0;
  for (const v1::MemberFailure& failure : part.failures()) {
    *message.add_failures() = failure;
    bytes += failure.message().size();
    if (bytes < kChunkBytes) continue;
    bytes = 0;
    HOOKE_CO_RETURN_IF_ERROR(co_await stream_.Send(routine, message));
  }
  if (bytes > 0) HOOKE_CO_RETURN_IF_ERROR(co_await stream_.Send(routine, message));
  for (const std::string& warning : part.warnings()) {
    if (++warnings_ <= kMostWarnings) message.add_warnings(warning);
  }
  sent_ += static_cast<int64_t>(values.size() / width);
  if (sent_ == sweep_.members() && warnings_ > kMostWarnings)
    message.add_warnings(
        absl::StrCat("the members had ", warnings_ - kMostWarnings, " more warnings"));
  const SampleCutter table({}, values, width);
  co_return co_await SendSamples(routine, stream_, table, message);
}

Task<> SweepHere(Routine& routine, std::shared_ptr<const Sweep> sweep, SweepWriter& writer) {
  WorkerPool pool(routine, sweep, writer.sent());
  while (writer.sent() < sweep->members()) {
    std::optional<absl::StatusOr<v1::SweepResponse>> part = pool.Poll();
    if (!part) {
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park());
      continue;
    }
    HOOKE_CO_RETURN_IF_ERROR(part->status());
    HOOKE_CO_RETURN_IF_ERROR(co_await writer.Send(routine, **std::move(part)));
  }
  co_return absl::OkStatus();
}

}  // namespace hooke::server
