#include "server/sessions/replay.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "server/base/errors.h"
#include "server/sessions/change_list.h"

namespace hooke::server {
namespace {

using store::v1::HistoryEntry;

absl::Status HistoryIsDamaged(const std::string& how) {
  return absl::DataLossError("the server's store is damaged: " + how);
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

// Does again what `entry` records.
Task<> Repeat(Routine& routine, const HistoryEntry& entry, Simulation& simulation) {
  if (!entry.changes().empty()) co_return simulation.Set(PlainChanges(entry.changes()));
  const Goal goal = entry.has_steps() ? Goal::Steps(entry.steps()) : Goal::Time(entry.time());
  const auto advance = [&](const Slice& slice) -> absl::StatusOr<bool> {
    HOOKE_ASSIGN_OR_RETURN(const Progress progress, simulation.Advance(goal, slice, nullptr));
    return progress != Progress::kUnfinished;
  };
  co_return co_await routine.RunInSlices(advance);
}

// Repeats a row that ended at `time`, or notes that another build's row cannot be followed.
Task<> ReplayRow(Routine& routine, HistoryEntry entry, double time, Replay& replay) {
  if (!replay.exact && entry.changes().empty()) entry.set_time(time);
  if (!replay.divergence) {
    const absl::Status status = co_await Repeat(routine, entry, *replay.simulation);
    if (status.ok() && replay.simulation->time() == time) {
      ++replay.rows;
      ++replay.next_position;
      co_return absl::OkStatus();
    }
    const bool refused_change = absl::IsInvalidArgument(status) && !entry.changes().empty();
    if (!absl::IsAborted(status) && !refused_change) HOOKE_CO_RETURN_IF_ERROR(status);
    if (replay.exact) {
      co_return HistoryIsDamaged(
          absl::StrCat("the session's history does not repeat itself at t = ",
                       ExactText(replay.simulation->time()), "; rewind it to an earlier time"));
    }
    replay.divergence = {.failure = std::string(status.message())};
  }
  replay.divergence->unreached.push_back(std::move(entry));
  co_return absl::OkStatus();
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

  for (int64_t position = replay.next_position;;) {
    HOOKE_CO_ASSIGN_OR_RETURN(std::vector<HistoryRow> rows, store.ReadHistory(name, position));
    if (rows.empty()) co_return replay;
    for (HistoryRow& row : rows) {
      if (row.position != position++) {
        co_return HistoryIsDamaged("a part of the session's history is missing");
      }
      replay.last_time = row.progress * replay.simulation->direction() + 0.0;  // Never -0.
      if (row.progress > progress) co_return replay;
      HOOKE_CO_RETURN_IF_ERROR(
          co_await ReplayRow(routine, std::move(row.entry), replay.last_time, replay));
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
  if (!replay.divergence) return text;
  absl::StrAppend(&text, ". It ", replay.divergence->failure.empty() ? "stops" : "fails",
                  " there now, and had come to t = ", ExactText(replay.last_time));
  const auto changes = std::ranges::count_if(
      replay.divergence->unreached, [](const auto& entry) { return !entry.changes().empty(); });
  if (changes > 0) absl::StrAppend(&text, ". Later changes that were not applied: ", changes);
  return text;
}

}  // namespace hooke::server
