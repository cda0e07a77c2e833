// One session in memory: the commands that change it, and the frames that it shows.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/model/limits.h"
#include "core/model/model.h"
#include "core/model/unread_parameters.h"
#include "server/base/scheduler.h"
#include "server/base/wait_list.h"
#include "server/sessions/frame_publisher.h"
#include "server/sessions/plant.h"
#include "server/sessions/play_clock.h"
#include "server/sessions/recorded_simulation.h"
#include "server/store/session_store.h"

namespace hooke::server {

// What all the sessions of a server share.
struct SessionContext {
  Scheduler& scheduler;
  SessionStore& store;
  Limits limits;
};

// A command has taken effect, and is stored.
struct CommandResult {
  // The session just after it.
  SharedFrame frame;
  std::vector<std::string> warnings;
  // Why the simulation failed on the way, or empty.
  std::string failure;
  // Whether its request had taken effect before, so that nothing was done now.
  bool repeated = false;
};

// Thread-safe. Commands take turns, in the order they came. One that fails leaves the session as it
// was last stored. The simulation is loaded by the first caller that needs it.
class Session : public std::enable_shared_from_this<Session> {
 public:
  Session(const SessionContext& context, const v1::Session& record)
      : context_(context), name_(record.name()), state_(record), stored_(record) {}

  // Starts and stores a session that is not stored yet, and returns its name. If `key` has made a
  // session before, it stores nothing and returns the name of that one.
  TaskOr<std::string> Create(Routine& routine, const v1::Scene& scene, const RequestKey& key);

  // The commands of hooke.v1.SessionService. Their arguments must be valid as far as that can be
  // told without the session.
  TaskOr<CommandResult> Step(Routine& routine, const v1::StepSessionRequest& request,
                             const RequestKey& key);
  TaskOr<CommandResult> Set(Routine& routine, const ChangeList& changes, const RequestKey& key);
  TaskOr<CommandResult> Play(Routine& routine, double speed, const RequestKey& key);
  TaskOr<CommandResult> Pause(Routine& routine, const RequestKey& key);
  TaskOr<CommandResult> Rewind(Routine& routine, double time, const RequestKey& key);

  // Returns the copy's name.
  TaskOr<std::string> Fork(Routine& routine, const RequestKey& key);

  // The session as a control loop sees it.
  std::unique_ptr<Plant> AsPlant();

  // Where it stands once the commands before this have had their turns.
  TaskOr<Origin> Present(Routine& routine);
  const std::string& name() const { return name_; }
  const Limits& limits() const { return context_.limits; }

  // Goes on playing, for a session that was stored so. Call it before any other use.
  void Resume(const std::string& owner) { StartFollowing(owner); }

  // Stores all that was done to it and its state, however large, so that loading it computes
  // nothing.
  Task<> StoreState(Routine& routine);

  // Gives a session of an earlier format its first state of this one.
  Task<> Recompute(Routine& routine);

  // Ends every routine that uses the session, now or later, with NOT_FOUND.
  void MarkDeleted();

  // The newest frame. It waits for no command, unless the session has yet to be loaded.
  TaskOr<SharedFrame> Newest(Routine& routine);

  // The session as of the newest frame or, without one, as stored.
  v1::Session record() const;

  // Woken when Newest has changed, and interrupted when the session is deleted.
  WaitList& watchers() { return frames_.readers(); }

 private:
  class ControlledSession;

  // Changes `recorded_` and `state_`.
  using Action = std::function<Task<>()>;

  // Takes a turn and performs `action`, or undoes it.
  TaskOr<CommandResult> Command(Routine& routine, const RequestKey& key, Action action);

  // The same for a command that ends playing, and so need not wait for a long step of it.
  TaskOr<CommandResult> StoppingCommand(Routine& routine, const RequestKey& key, Action action);

  // The routine that moves a playing session.
  Task<> Follow(Routine& routine);

  // The rest require the turn.

  // Performs `action` unless `key` has taken effect before, stores the outcome and shows it.
  TaskOr<CommandResult> Perform(Routine& routine, const RequestKey& key, const Action& action);
  Task<> DoStep(Routine& routine, const v1::StepSessionRequest& request);
  Task<> DoSet(Routine& routine, const ChangeList& changes);
  Task<> DoPlay(Routine& routine, double speed);
  Task<> DoPause(Routine& routine);
  Task<> DoRewind(Routine& routine, double time);

  // Plays for one slice, and returns whether it has caught up with the clock.
  TaskOr<bool> Tick(Routine& routine);
  // As Advance, but it gives up a long step, and returns false, if the session is to stop playing.
  absl::StatusOr<bool> PlayToward(Routine& routine, const Goal& goal);
  void StartFollowing(const std::string& owner);
  void StopPlayingAfter(const absl::Status& error);

  // Advances for one slice, and sets the state if the simulation ends or fails. Returns whether it
  // can go no further toward the goal.
  absl::StatusOr<bool> Advance(const Goal& goal, const Slice& slice);

  // Replays the stored history: up to `time`, or else all of it.
  TaskOr<Replay> ReplayUpTo(Routine& routine, std::optional<double> time);
  // Makes `recorded_` from the store. What it had to recompute for that is stored.
  Task<> Load(Routine& routine);
  Task<> LoadIfNeeded(Routine& routine);

  // Forgets all that was not stored.
  void Undo();

  void SetState(v1::SessionState state, const std::string& failure = "");
  const v1::Session& CurrentState();
  void CollectWarnings();
  void Publish();

  // These undo if they fail.
  Task<> DoStoreState(Routine& routine);
  absl::Status StoreWhatWasPlayed();  // Or controlled.
  absl::Status Store(Durability durability, const RequestKey& key = {});
  absl::Status Commit(Durability durability, const std::function<SessionUpdate()>& history);
  void MarkStored();

  const SessionContext& context_;
  const std::string name_;
  WaitList turns_;
  FramePublisher frames_;
  std::atomic<int> stopping_commands_ = 0;  // Those under way.

  // Owned by the routine that is first in `turns_`.
  v1::Session state_;
  std::shared_ptr<const Model> model_;
  std::unique_ptr<RecordedSimulation> recorded_;  // Null unless it is loaded.
  std::optional<PlayClock> clock_;                // Unset until the first tick at a speed.
  std::vector<std::string> warnings_;             // For the command under way.
  std::optional<UnreadParameters> unread_;        // Unset until the first change.
  Clock::time_point next_store_;
  bool following_ = false;
  // Whether the stored history is known to end without a checkpoint.
  bool owes_state_ = false;
  bool store_is_planned_ = false;
  // Whether a control loop has been answered for steps that are not stored, and how often such
  // steps could not be stored, with the last cause.
  bool owes_steps_ = false;
  int64_t losses_ = 0;
  absl::Status last_loss_;

  mutable std::mutex stored_mutex_;
  v1::Session stored_;
};

}  // namespace hooke::server
