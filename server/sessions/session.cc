#include "server/sessions/session.h"

#include <chrono>
#include <utility>

#include "core/base/input_error.h"
#include "core/base/text.h"
#include "server/base/errors.h"
#include "server/simulation/build_model.h"

namespace hooke::server {
namespace {

constexpr std::chrono::seconds kPlayStoreInterval(1);

Goal GoalOfStep(const v1::StepSessionRequest& request, const Simulation& simulation) {
  if (request.has_steps()) return StepsAhead(simulation, request.steps());
  return Goal::Time(request.has_to() ? request.to()
                                     : simulation.time() + simulation.direction() * request.by());
}

}  // namespace

TaskOr<std::string> Session::Create(Routine& routine, const v1::Scene& scene,
                                    const RequestKey& key) {
  WaitList::Member turn(turns_, routine);
  HOOKE_CO_RETURN_IF_ERROR(co_await turn.WaitUntilFirst());
  HOOKE_CO_ASSIGN_OR_RETURN(model_, BuildModel(scene, context_.limits));
  HOOKE_CO_ASSIGN_OR_RETURN(recorded_, co_await RecordedSimulation::Begin(routine, *model_));
  Publish();
  warnings_.clear();  // The first frame has them.
  SessionUpdate first = recorded_->TakeUpdate();
  first.record = CurrentState();
  first.request = key;
  MarkStored();
  co_return context_.store.Create(scene, first);
}

TaskOr<CommandResult> Session::Step(Routine& routine, const v1::StepSessionRequest& request,
                                    const RequestKey& key) {
  return Command(routine, key, [this, &routine, &request] { return DoStep(routine, request); });
}

TaskOr<CommandResult> Session::Set(Routine& routine, const ChangeList& changes,
                                   const RequestKey& key) {
  return Command(routine, key, [this, &routine, &changes] { return DoSet(routine, changes); });
}

TaskOr<CommandResult> Session::Play(Routine& routine, double speed, const RequestKey& key) {
  return Command(routine, key, [this, &routine, speed] { return DoPlay(routine, speed); });
}

TaskOr<CommandResult> Session::Pause(Routine& routine, const RequestKey& key) {
  return StoppingCommand(routine, key, [this, &routine] { return DoPause(routine); });
}

TaskOr<CommandResult> Session::Rewind(Routine& routine, double time, const RequestKey& key) {
  return StoppingCommand(routine, key, [this, &routine, time] { return DoRewind(routine, time); });
}

TaskOr<Origin> Session::Present(Routine& routine) {
  WaitList::Member turn(turns_, routine);
  HOOKE_CO_RETURN_IF_ERROR(co_await turn.WaitUntilFirst());
  HOOKE_CO_RETURN_IF_ERROR(co_await LoadIfNeeded(routine));
  co_return recorded_->simulation().Present();
}

TaskOr<std::string> Session::Fork(Routine& routine, const RequestKey& key) {
  WaitList::Member turn(turns_, routine);
  HOOKE_CO_RETURN_IF_ERROR(co_await turn.WaitUntilFirst());
  HOOKE_CO_RETURN_IF_ERROR(co_await DoStoreState(routine));
  v1::Session copy = state_;
  copy.set_name(kSessions.NewName());
  *copy.mutable_create_time() = Now();
  if (copy.state() == v1::SESSION_STATE_PLAYING) copy.set_state(v1::SESSION_STATE_PAUSED);
  copy.clear_speed();
  co_return context_.store.Fork(name_, copy, key);
}

Task<> Session::StoreState(Routine& routine) {
  WaitList::Member turn(turns_, routine);
  HOOKE_CO_RETURN_IF_ERROR(co_await turn.WaitUntilFirst());
  co_return co_await DoStoreState(routine);
}

Task<> Session::Recompute(Routine& routine) {
  WaitList::Member turn(turns_, routine);
  HOOKE_CO_RETURN_IF_ERROR(co_await turn.WaitUntilFirst());
  HOOKE_CO_RETURN_IF_ERROR(co_await LoadIfNeeded(routine));
  recorded_->AddCheckpoint();
  HOOKE_CO_RETURN_IF_ERROR(StoreWhatWasPlayed());
  co_return context_.store.MarkRecomputed(name_);
}

void Session::MarkDeleted() {
  turns_.Close(kSessions.NotFound(name_));
  frames_.readers().Close(kSessions.NotFound(name_));
}

TaskOr<SharedFrame> Session::Newest(Routine& routine) {
  if (SharedFrame frame = frames_.newest()) co_return frame;
  // Either the routine that has the turn loads the session, or this one gets to.
  const WaitList::Member reading(frames_.readers(), routine);
  const WaitList::Member turn(turns_, routine);
  while (true) {
    if (SharedFrame frame = frames_.newest()) co_return frame;
    if (turn.first()) break;
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park());
  }
  HOOKE_CO_RETURN_IF_ERROR(co_await LoadIfNeeded(routine));
  co_return frames_.newest();
}

