#include "server/sessions/replay.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "server/base/errors.h"
#include "server/sessions/change_list.h"

namespace hooke::server {
namespace {

using store::v1::HistoryEntry;

absl::Status HistoryIsDamaged(const std::string& how) {
  return absl::DataLossError("the server's store is damaged: " + how);
}

// Whether the simulation failed or refused a change, as opposed to the server.
bool IsSimulationError(const absl::Status& status) {
  return absl::IsAborted(status) || absl::IsInvalidArgument(status);
}

// Begins at the last stored state that has not passed `progress`. A history from before format 3
// may have none, and then begins at the scene's start.
absl::Status RestoreState(const Model& model, SessionStore& store, const std::string& name,
                          double progress, Replay& replay) {
  HOOKE_ASSIGN_OR_RETURN(const auto saved, store.FindCheckpoint(name, progress));
  if (saved) {
    HOOKE_ASSIGN_OR_RETURN(replay.simulation, model.RestoreSession(saved->checkpoint));
    replay.exact = Simulation::SavedByThisBuild(saved->checkpoint);
    replay.state_bytes = saved->checkpoint.size();
    replay.next_position = saved->position + 1;
  } else if (!replay.simulation) {
    HOOKE_ASSIGN_OR_RETURN(replay.simulation, model.StartSession());
  }
  replay.start_time = replay.last_time = replay.simulation->time();
  return absl::OkStatus();
}

// Refuses to rewind to before the oldest row.
absl::Status CheckReachesBack(SessionStore& store, const std::string& name, const Simulation& fresh,
                              double time) {
  const double direction = fresh.direction();
  if (time * direction < fresh.time() * direction) {
    return RequestError("to", "the session starts at t = " + ExactText(fresh.time()));
  }
  HOOKE_ASSIGN_OR_RETURN(const std::optional<double> horizon, store.FindHorizon(name));
  if (!horizon || *horizon <= time * direction) return absl::OkStatus();
  return RequestError(
      "to", absl::StrCat(
                "the session's history only reaches back to t = ", ExactText(*horizon * direction),
                ", since it passed its limit (hooke-server --max-history-mib)"));
}

Task<> AdvanceTo(Routine& routine, Simulation& simulation, Goal goal) {
  const auto advance = [&](const Slice& slice) -> absl::StatusOr<bool> {
    HOOKE_ASSIGN_OR_RETURN(const Progress progress, simulation.Advance(goal, slice, nullptr));
    return progress != Progress::kUnfinished;
  };
  co_return co_await routine.RunInSlices(advance);
}

// Whether a `stop` event has ended it.
bool IsStopped(Simulation& simulation) {
  const auto progress = simulation.Advance(Goal::Time(simulation.time()), NextSlice(), nullptr);
  return progress.ok() && *progress == Progress::kEnded;
}

// Does again what a row of this build records, which ended at `time`.
Task<> RepeatRow(Routine& routine, const HistoryEntry& entry, double time, Simulation& simulation) {
  absl::Status status;
  if (entry.changes().empty()) {
    const Goal goal = entry.has_steps() ? Goal::Steps(entry.steps()) : Goal::Time(entry.time());
    status = co_await AdvanceTo(routine, simulation, goal);
  } else {
    status = simulation.Set(PlainChanges(entry.changes()));
  }
  if (!IsSimulationError(status)) HOOKE_CO_RETURN_IF_ERROR(status);
  if (status.ok() && simulation.time() == time) co_return absl::OkStatus();
  co_return HistoryIsDamaged(absl::StrCat(
      "the session's history does not repeat itself at t = ", ExactText(simulation.time()),
      "; rewind it to an earlier time"));
}

// Follows the rows of another build by their times. An advance of that build may have ended on an
// event, which this one locates a little earlier or later. It then ends on the event here too.
class RowFollower {
 public:
  // No event is followed past `limit`, a progress.
  RowFollower(const Model& model, Replay& replay, double limit)
      : model_(model), replay_(replay), limit_(limit), first_step_(replay.simulation->steps()) {}

  // For a row that ended at `time`. From the first that cannot be followed, it only collects them.
  Task<> Follow(Routine& routine, HistoryEntry entry, double time) {
    if (!replay_.divergence) {
      absl::StatusOr<bool> followed = true;
      if (!entry.changes().empty()) {
        followed = Apply(entry);
      } else if (std::exchange(last_advance_, time) != time) {
        followed = co_await Advance(routine, entry, time);
      }
      if (followed.value_or(false)) co_return absl::OkStatus();
      if (!IsSimulationError(followed.status())) HOOKE_CO_RETURN_IF_ERROR(followed.status());
      replay_.divergence = {.failure = std::string(followed.status().message())};
    }
    if (entry.changes().empty()) entry.set_time(time);
    replay_.divergence->unreached.push_back(std::move(entry));
    co_return absl::OkStatus();
  }

 private:
  // How far apart two builds' times of one event may lie, in mean steps: where the row is known to
  // have ended on a `stop` event, and where it only may have ended on some event.
  static constexpr double kStopWindow = 1;
  static constexpr double kEventWindow = 1e-4;

  absl::StatusOr<bool> Apply(const HistoryEntry& entry) {
    HOOKE_RETURN_IF_ERROR(replay_.simulation->Set(PlainChanges(entry.changes())));
    return true;
  }

