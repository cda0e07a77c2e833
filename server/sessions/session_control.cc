// A session under a control loop. Its steps are answered first, and stored soon after.

#include <chrono>
#include <utility>

#include "server/base/log.h"
#include "server/sessions/session.h"

namespace hooke::server {

class Session::ControlledSession final : public Plant {
 public:
  explicit ControlledSession(std::shared_ptr<Session> session) : session_(std::move(session)) {}

  TaskOr<Reading> Open(Routine& routine) override {
    WaitList::Member turn(session_->turns_, routine);
    HOOKE_CO_RETURN_IF_ERROR(co_await turn.WaitUntilFirst());
    losses_ = session_->losses_;
    HOOKE_CO_RETURN_IF_ERROR(co_await Prepare(routine));
    model_ = session_->model_;
    co_return Read();
  }

  const Model& model() const override { return *model_; }
  std::span<const std::string> columns() const override { return *frame_->columns; }

  TaskOr<Reading> Step(Routine& routine, const ChangeList& inputs, Interval& interval) override {
    Session& session = *session_;
    WaitList::Member turn(session.turns_, routine);
    HOOKE_CO_RETURN_IF_ERROR(co_await turn.WaitUntilFirst());
    HOOKE_CO_RETURN_IF_ERROR(co_await Prepare(routine));
    const v1::Session before = session.CurrentState();
    const size_t mark = session.recorded_->Mark();
    const absl::Status taken = co_await TakeStep(routine, inputs, interval);
    if (!taken.ok()) {
      if (!absl::IsInvalidArgument(taken)) StoreOnlyUpTo(mark, before);
      co_return taken;
    }
    session.owes_steps_ = true;
    if (!std::exchange(session.store_is_planned_, true)) {
      session.context_.scheduler.Spawn(
          Priority::kInteractive,
          [shared = session_](Routine& storing) { return StoreSoon(storing, *shared); }, nullptr,
          routine.owner());
    }
    co_return Read();
  }

  TaskOr<Reading> Reset(Routine& routine, const v1::ControlReset& reset) override {
    if (reset.has_seed()) {
      co_return absl::InvalidArgumentError(
          "a session keeps its seed; to change it, open the loop with a scene");
    }
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
    WaitList::Member turn(session_->turns_, routine);
    HOOKE_CO_RETURN_IF_ERROR(co_await turn.WaitUntilFirst());
    HOOKE_CO_RETURN_IF_ERROR(co_await Prepare(routine));
    HOOKE_CO_ASSIGN_OR_RETURN(auto fresh, co_await RecordedSimulation::Begin(routine, *model_));
    if (!reset.changes().empty()) HOOKE_CO_RETURN_IF_ERROR(fresh->Set(reset.changes()));
    session_->recorded_ = std::move(fresh);
    session_->state_.clear_note();
    session_->SetState(v1::SESSION_STATE_PAUSED);
    HOOKE_CO_RETURN_IF_ERROR(session_->Store(Durability::kProcessDeath));
    co_return Read();
  }

  TaskOr<Reading> Save(Routine& routine) override {
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
    WaitList::Member turn(session_->turns_, routine);
    HOOKE_CO_RETURN_IF_ERROR(co_await turn.WaitUntilFirst());
    HOOKE_CO_RETURN_IF_ERROR(co_await Prepare(routine));
    HOOKE_CO_RETURN_IF_ERROR(session_->Store(Durability::kPowerLoss));
    co_return Read();
  }

  Task<> Close(Routine& routine) override {
    if (model_ == nullptr) co_return absl::OkStatus();
    (co_await routine.Yield()).IgnoreError();
    WaitList::Member turn(session_->turns_, routine);
    const absl::Status waited = co_await turn.WaitUntilFirst();
    if (!turn.first()) co_return waited;  // StoreSoon is still to come.
    HOOKE_CO_RETURN_IF_ERROR(CheckNothingLost());
    co_return session_->Store(Durability::kPowerLoss);
  }

 private:
  static Task<> StoreSoon(Routine& routine, Session& session) {
    constexpr std::chrono::seconds kDelay(1);
    (co_await routine.Park(Clock::now() + kDelay)).IgnoreError();
    WaitList::Member turn(session.turns_, routine);
    const absl::Status waited = co_await turn.WaitUntilFirst();
    // The session is gone, or the server is stopping and will store it last of all.
    if (!turn.first()) co_return waited;
    session.store_is_planned_ = false;
    const absl::Status stored = session.StoreWhatWasPlayed();
    if (!stored.ok() && !absl::IsNotFound(stored)) {
      LogError("the steps of a control loop were not stored", stored, {{"session", session.name_}});
    }
    co_return stored;
  }

  // The rest require the turn.

  absl::Status CheckNothingLost() const {
    if (losses_ == session_->losses_) return absl::OkStatus();
    const absl::Status& cause = session_->last_loss_;
    return {cause.code(),
            "the last steps were not stored, and are undone: " + std::string(cause.message())};
  }

  Task<> Prepare(Routine& routine) {
    HOOKE_CO_RETURN_IF_ERROR(CheckNothingLost());
    if (session_->state_.state() == v1::SESSION_STATE_PLAYING) {
      co_return absl::FailedPreconditionError(
          "the session is playing; pause it before controlling it");
    }
    co_return co_await session_->LoadIfNeeded(routine);
  }

  // INVALID_ARGUMENT only for the inputs.
  Task<> TakeStep(Routine& routine, const ChangeList& inputs, Interval& interval) {
    Session& session = *session_;
    if (!inputs.empty()) HOOKE_CO_RETURN_IF_ERROR(session.recorded_->Set(inputs));
    session.SetState(v1::SESSION_STATE_PAUSED);
    const Goal goal = interval.Next(session.recorded_->simulation());
    while (true) {
      const absl::StatusOr<bool> over = session.Advance(goal, NextSlice());
      if (!over.ok()) co_return absl::AbortedError(over.status().message());
      if (*over) co_return absl::OkStatus();
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
    }
  }

  // Undoes a step that was cut short, and keeps those before it.
  void StoreOnlyUpTo(size_t mark, const v1::Session& record) {
    Session& session = *session_;
    SessionUpdate earlier = session.recorded_->TakeUpdateUpTo(mark);
    session.Undo();
    session.state_ = record;
    session.Commit(Durability::kProcessDeath, [&] { return std::move(earlier); }).IgnoreError();
  }

  Reading Read() {
    Session& session = *session_;
    session.Publish();
    frame_ = session.frames_.newest();
    Reading reading =
        Reading::Of(session.recorded_->simulation(),
                    session.state_.state() == v1::SESSION_STATE_ENDED, session.state_.failure());
    reading.row = frame_->row;
    reading.warnings = std::exchange(session.warnings_, {});
    return reading;
  }

  const std::shared_ptr<Session> session_;
  std::shared_ptr<const Model> model_;  // Null until it is open.
  SharedFrame frame_;
  int64_t losses_ = 0;
};

std::unique_ptr<Plant> Session::AsPlant() {
  return std::make_unique<ControlledSession>(shared_from_this());
}

}  // namespace hooke::server