v1::Session Session::record() const {
  if (const SharedFrame frame = frames_.newest()) return frame->session;
  const std::lock_guard lock(stored_mutex_);
  return stored_;
}

TaskOr<CommandResult> Session::Command(Routine& routine, const RequestKey& key, Action action) {
  WaitList::Member turn(turns_, routine);
  HOOKE_CO_RETURN_IF_ERROR(co_await turn.WaitUntilFirst());
  absl::StatusOr<CommandResult> result = co_await Perform(routine, key, action);
  // A plain refusal has changed nothing, and should not cost a replay.
  const bool refused =
      absl::IsInvalidArgument(result.status()) || absl::IsFailedPrecondition(result.status());
  if (!result.ok() && !(refused && recorded_ && !recorded_->changed())) Undo();
  co_return result;
}

TaskOr<CommandResult> Session::StoppingCommand(Routine& routine, const RequestKey& key,
                                               Action action) {
  Task<absl::StatusOr<CommandResult>> command = Command(routine, key, std::move(action));
  ++stopping_commands_;
  absl::StatusOr<CommandResult> result = co_await command;
  --stopping_commands_;
  co_return result;
}

TaskOr<CommandResult> Session::Perform(Routine& routine, const RequestKey& key,
                                       const Action& action) {
  HOOKE_CO_RETURN_IF_ERROR(StoreWhatWasPlayed());
  HOOKE_CO_ASSIGN_OR_RETURN(const auto earlier, context_.store.FindOutcome(key));
  CommandResult result;
  if (earlier) {
    HOOKE_CO_RETURN_IF_ERROR(co_await LoadIfNeeded(routine));
    result.failure = *earlier;
    result.repeated = true;
  } else {
    HOOKE_CO_RETURN_IF_ERROR(co_await action());
    HOOKE_CO_RETURN_IF_ERROR(Store(Durability::kPowerLoss, key));
    result.failure = state_.failure();
  }
  Publish();
  result.frame = frames_.newest();
  result.warnings = std::exchange(warnings_, {});
  co_return result;
}

Task<> Session::DoStep(Routine& routine, const v1::StepSessionRequest& request) {
  if (state_.state() == v1::SESSION_STATE_PLAYING) {
    co_return absl::FailedPreconditionError("the session is playing; pause it before stepping it");
  }
  HOOKE_CO_RETURN_IF_ERROR(co_await LoadIfNeeded(routine));
  if (!request.changes().empty()) {
    HOOKE_CO_RETURN_IF_ERROR(co_await DoSet(routine, request.changes()));
  }
  SetState(v1::SESSION_STATE_PAUSED);
  const Goal goal = GoalOfStep(request, recorded_->simulation());
  const auto advance = [&](const Slice& slice) { return Advance(goal, slice); };
  const absl::Status status = co_await routine.RunInSlices(advance);

  co_return PlaceOf(status) ? status : BlameRequestField(request.has_by() ? "by" : "to", status);
}

Task<> Session::DoSet(Routine& routine, const ChangeList& changes) {
  HOOKE_CO_RETURN_IF_ERROR(co_await LoadIfNeeded(routine));
  HOOKE_CO_RETURN_IF_ERROR(BlameRequestField("changes", recorded_->Set(changes)));
  if (!unread_) unread_.emplace(*model_);
  for (const v1::Change& change : changes) {
    if (auto warning = unread_->WarnOnce(change.name())) warnings_.push_back(*std::move(warning));
  }
  if (state_.state() == v1::SESSION_STATE_FAILED) SetState(v1::SESSION_STATE_PAUSED);
  co_return absl::OkStatus();
}

Task<> Session::DoRewind(Routine& routine, double time) {
  HOOKE_CO_ASSIGN_OR_RETURN(Replay replay, co_await ReplayUpTo(routine, time));
  HOOKE_CO_ASSIGN_OR_RETURN(recorded_,
                            co_await RecordedSimulation::Rewind(routine, std::move(replay), time));
  recorded_->simulation().TakeWarnings();  // They were reported the first time round.
  state_.clear_note();
  SetState(v1::SESSION_STATE_PAUSED);
  co_return absl::OkStatus();
}

absl::StatusOr<bool> Session::Advance(const Goal& goal, const Slice& slice) {
  const absl::StatusOr<Progress> progress = recorded_->Advance(goal, slice);
  CollectWarnings();
  if (absl::IsAborted(progress.status())) {
    SetState(v1::SESSION_STATE_FAILED, std::string(progress.status().message()));
    return true;
  }
  HOOKE_RETURN_IF_ERROR(progress.status());
  if (*progress == Progress::kEnded) {
    SetState(v1::SESSION_STATE_ENDED);
    return true;
  }
  // The end of a step is shown once it is stored.
  const bool reached = *progress == Progress::kReached;
  if ((!reached || goal.kind == Goal::Kind::kPace) && frames_.IsDue(recorded_->simulation()))
    Publish();
  return reached;
}

