// The Strider's ways of taking many steps in a row while nothing else can happen.
#include <algorithm>
#include <cmath>

#include "core/integrate/driver/step_control.h"
#include "core/integrate/driver/step_loop.h"
#include "core/integrate/run/recorder.h"
#include "core/integrate/run/tolerance.h"

namespace hooke {
namespace {

// A sprint cannot be interrupted, so it is at most this many steps times states, or else this
// short.
constexpr int64_t kMostSprintWork = 100'000'000;
constexpr int64_t kLargeSystemSprint = 8;
constexpr int64_t kShortestSprint = 2;
// The steps of a larger system take far longer than the driver's work between them.
constexpr int64_t kMostAdaptiveStates = 256;
constexpr int64_t kLongestAdaptiveSprint = 64;
// Shorter steps may be collapsing, which the ordinary path looks out for.
constexpr double kFewestRoundings = 1000;
constexpr double kLeastShareOfSpan = 1e-100;

}  // namespace

bool Strider::SprintAdaptive(double limit, int64_t most) {
  RunState& state = run_.state;
  const RunSettings& settings = run_.settings;
  if (run_.system->switches > 0 || run_.system->states > kMostAdaptiveStates ||
      run_.recorder != nullptr || state.creeps > 0) {
    return false;
  }
  const Timeline& timeline = settings.timeline;
  const int64_t first = state.accepted;
  for (most = std::min(most, kLongestAdaptiveSprint); state.accepted - first < most;) {
    NotePeaks(run_);
    // The next step waits for this, and a branch is quicker than a minimum.
    double h = state.h;
    if (std::abs(h) > settings.max_dt) [[unlikely]]
      h = timeline.direction * settings.max_dt;
    const double size = std::abs(h);
    const double end = state.t + h;
    Step& step = stride_.step = StepOf(end - state.t, end);
    step.atol = AbsoluteTolerance(run_);
    if (step.atol == 0 || !timeline.Before(end, limit) ||
        size < kLeastShareOfSpan * settings.span ||
        size < kFewestRoundings * timeline.Rounding(state.t)) {
      break;
    }
    state.h = h;
    const Trial trial = Try();
    if (!(trial.converged && next_finite_ && trial.squared_error <= 1)) {
      Reject(trial);
      continue;
    }
    AfterAcceptance(run_, trial, step.h, false, std::exchange(rejected_, false));
    MoveOn(end, 1, 1);
  }
  return state.accepted > first;
}

bool Strider::Sprint(double stop, double next_event, int64_t most) {
  RunState& state = run_.state;
  if (most < kShortestSprint || !state.primed || !modes_.moving().empty() || support_) return false;
  const Timeline& timeline = run_.settings.timeline;
  double limit = WithinRun(timeline.Earlier(stop, next_event));
  if (run_.method.adaptive) return SprintAdaptive(limit, most);
  if (run_.method.implicit || state.accepted < walk_until_ || run_.system->step_size_reads_state ||
      state.t != GridTime(state.grid)) {
    return false;
  }
  if (!modes_.timed().empty()) limit = timeline.Earlier(limit, state.clear_until);
  most = std::min(most, std::max(kLargeSystemSprint, kMostSprintWork / (run_.system->states + 1)));
  double count = std::min(static_cast<double>(most), std::floor((limit - state.t) / state.h));
  while (count >= kShortestSprint && !timeline.Before(GridTime(state.grid + count), limit)) --count;
  if (count < kShortestSprint) return false;

  Stepper& stepper = *rig().stepper;
  if (!stepper.CanRepeat(state.h, state.z.data())) return false;
  next_ = state.z;
  const StepRange range{state.anchor, state.h, state.grid, state.grid + count - 1};
  const auto steps = static_cast<int64_t>(count);
  const Step first = StepOf(state.h, 0);
  if (run_.recorder == nullptr) {
    stepper.Repeat(range, first, next_.data());
  } else if (!run_.recorder->Sprint(stepper, range, first, next_.data())) {
    return false;
  }
  if (!AllFinite(next_) || audit_.DivisorChangesSign(GridTime(state.grid + count), next_.data())) {
    walk_until_ = state.accepted + steps;  // One by one, to find the step that fails.
    return false;
  }
  if (run_.recorder != nullptr) run_.recorder->Sprinted();
  MoveOn(GridTime(state.grid + count), steps, steps);
  return true;
}

}  // namespace hooke
