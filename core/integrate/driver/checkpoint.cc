// Saves a run and restores it: bit for bit in the build that saved it, and by name in any other.
#include <algorithm>

#include "core/base/status_macros.h"
#include "core/integrate/driver/driver.h"
#include "core/integrate/run/checkpoint_format.h"

namespace hooke {

void Driver::Persist(Archive& archive) {
  // The parts of another scene's run have other sizes.
  const Definition& system = *run_.system;
  const std::array<int64_t, 7> sizes = {
      std::ssize(run_.state().z),
      std::ssize(system.parameters),
      system.switches,
      std::ssize(system.events),
      ResultSize(system.conditions),
      std::ssize(system.conserved_labels),
      (system.contact ? 2 * system.contact->pairs : 0) + (run_.settings.atol_given ? 1 : 0)};
  std::array<int64_t, 7> saved = sizes;
  archive(saved);
  if (saved != sizes) return;
  archive(started_, run_, tolerance_, modes_, watchdog_, chatter_, steps_, events_);
}

std::string Driver::Snapshot() {
  if (pending_ && !before_step_.empty()) return before_step_;
  Archive archive;
  Persist(archive);
  return std::move(archive).bytes();
}

absl::Status Driver::Resume(std::string_view snapshot) {
  Archive archive(snapshot);
  Persist(archive);
  if (!archive.complete()) return ForeignState();
  pending_ = false;
  before_step_.clear();
  if (started_) last_sampled_ = time();
  return started_ ? time_events_.Read() : absl::OkStatus();
}

absl::Status Driver::ReturnTo(Bookmark bookmark) {
  HOOKE_RETURN_IF_ERROR(Resume(bookmark.snapshot));
  shown_ = std::move(bookmark.shown);
  if (has_observers_) HOOKE_RETURN_IF_ERROR(CatchUp());
  if (started_) last_sampled_ = time();
  run_.warnings.clear();
  return absl::OkStatus();
}

std::string Driver::Save() {
  const RunState& here = run_.state();
  Checkpoint checkpoint{.method = run_.method.name,
                        .snapshot = Snapshot(),
                        .failure = std::string(failure_.message())};
  if (!started_) return Encode(checkpoint, run_);
  const bool known = shown_ && !shown_->outputs.empty();
  const std::span<const double> conditions = events_.conditions_held();
  checkpoint.portable = {
      .time = time(),
      .steps = here.steps,
      .stopped = here.stopped,
      .state = {state().begin(), state().end()},
      .parameters = here.parameters,
      .outputs = known ? shown_->outputs : sampler_.OutputsAt(time(), state().data()),
      .conditions = {conditions.begin(), conditions.end()},
      .slack = {modes_.ranges().slack.begin(), modes_.ranges().slack.end()}};
  if (!run_.method.adaptive) checkpoint.portable->grid = {here.h, here.anchor, here.grid};
  return Encode(checkpoint, run_);
}

absl::Status Driver::Restore(const std::string& saved) {
  HOOKE_ASSIGN_OR_RETURN(Checkpoint checkpoint, Decode(saved, run_));
  if (!checkpoint.portable) return absl::OkStatus();
  PortableState& portable = *checkpoint.portable;
  if (checkpoint.snapshot.empty()) {
    Restart(portable);
  } else {
    HOOKE_RETURN_IF_ERROR(Resume(checkpoint.snapshot));
  }
  if (!checkpoint.failure.empty()) failure_ = absl::AbortedError(checkpoint.failure);
  // What was shown stays so, whatever this build would round it to. Only an event may change it.
  if (run_.events == 0)
    shown_ = {portable.time, std::move(portable.state), std::move(portable.outputs)};
  // Events that only look may have fired inside the step that is shown.
  if (has_observers_ && failure_.ok()) HOOKE_RETURN_IF_ERROR(CatchUp());
  last_sampled_ = time();
  run_.warnings.clear();
  return absl::OkStatus();
}

void Driver::Restart(const PortableState& saved) {
  RunState& state = run_.Discontinuity();
  std::ranges::copy(saved.state, state.z.begin());
  state.parameters = saved.parameters;
  state.t = state.now = saved.time;
  state.accepted = state.steps = saved.steps;
  if (saved.grid && !run_.method.adaptive) {
    state.h = saved.grid->h;
    state.anchor = saved.grid->anchor;
    state.grid = saved.grid->index;
    const double on_grid = std::fma(state.grid, state.h, state.anchor);
    if (run_.settings.timeline.Same(on_grid, state.t)) state.t = on_grid;
  }
  state.stopped = saved.stopped;
  std::ranges::copy(saved.slack, modes_.ranges().slack.begin());
  started_ = true;
  failure_ = events_.Restart(saved.conditions);
  if (failure_.ok()) failure_ = tolerance_.Update();
  if (failure_.ok()) failure_ = ResolveImpacts(true);
  watchdog_.Reset();
}

}  // namespace hooke