TaskOr<Replay> Session::ReplayUpTo(Routine& routine, std::optional<double> time) {
  if (!model_) {
    HOOKE_CO_ASSIGN_OR_RETURN(v1::Scene scene, context_.store.GetScene(name_));
    HOOKE_CO_ASSIGN_OR_RETURN(model_, BuildModel(scene, context_.limits));
  }
  co_return co_await ReplayHistory(routine, *model_, context_.store, name_, time);
}

Task<> Session::Load(Routine& routine) {
  HOOKE_CO_ASSIGN_OR_RETURN(Replay replay, co_await ReplayUpTo(routine, std::nullopt));
  if (replay.last_time != state_.time()) {
    co_return absl::DataLossError(
        "the server's store is damaged: the session's history ends at t = " +
        ExactText(replay.last_time) + ", and not at " + ExactText(state_.time()) +
        "; rewind it to go on");
  }
  if (std::string note = DescribeRecomputation(replay); !note.empty()) {
    state_.set_note(std::move(note));
  }
  if (replay.missed_stop) SetState(v1::SESSION_STATE_PAUSED);
  if (replay.divergence) {
    const std::string& failure = replay.divergence->failure;
    SetState(failure.empty() ? v1::SESSION_STATE_ENDED : v1::SESSION_STATE_FAILED, failure);
  }
  recorded_ = RecordedSimulation::Resume(std::move(replay));
  recorded_->simulation().TakeWarnings();  // They were reported the first time round.
  owes_state_ = !recorded_->ends_with_checkpoint();
  co_return StoreWhatWasPlayed();
}

Task<> Session::LoadIfNeeded(Routine& routine) {
  if (!recorded_) HOOKE_CO_RETURN_IF_ERROR(co_await Load(routine));
  if (!frames_.newest()) Publish();
  co_return absl::OkStatus();
}

void Session::Undo() {
  recorded_.reset();
  clock_.reset();
  warnings_.clear();
  state_ = stored_;  // Only the holder of the turn writes it.
  frames_.Withdraw();
}

void Session::SetState(v1::SessionState state, const std::string& failure) {
  state_.set_state(state);
  state_.set_failure(failure);
  state_.clear_speed();
  clock_.reset();
}

const v1::Session& Session::CurrentState() {
  if (recorded_) {
    state_.set_time(recorded_->simulation().time());
    state_.set_steps(recorded_->simulation().steps());
  }
  return state_;
}

void Session::CollectWarnings() {
  const std::vector<std::string> raised = recorded_->simulation().TakeWarnings();
  frames_.AddWarnings(raised);
  warnings_.insert(warnings_.end(), raised.begin(), raised.end());
}

void Session::Publish() {
  CollectWarnings();
  frames_.Publish(CurrentState(), recorded_->simulation());
}

absl::Status Session::Store(Durability durability, const RequestKey& key) {
  return Commit(durability, [&] {
    SessionUpdate update = recorded_ ? recorded_->TakeUpdate() : SessionUpdate{};
    update.request = key;
    return update;
  });
}

absl::Status Session::Commit(Durability durability, const std::function<SessionUpdate()>& history) {
  // Steps that were played or controlled have been shown, and must not be undone.
  std::optional<Uninterrupted> keeping;
  if (owes_steps_ || stored_.state() == v1::SESSION_STATE_PLAYING) keeping.emplace();
  absl::Status status;
  try {
    SessionUpdate update = history();
    update.record = CurrentState();
    update.outcome = state_.failure();
    status = context_.store.Update(update, durability);
    if (status.ok() && !update.rows.empty()) owes_state_ = update.rows.back().checkpoint.empty();
  } catch (...) {
    status = CurrentExceptionAsStatus();
  }
  if (status.ok()) {
    MarkStored();
    owes_steps_ = false;
  } else {
    if (std::exchange(owes_steps_, false)) {
      ++losses_;
      last_loss_ = status;
    }
    Undo();  // The simulation has given its rows away.
  }
  return status;
}

Task<> Session::DoStoreState(Routine& routine) {
  HOOKE_CO_RETURN_IF_ERROR(StoreWhatWasPlayed());
  if (!owes_state_) co_return absl::OkStatus();
  HOOKE_CO_RETURN_IF_ERROR(co_await LoadIfNeeded(routine));
  recorded_->AddCheckpoint();
  co_return StoreWhatWasPlayed();
}

absl::Status Session::StoreWhatWasPlayed() {
  if (!recorded_ || !recorded_->changed()) return absl::OkStatus();
  return Store(Durability::kProcessDeath);
}

void Session::MarkStored() {
  next_store_ = Clock::now() + kPlayStoreInterval;
  const std::lock_guard lock(stored_mutex_);
  stored_ = state_;
}

}  // namespace hooke::server
