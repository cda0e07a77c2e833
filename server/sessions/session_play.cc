// A session that follows the clock.

#include <chrono>
#include <utility>

#include "server/base/errors.h"
#include "server/base/log.h"
#include "server/sessions/session.h"

namespace hooke::server {
namespace {

constexpr std::chrono::microseconds kTickInterval(16'667);

}  // namespace

Task<> Session::DoPlay(Routine& routine, double speed) {
  HOOKE_CO_RETURN_IF_ERROR(co_await LoadIfNeeded(routine));
  SetState(v1::SESSION_STATE_PLAYING);
  state_.set_speed(speed);
  StartFollowing(routine.owner());
  co_return absl::OkStatus();
}

Task<> Session::DoPause(Routine& routine) {
  if (state_.state() == v1::SESSION_STATE_PLAYING) SetState(v1::SESSION_STATE_PAUSED);
  return LoadIfNeeded(routine);
}

void Session::StartFollowing(const std::string& owner) {
  if (std::exchange(following_, true)) return;
  const auto follow = [self = shared_from_this()](Routine& routine) {
    return self->Follow(routine);
  };
  context_.scheduler.Spawn(Priority::kInteractive, follow, nullptr, owner);
}

Task<> Session::Follow(Routine& routine) {
  while (true) {
    const Clock::time_point next_tick = Clock::now() + kTickInterval;
    absl::StatusOr<bool> caught_up;
    {
      WaitList::Member turn(turns_, routine);
      const absl::Status waited = co_await turn.WaitUntilFirst();
      if (!waited.ok()) co_return turn.first() ? StoreWhatWasPlayed() : waited;
      following_ = state_.state() == v1::SESSION_STATE_PLAYING;
      if (!following_) co_return absl::OkStatus();
      caught_up = co_await Tick(routine);
      if (!caught_up.ok()) {
        Undo();
        if (routine.interruption().ok()) StopPlayingAfter(caught_up.status());
      }
    }
    // An interruption is noticed at the next turn, where there is a chance to store.
    Routine::Pause pause = caught_up.value_or(true) ? routine.Park(next_tick) : routine.Yield();
    const absl::Status resumed = co_await pause;
    resumed.IgnoreError();
  }
}

TaskOr<bool> Session::Tick(Routine& routine) {
  HOOKE_CO_RETURN_IF_ERROR(co_await LoadIfNeeded(routine));
  if (state_.state() != v1::SESSION_STATE_PLAYING) co_return true;  // Recomputing it has failed.
  const Simulation& simulation = recorded_->simulation();
  if (!clock_) clock_.emplace(simulation.time(), state_.speed() * simulation.direction());
  const Goal goal = Goal::Pace(clock_->Target(Clock::now()));
  HOOKE_CO_ASSIGN_OR_RETURN(const bool reached, PlayToward(routine, goal));
  warnings_.clear();  // They are for watchers alone.

  if (state_.state() != v1::SESSION_STATE_PLAYING) {
    HOOKE_CO_RETURN_IF_ERROR(Store(Durability::kPowerLoss));
    Publish();
    co_return true;
  }
  if (reached) clock_->MarkReached();
  if (Clock::now() >= next_store_ && recorded_->CheapToStore()) {
    HOOKE_CO_RETURN_IF_ERROR(Store(Durability::kProcessDeath));
  }
  co_return reached;
}

absl::StatusOr<bool> Session::PlayToward(Routine& routine, const Goal& goal) {
  const Routine::StopCondition when_stopping(routine, [this] {
    return stopping_commands_ > 0 ? absl::CancelledError() : absl::OkStatus();
  });
  try {
    return Advance(goal, NextSlice());
  } catch (const Interrupted& interruption) {
    if (absl::IsResourceExhausted(interruption.reason) || absl::IsNotFound(interruption.reason))
      return interruption.reason;
    return false;
  }
}

void Session::StopPlayingAfter(const absl::Status& error) {
  if (absl::IsNotFound(error)) return;  // It is being deleted.
  LogError("a session stopped playing", error, {{"session", name_}});
  SetState(v1::SESSION_STATE_FAILED, DescribeError(error).message());
  // If the store refuses this too, callers must still be told. A restart then plays on.
  MarkStored();
  Store(Durability::kPowerLoss).IgnoreError();
}

}  // namespace hooke::server
