#include "server/sessions/recorded_simulation.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "server/base/errors.h"

namespace hooke::server {
namespace {

using store::v1::HistoryEntry;

// A checkpoint of up to this size ends every update.
constexpr size_t kLargestSmallState = 100'000;

// Any checkpoint is taken once it saves a replay this much work. The second bound holds the growth
// of a history to about a megabyte for each second of computing.
constexpr std::chrono::milliseconds kWorkPerCheckpoint(100);
constexpr std::chrono::microseconds kWorkPerCheckpointByte(1);

// Reading an entry back takes about this long, however little it does.
constexpr std::chrono::microseconds kWorkPerEntry(50);

// A playing session keeps at least one of this many checkpoints. The others are replaced.
constexpr int kPlayedUpdatesPerCheckpoint = 25;

HistoryEntry AdvanceEntry(double time) {
  HistoryEntry entry;
  entry.set_time(time);
  return entry;
}

}  // namespace

Goal StepsAhead(const Simulation& simulation, int64_t steps) {
  const int64_t most = std::numeric_limits<int64_t>::max() - simulation.steps();
  return Goal::Steps(simulation.steps() + std::min(steps, most));
}

RecordedSimulation::RecordedSimulation(Replay replay)
    : simulation_(std::move(replay.simulation)),
      next_position_(replay.next_position),
      ends_with_checkpoint_(replay.rows == 0),
      foreign_(!replay.exact),
      // The work since the last lasting checkpoint is not known, so the next is taken soon.
      replay_cost_(kWorkPerCheckpoint + replay.rows * kWorkPerEntry),
      checkpoint_bytes_(replay.state_bytes) {}

TaskOr<std::unique_ptr<RecordedSimulation>> RecordedSimulation::Begin(Routine& routine,
                                                                      const Model& model) {
  Replay start;
  start.exact = true;
  HOOKE_CO_ASSIGN_OR_RETURN(start.simulation, model.StartSession());
  std::unique_ptr<RecordedSimulation> recorded(new RecordedSimulation(std::move(start)));
  recorded->drop_from_ = 0;
  HOOKE_CO_RETURN_IF_ERROR(co_await recorded->AdvanceTo(routine, Goal::Steps(0)));
  recorded->AddCheckpoint();
  co_return recorded;
}

std::unique_ptr<RecordedSimulation> RecordedSimulation::Resume(Replay replay) {
  const bool recomputed = !replay.exact && (replay.rows > 0 || replay.divergence);
  HistoryEntry end = AdvanceEntry(replay.simulation->time());
  if (replay.divergence) {
    for (HistoryEntry& entry : replay.divergence->unreached)
      *end.add_unreached() = std::move(entry);
  }
  std::unique_ptr<RecordedSimulation> recorded(new RecordedSimulation(std::move(replay)));
  if (recomputed) {
    recorded->drop_from_ = recorded->next_position_;
    recorded->AddRow(std::move(end));
    recorded->CheckpointLastRow();
  }
  return recorded;
}

TaskOr<std::unique_ptr<RecordedSimulation>> RecordedSimulation::Rewind(Routine& routine,
                                                                       Replay replay, double time) {
  if ((time - replay.last_time) * replay.simulation->direction() > 0) {
    co_return RequestError("to", "the session has only come to t = " + ExactText(replay.last_time));
  }
  const bool diverged = replay.divergence.has_value();
  std::string failure = diverged ? replay.divergence->failure : "";
  std::unique_ptr<RecordedSimulation> recorded(new RecordedSimulation(std::move(replay)));
  recorded->drop_from_ = recorded->next_position_;
  if (!diverged && recorded->simulation_->time() == time) {
    recorded->AddCheckpoint();
    co_return recorded;
  }
  if (!diverged) {
    const absl::Status status = co_await recorded->AdvanceTo(routine, Goal::Time(time));
    if (!absl::IsAborted(status)) HOOKE_CO_RETURN_IF_ERROR(status);
    if (status.ok() && recorded->simulation_->time() == time) co_return recorded;
    failure = std::string(status.message());
  }
  co_return RequestError("to",
                         absl::StrCat("computed again, the session only comes to t = ",
                                      ExactText(recorded->simulation_->time()), ": ",
                                      failure.empty() ? "a `stop` event ends it there" : failure));
}

Task<> RecordedSimulation::AdvanceTo(Routine& routine, Goal goal) {
  return routine.RunInSlices([this, goal](const Slice& slice) -> absl::StatusOr<bool> {
    HOOKE_ASSIGN_OR_RETURN(const Progress progress, Advance(goal, slice));
    return progress != Progress::kUnfinished;
  });
}

absl::Status RecordedSimulation::Set(const ChangeList& changes) {
  if (foreign_) AddCheckpoint();
  CloseAdvance();
  const Clock::time_point start = Clock::now();
  HOOKE_RETURN_IF_ERROR(simulation_->Set(PlainChanges(changes)));
  replay_cost_ += Clock::now() - start;
  HistoryEntry entry;
  *entry.mutable_changes() = changes;
  AddRow(std::move(entry));
  if (CheckpointIsDue()) CheckpointLastRow();
  return absl::OkStatus();
}

absl::StatusOr<Progress> RecordedSimulation::Advance(const Goal& goal, const Slice& slice) {
  if (foreign_) AddCheckpoint();
  open_goal_ = goal;
  repeatable_ = false;  // It stays so if the advance is interrupted.
  const Clock::time_point start = Clock::now();
  absl::StatusOr<Progress> progress = simulation_->Advance(goal, slice, nullptr);
  replay_cost_ += Clock::now() - start;
  // The history has no goal that ends at `until`, as a pace does.
  repeatable_ =
      progress.ok() && (*progress == Progress::kReached ||
                        (*progress == Progress::kEnded && goal.kind != Goal::Kind::kPace));
  return progress;
}

size_t RecordedSimulation::CheckpointBytes() const {
  return std::max(checkpoint_bytes_, simulation_->row_size() * sizeof(double));
}

bool RecordedSimulation::IsLarge() const { return CheckpointBytes() > kLargestSmallState; }

bool RecordedSimulation::CheckpointIsDue() const {
  return replay_cost_ >= kWorkPerCheckpoint &&
         replay_cost_ >= kWorkPerCheckpointByte * static_cast<int64_t>(CheckpointBytes());
}

bool RecordedSimulation::CheapToStore() const {
  return !open_goal_ || repeatable_ || !IsLarge() || CheckpointIsDue();
}

void RecordedSimulation::CloseAdvance() {
  if (!open_goal_) return;
  const Goal goal = *std::exchange(open_goal_, std::nullopt);
  HistoryEntry entry = AdvanceEntry(goal.time);
  if (goal.kind == Goal::Kind::kSteps) entry.set_steps(goal.steps);
  // Playing cuts no step, so one advance leads to the same state as two.
  if (provisional_ && goal.kind == Goal::Kind::kPace) drop_from_ = --next_position_;
  AddRow(std::move(entry));
  // Where an advance was cut short depends on timing, so only a checkpoint can find it again.
  if (!repeatable_) {
    const Uninterrupted completing;
    CheckpointLastRow();
  } else if (CheckpointIsDue()) {
    CheckpointLastRow();
  }
}

void RecordedSimulation::AddRow(HistoryEntry entry) {
  unstored_.push_back({.position = next_position_++,
                       .progress = simulation_->time() * simulation_->direction(),
                       .entry = std::move(entry)});
  replay_cost_ += kWorkPerEntry;
  ends_with_checkpoint_ = provisional_ = false;
}

void RecordedSimulation::CheckpointLastRow() {
  unstored_.back().checkpoint = simulation_->Save();
  checkpoint_bytes_ = unstored_.back().checkpoint.size();
  replay_cost_ = {};
  ends_with_checkpoint_ = true;
  foreign_ = false;
}

void RecordedSimulation::AddCheckpoint() {
  CloseAdvance();
  if (ends_with_checkpoint_ && !foreign_) return;
  if (unstored_.empty()) AddRow(AdvanceEntry(simulation_->time()));
  CheckpointLastRow();
}

size_t RecordedSimulation::Mark() {
  CloseAdvance();
  return unstored_.size();
}

SessionUpdate RecordedSimulation::TakeUpdate() {
  const bool playing = open_goal_ && open_goal_->kind == Goal::Kind::kPace;
  CloseAdvance();
  if (!unstored_.empty() && !ends_with_checkpoint_ && !IsLarge()) {
    // A spare checkpoint may be dropped, so it saves a replay no work.
    const Clock::duration cost = replay_cost_;
    CheckpointLastRow();
    unstored_.back().spare = true;
    provisional_ = playing;
    replay_cost_ = cost;
    if (provisional_) replay_cost_ += kWorkPerCheckpoint / kPlayedUpdatesPerCheckpoint;
  }
  return TakeUpdateUpTo(unstored_.size());
}

SessionUpdate RecordedSimulation::TakeUpdateUpTo(size_t mark) {
  unstored_.resize(std::min(mark, unstored_.size()));
  return {.drop_from = std::exchange(drop_from_, std::nullopt),
          .rows = std::exchange(unstored_, {})};
}

}  // namespace hooke::server