  // Returns false if a `stop` event ends the simulation well before `time`.
  TaskOr<bool> Advance(Routine& routine, const HistoryEntry& entry, double time) {
    Simulation& simulation = *replay_.simulation;
    const double direction = simulation.direction();
    if ((time - simulation.time()) * direction < 0) co_return true;
    HOOKE_CO_RETURN_IF_ERROR(co_await AdvanceTo(routine, simulation, Goal::Time(time)));

    const bool stopped_short = entry.has_time() && entry.time() != time;
    const auto steps = static_cast<double>(std::max<int64_t>(simulation.steps() - first_step_, 1));
    const double window = (stopped_short ? kStopWindow : kEventWindow) *
                          std::abs(simulation.time() - replay_.start_time) / steps;
    if (IsStopped(simulation)) co_return std::abs(time - simulation.time()) <= window;
    if (entry.has_time() && !stopped_short) co_return true;
    HOOKE_CO_RETURN_IF_ERROR(co_await GoOnToEvent(
        routine, std::min(time * direction + window, limit_), /*must_stop=*/stopped_short));
    replay_.missed_stop = stopped_short && !IsStopped(*replay_.simulation);
    co_return true;
  }

  // Moves on to the next event, or `stop` event, if that comes before the progress `last`.
  Task<> GoOnToEvent(Routine& routine, double last, bool must_stop) {
    HOOKE_CO_ASSIGN_OR_RETURN(auto probe, model_.RestoreSession(replay_.simulation->Save()));
    const int64_t events = probe->Stats().events();
    while (true) {
      const double before = probe->time();
      const absl::Status status =
          co_await AdvanceTo(routine, *probe, Goal::Steps(probe->steps() + 1));
      if (!absl::IsAborted(status)) HOOKE_CO_RETURN_IF_ERROR(status);
      if (!status.ok() || probe->time() * probe->direction() > last) co_return absl::OkStatus();
      if (IsStopped(*probe) || (!must_stop && probe->Stats().events() > events)) break;
      if (probe->time() == before) co_return absl::OkStatus();
    }
    replay_.simulation = std::move(probe);
    co_return absl::OkStatus();
  }

  const Model& model_;
  Replay& replay_;
  const double limit_;
  const int64_t first_step_;
  std::optional<double> last_advance_;
};

// Such as "k = 4, rest = [1, 2] at t = 3; k = 5 at t = 7". `time` is that before `entries`.
std::string DescribeChanges(const std::vector<HistoryEntry>& entries, double time) {
  constexpr size_t kLongestList = 1000;
  std::string text;
  int64_t more = 0;
  for (const HistoryEntry& entry : entries) {
    if (entry.changes().empty()) {
      time = entry.time();
    } else if (text.size() >= kLongestList) {
      ++more;
    } else {
      std::vector<std::string> changes;
      for (const v1::Change& change : entry.changes()) {
        const std::string values = absl::StrJoin(
            change.values(), ", ", [](std::string* out, double x) { *out += ExactText(x); });
        changes.push_back(change.name() + " = " +
                          (change.values_size() == 1 ? values : "[" + values + "]"));
      }
      absl::StrAppend(&text, text.empty() ? "" : "; ",
                      Shortened(absl::StrJoin(changes, ", "), kLongestList),
                      " at t = ", ExactText(time));
    }
  }
  if (more > 0) absl::StrAppend(&text, "; and ", more, " more");
  return text;
}

}  // namespace

TaskOr<Replay> ReplayHistory(Routine& routine, const Model& model, SessionStore& store,
                             const std::string& name, std::optional<double> limit) {
  Replay replay;
  double progress = std::numeric_limits<double>::infinity();
  if (limit) {
    HOOKE_CO_ASSIGN_OR_RETURN(replay.simulation, model.StartSession());
    HOOKE_CO_RETURN_IF_ERROR(CheckReachesBack(store, name, *replay.simulation, *limit));
    progress = *limit * replay.simulation->direction();
  }
  HOOKE_CO_RETURN_IF_ERROR(RestoreState(model, store, name, progress, replay));
  RowFollower follower(model, replay, progress);

  for (int64_t position = replay.next_position;;) {
    HOOKE_CO_ASSIGN_OR_RETURN(std::vector<HistoryRow> rows, store.ReadHistory(name, position));
    if (rows.empty()) co_return replay;
    for (HistoryRow& row : rows) {
      if (row.position != position++) {
        co_return HistoryIsDamaged("a part of the session's history is missing");
      }
      replay.last_time = row.progress * replay.simulation->direction() + 0.0;  // Never -0.
      if (row.progress > progress) co_return replay;
      if (replay.exact) {
        HOOKE_CO_RETURN_IF_ERROR(
            co_await RepeatRow(routine, row.entry, replay.last_time, *replay.simulation));
      } else {
        HOOKE_CO_RETURN_IF_ERROR(
            co_await follower.Follow(routine, std::move(row.entry), replay.last_time));
      }
      if (replay.divergence) continue;
      ++replay.rows;
      ++replay.next_position;
    }
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
  }
}

std::string DescribeRecomputation(const Replay& replay) {
  if (replay.exact || (replay.last_time == replay.start_time && !replay.divergence)) return "";
  std::string text = absl::StrCat(
      "the session was stored by another release or kind of processor, and its state was "
      "recomputed from t = ",
      ExactText(replay.start_time), " to ", ExactText(replay.simulation->time()),
      ", so its digits may differ from those shown before");
  if (replay.missed_stop)
    absl::StrAppend(&text, ". The `stop` event that had ended it did not fire");
  if (!replay.divergence) return text;
  absl::StrAppend(&text, ". It ", replay.divergence->failure.empty() ? "stopped" : "failed",
                  " there, though it had come to t = ", ExactText(replay.last_time), " before");
  const std::string changes =
      DescribeChanges(replay.divergence->unreached, replay.simulation->time());
  if (!changes.empty()) absl::StrAppend(&text, ". These changes were not applied: ", changes);
  return text;
}

}  // namespace hooke::server
