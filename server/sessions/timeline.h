// A session's simulation, together with the history that can make it again bit for bit. A restart,
// a fork, a rewind and an undo are all the same replay.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/model.h"
#include "server/base/scheduler.h"
#include "server/store/session_store.h"

namespace hooke::server {

using ChangeList = google::protobuf::RepeatedPtrField<v1::Change>;

std::vector<Change> PlainChanges(const ChangeList& changes);
Goal GoalOf(const store::v1::HistoryEntry& entry);
// The goal `steps` further on, or as far as steps can be counted.
store::v1::HistoryEntry StepsAhead(const Simulation& simulation, int64_t steps);

// Use it from one routine at a time. What is done to it is lost unless it is stored.
class Timeline {
 public:
  // A timeline at the scene's start, after the events due there. Storing it drops any other
  // history.
  static TaskOr<std::unique_ptr<Timeline>> Begin(Routine& routine, const Model& model);

  // The stored session `name`, whose scene `model` was built from: at the end of its history, or at
  // `time` within it. In that case storing the timeline drops the history after `time`.
  // INVALID_ARGUMENT, for the field `to`, if `time` lies outside the history.
  static TaskOr<std::unique_ptr<Timeline>> Replay(Routine& routine, const Model& model,
                                                  SessionStore& store, const std::string& name,
                                                  std::optional<double> time);

  // As Simulation::Set.
  absl::Status Set(const ChangeList& changes);

  // As Simulation::Advance, toward the goal in `entry`. Until a goal is reached or stored, only a
  // later `pace` may take the place of a `pace`.
  absl::StatusOr<Progress> Advance(const store::v1::HistoryEntry& entry, const Slice& slice);

  // Whether anything was done since the last TakeUpdate.
  bool changed() const { return open_entry_ || drop_from_ || !unstored_.empty(); }

  // Whether storing now would take no checkpoint that is large for the work it saves.
  bool CheapToStore() const;

  // Names the present end of the history, until the next TakeUpdate.
  size_t Mark();

  // Leaves what was done after `mark` out of the next TakeUpdate. Discard the timeline after that.
  void ForgetAfter(size_t mark);

  // The history since the last call. If it cannot be stored, discard the timeline.
  SessionUpdate TakeUpdate();

  // For reading. Changing it directly would falsify the history.
  Simulation& simulation() { return *simulation_; }

 private:
  explicit Timeline(std::unique_ptr<Simulation> simulation) : simulation_(std::move(simulation)) {}

  // Advances to the goal in `entry`, in slices.
  Task<> Reach(Routine& routine, const store::v1::HistoryEntry& entry);

  // Does again what `row` records, and adds nothing to the history.
  Task<> Repeat(Routine& routine, const HistoryRow& row);

  // Goes the way of `row` as far as `time`, in the place of it and of the rows after it.
  Task<> RepeatUpTo(Routine& routine, const HistoryRow& row, double time);

  absl::Status Apply(const ChangeList& changes);

  // Ends the entry that is under way, if any.
  void CloseEntry();
  void AddRow(store::v1::HistoryEntry entry, bool checkpoint);
  bool CheckpointIsDue() const;

  std::unique_ptr<Simulation> simulation_;

  // The advance that is under way, and whether the simulation stands at its goal.
  std::optional<store::v1::HistoryEntry> open_entry_;
  bool at_goal_ = true;

  int64_t next_position_ = 0;
  std::vector<HistoryRow> unstored_;
  std::optional<int64_t> drop_from_;

  // What a replay from the last checkpoint would cost, and that checkpoint's size.
  Clock::duration replay_cost_{0};
  size_t checkpoint_bytes_ = 0;
};

}  // namespace hooke::server
