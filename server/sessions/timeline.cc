#include "server/sessions/timeline.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "server/base/errors.h"

namespace hooke::server {
namespace {

using store::v1::HistoryEntry;

// A checkpoint is taken once it saves a replay this much work. The second bound holds the growth of
// a history to about a megabyte for each second of computing.
constexpr std::chrono::milliseconds kWorkPerCheckpoint(100);
constexpr std::chrono::microseconds kWorkPerCheckpointByte(1);

// Reading an entry back takes about this long, however little it does.
constexpr std::chrono::microseconds kWorkPerEntry(50);

}  // namespace

Goal GoalOf(const HistoryEntry& entry) {
  if (entry.has_steps()) return Goal::Steps(entry.steps());
  return entry.has_time() ? Goal::Time(entry.time()) : Goal::Pace(entry.pace());
}

HistoryEntry StepsAhead(const Simulation& simulation, int64_t steps) {
  const int64_t most = std::numeric_limits<int64_t>::max() - simulation.steps();
  HistoryEntry goal;
  goal.set_steps(simulation.steps() + std::min(steps, most));
  return goal;
}

std::vector<Change> PlainChanges(const ChangeList& changes) {
  std::vector<Change> plain;
  plain.reserve(changes.size());
  for (const v1::Change& change : changes) {
    plain.push_back({change.name(), {change.values().begin(), change.values().end()}});
  }
  return plain;
}

TaskOr<std::unique_ptr<Timeline>> Timeline::Begin(Routine& routine, const Model& model) {
  HOOKE_CO_ASSIGN_OR_RETURN(auto simulation, model.StartSession());
  std::unique_ptr<Timeline> timeline(new Timeline(std::move(simulation)));
  timeline->drop_from_ = 0;
  HistoryEntry start;
  start.set_steps(0);
  HOOKE_CO_RETURN_IF_ERROR(co_await timeline->Reach(routine, start));
  co_return timeline;
}

TaskOr<std::unique_ptr<Timeline>> Timeline::Replay(Routine& routine, const Model& model,
                                                   SessionStore& store, const std::string& name,
                                                   std::optional<double> time) {
  HOOKE_CO_ASSIGN_OR_RETURN(auto fresh, model.StartSession());
  const double limit = time ? *time * fresh->direction() : std::numeric_limits<double>::infinity();
  if (limit < fresh->time() * fresh->direction()) {
    co_return RequestError("to", "the session starts at t = " + ExactText(fresh->time()));
  }
  std::unique_ptr<Timeline> timeline(new Timeline(std::move(fresh)));
  HOOKE_CO_ASSIGN_OR_RETURN(const auto saved, store.FindCheckpoint(name, limit));
  if (saved) {
    HOOKE_CO_ASSIGN_OR_RETURN(timeline->simulation_, model.RestoreSession(saved->checkpoint));
    timeline->next_position_ = saved->position + 1;
    timeline->checkpoint_bytes_ = saved->checkpoint.size();
  } else if (time) {
    HOOKE_CO_ASSIGN_OR_RETURN(const std::optional<double> horizon, store.FindHorizon(name));
    if (horizon) {
      co_return RequestError(
          "to", absl::StrCat("the session's history only reaches back to t = ",
                             ExactText(*horizon * timeline->simulation_->direction()),
                             ", since it passed its limit (hooke-server --max-history-mib)"));
    }
  }

  while (true) {
    HOOKE_CO_ASSIGN_OR_RETURN(const auto rows, store.ReadHistory(name, timeline->next_position_));
    if (rows.empty()) break;
    for (const HistoryRow& row : rows) {
      if (row.position != timeline->next_position_) {
        co_return absl::DataLossError(
            "the server's store is damaged: a part of the session's history is missing");
      }
      if (row.progress <= limit) {
        HOOKE_CO_RETURN_IF_ERROR(co_await timeline->Repeat(routine, row));
        continue;
      }
      HOOKE_CO_RETURN_IF_ERROR(co_await timeline->RepeatUpTo(routine, row, *time));
      co_return timeline;
    }
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
  }
  const double present = timeline->simulation_->time();
  if (time.value_or(present) == present) co_return timeline;
  co_return RequestError("to", "the session has only come to t = " + ExactText(present));
}

Task<> Timeline::Reach(Routine& routine, const HistoryEntry& entry) {
  return routine.RunInSlices([this, &entry](const Slice& slice) -> absl::StatusOr<bool> {
    HOOKE_ASSIGN_OR_RETURN(const Progress progress, Advance(entry, slice));
    return progress != Progress::kUnfinished;
  });
}

Task<> Timeline::Repeat(Routine& routine, const HistoryRow& row) {
  if (row.entry.changes().empty()) {
    HOOKE_CO_RETURN_IF_ERROR(co_await Reach(routine, row.entry));
    open_entry_.reset();
  } else {
    HOOKE_CO_RETURN_IF_ERROR(Apply(row.entry.changes()));
  }
  replay_cost_ += kWorkPerEntry;
  next_position_ = row.position + 1;
  if (simulation_->time() * simulation_->direction() == row.progress) co_return absl::OkStatus();
  co_return absl::DataLossError(absl::StrCat(
      "the session's history does not repeat itself at t = ", ExactText(simulation_->time()),
      "; it may come from a release that computes differently. Rewind it to an earlier time"));
}

Task<> Timeline::RepeatUpTo(Routine& routine, const HistoryRow& row, double time) {
  drop_from_ = row.position;
  HistoryEntry part;
  if (row.entry.has_pace()) {  // Playing lands on the sampling instants, so go the same way.
    part.set_pace(time);
    HOOKE_CO_RETURN_IF_ERROR(co_await Reach(routine, part));
    CloseEntry();
  }
  part.set_time(time);
  co_return co_await Reach(routine, part);
}

absl::Status Timeline::Apply(const ChangeList& changes) {
  const Clock::time_point start = Clock::now();
  absl::Status status = simulation_->Set(PlainChanges(changes));
  replay_cost_ += Clock::now() - start;
  return status;
}

absl::Status Timeline::Set(const ChangeList& changes) {
  CloseEntry();
  HOOKE_RETURN_IF_ERROR(Apply(changes));
  HistoryEntry entry;
  *entry.mutable_changes() = changes;
  AddRow(std::move(entry), CheckpointIsDue());
  return absl::OkStatus();
}

absl::StatusOr<Progress> Timeline::Advance(const HistoryEntry& entry, const Slice& slice) {
  open_entry_ = entry;
  const Clock::time_point start = Clock::now();
  absl::StatusOr<Progress> progress = simulation_->Advance(GoalOf(entry), slice, nullptr);
  replay_cost_ += Clock::now() - start;
  at_goal_ = progress.ok() && *progress != Progress::kUnfinished;
  return progress;
}

bool Timeline::CheckpointIsDue() const {
  // Before the first checkpoint, a row is the best guess of its size.
  const size_t bytes = std::max(checkpoint_bytes_, simulation_->row_size() * sizeof(double));
  return replay_cost_ >= kWorkPerCheckpoint &&
         replay_cost_ >= kWorkPerCheckpointByte * static_cast<int64_t>(bytes);
}

bool Timeline::CheapToStore() const { return !open_entry_ || at_goal_ || CheckpointIsDue(); }

void Timeline::CloseEntry() {
  if (!open_entry_) return;
  // Where an advance was cut short depends on timing, so only a checkpoint can find it again.
  AddRow(*open_entry_, !at_goal_ || CheckpointIsDue());
  open_entry_.reset();
}

void Timeline::AddRow(HistoryEntry entry, bool checkpoint) {
  unstored_.push_back({.position = next_position_,
                       .progress = simulation_->time() * simulation_->direction(),
                       .entry = std::move(entry),
                       .checkpoint = checkpoint ? simulation_->Save() : ""});
  ++next_position_;
  replay_cost_ += kWorkPerEntry;
  if (checkpoint) {
    checkpoint_bytes_ = unstored_.back().checkpoint.size();
    replay_cost_ = {};
  }
}

size_t Timeline::Mark() {
  CloseEntry();
  return unstored_.size();
}

void Timeline::ForgetAfter(size_t mark) {
  open_entry_.reset();
  unstored_.resize(std::min(mark, unstored_.size()));
}

SessionUpdate Timeline::TakeUpdate() {
  CloseEntry();
  return {.drop_from = std::exchange(drop_from_, std::nullopt),
          .rows = std::exchange(unstored_, {})};
}

}  // namespace hooke::server
