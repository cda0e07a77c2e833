// A session's simulation, which writes the rows of its history as it is used.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/model/model.h"
#include "server/base/scheduler.h"
#include "server/sessions/change_list.h"
#include "server/sessions/replay.h"
#include "server/store/session_store.h"

namespace hooke::server {

// The goal `steps` further on, or as far as steps can be counted.
Goal StepsAhead(const Simulation& simulation, int64_t steps);

// Each update ends with a checkpoint of the state, unless that is large. The rows after a
// checkpoint are always those of the build that wrote it.
// Use it from one routine at a time. What is done to it is lost unless it is stored.
class RecordedSimulation {
 public:
  // At the scene's start, after the events due there. Storing it drops any other history.
  static TaskOr<std::unique_ptr<RecordedSimulation>> Begin(Routine& routine, const Model& model);

  // Where a replay of a whole history has come to. If that computed another build's rows again,
  // the result is yet to be stored.
  static std::unique_ptr<RecordedSimulation> Resume(Replay replay);

  // At `time`, which was the limit of `replay`. Storing it drops the history after `time`.
  // INVALID_ARGUMENT, for the field `to`, if the history does not lead there.
  static TaskOr<std::unique_ptr<RecordedSimulation>> Rewind(Routine& routine, Replay replay,
                                                            double time);

  // As Simulation::Set.
  absl::Status Set(const ChangeList& changes);

  // As Simulation::Advance. Until a goal is reached or stored, only a later Goal::Pace may take the
  // place of a Goal::Pace.
  absl::StatusOr<Progress> Advance(const Goal& goal, const Slice& slice);

  // Whether anything was done since the last TakeUpdate.
  bool changed() const { return open_goal_ || drop_from_ || !unstored_.empty(); }

  // Whether the history ends with a checkpoint.
  bool ends_with_checkpoint() const { return !open_goal_ && ends_with_checkpoint_; }

  // Ends the history with a checkpoint of this build's, however large.
  void AddCheckpoint();

  // Whether storing now would take no checkpoint that is large for the work it saves.
  bool CheapToStore() const;

  // Names the present end of the history, until the next TakeUpdate.
  size_t Mark();

  // The history since the last call. If it cannot be stored, discard this object.
  SessionUpdate TakeUpdate();

  // The same, without what was done after `mark`. Discard this object after that.
  SessionUpdate TakeUpdateUpTo(size_t mark);

  // For reading. Changing it directly would falsify the history.
  Simulation& simulation() { return *simulation_; }

 private:
  explicit RecordedSimulation(Replay replay);

  // Advances to `goal`, in slices.
  Task<> AdvanceTo(Routine& routine, Goal goal);

  // Ends the advance that is under way, if any, with a row.
  void CloseAdvance();
  void AddRow(store::v1::HistoryEntry entry);
  void CheckpointLastRow();
  size_t CheckpointBytes() const;
  bool IsLarge() const;
  bool CheckpointIsDue() const;

  std::unique_ptr<Simulation> simulation_;

  // The advance that is under way, and whether repeating it would lead to where it stands.
  std::optional<Goal> open_goal_;
  bool repeatable_ = true;

  int64_t next_position_ = 0;
  std::vector<HistoryRow> unstored_;
  std::optional<int64_t> drop_from_;

  bool ends_with_checkpoint_ = false;
  // Whether the last checkpoint is another build's, so that no row of this build may follow it.
  bool foreign_ = false;
  // Whether the last row only says how far the session has played, so that the next may replace it.
  bool provisional_ = false;

  // What a replay from the last lasting checkpoint would cost, and the size of the last checkpoint.
  Clock::duration replay_cost_{0};
  size_t checkpoint_bytes_ = 0;
};

}  // namespace hooke::server
