// The step loop's ways of taking many steps in a row while nothing else can happen.
#include <algorithm>
#include <cmath>

#include "core/base/status_macros.h"
#include "core/integrate/driver/step_loop.h"
#include "core/integrate/run/recorder.h"

namespace hooke {
namespace {

// A batch is one call, so it is at most this many steps times states, or else this short.
constexpr int64_t kMostBatchWork = 100'000'000;
constexpr int64_t kLongestKeptPath = 1 << 18;
constexpr int64_t kLargeSystemBatch = 8;
constexpr int64_t kShortestBatch = 2;
// The steps of a larger system take far longer than the driver's work between them.
constexpr int64_t kMostAdaptiveStates = 256;
constexpr int64_t kLongestAdaptiveBatch = 64;
// Shorter steps may be underflowing, which the ordinary path looks out for.
constexpr double kFewestRoundings = 1000;
constexpr double kLeastShareOfSpan = 1e-100;

}  // namespace

absl::StatusOr<bool> StepLoop::TakeBatch(const StepLimits& limits, int64_t most) {
  if (most < kShortestBatch || !run_.memory_valid() || !modes_.moving().empty() ||
      !modes_.observed().empty() || contact_)
    return false;
  const double limit = WithinRun(run_.settings.timeline.Earlier(limits.stop, limits.next_event));
  if (run_.method.adaptive) return TakeAdaptiveBatch(limit, most);
  return TakeFixedBatch(limit, most);
}

absl::StatusOr<bool> StepLoop::TakeAdaptiveBatch(double limit, int64_t most) {
  const RunState& state = run_.state();
  const RunSettings& settings = run_.settings;
  if (!modes_.timed().empty() || run_.system->states > kMostAdaptiveStates ||
      run_.recorder != nullptr || smoothing_.active() || pulses_.active() ||
      controller_.underflows() > 0) {
    return false;
  }
  const Timeline& timeline = settings.timeline;
  const int64_t first = state.accepted;
  pending_.shortened = pending_.truncated = false;
  pending_.crossed.clear();
  for (most = std::min(most, kLongestAdaptiveBatch); state.accepted - first < most;) {
    HOOKE_RETURN_IF_ERROR(tolerance_.Update());
    const double h = controller_.Next();
    const double end = state.t + h;
    if (!timeline.Before(end, limit) || std::abs(h) < kLeastShareOfSpan * settings.span ||
        std::abs(h) < kFewestRoundings * timeline.Rounding(state.t)) {
      break;
    }
    pending_.step = StepOf(end - state.t, end);
    pending_.end = end;
    const Trial trial = RunMethod();
    StepLimits limits;
    if (!IsAccurate(trial)) {
      HOOKE_RETURN_IF_ERROR(RejectInaccurate(trial, limits));
    } else if ((pending_.step.atols == nullptr && !audit_.has_divisors()) ||
               !RejectUnsound(limits)) {
      HOOKE_RETURN_IF_ERROR(Accept(trial));
      MoveOn(end, 1, 1);
      continue;
    }
    ++rejections_;
  }
  return state.accepted > first;
}

bool StepLoop::TakeFixedBatch(double limit, int64_t most) {
  const RunState& state = run_.state();
  const Timeline& timeline = run_.settings.timeline;
  if (run_.method.implicit || state.accepted < unbatched_until_ ||
      run_.system->step_size_reads_state || state.t != GridTime(state.grid)) {
    return false;
  }
  if (!modes_.timed().empty()) limit = timeline.Earlier(limit, modes_.lookahead().clear_until);
  most = std::min(most, std::max(kLargeSystemBatch,
                                 (audit_.has_divisors() ? kLongestKeptPath : kMostBatchWork) /
                                     (run_.system->states + 1)));
  double count = std::min(static_cast<double>(most), std::floor((limit - state.t) / state.h));
  while (count >= kShortestBatch && !timeline.Before(GridTime(state.grid + count), limit)) --count;
  if (count < kShortestBatch) return false;

  Stepper& stepper = *solver().stepper;
  if (!stepper.CanRepeat(state.h, state.z.data())) return false;
  std::vector<double>& next = pending_.next = state.z;
  const StepRange range{state.anchor, state.h, state.grid, state.grid + count - 1};
  const auto steps = static_cast<int64_t>(count);
  const Step first = StepOf(state.h, 0);
  bool jumps_pole = false;
  if (run_.recorder == nullptr && audit_.DivisorsMayVanish()) {
    // A divisor may cross 0 and come back, so it is looked at after each step.
    path_.resize(steps * next.size());
    stepper.RepeatKeeping(range, first, next.data(), path_.data());
    jumps_pole = audit_.DivisorChangesSign(range, path_);
  } else if (run_.recorder == nullptr) {
    stepper.Repeat(range, first, next.data());
  } else if (!run_.recorder->TakeBatch(stepper, range, first, next.data())) {
    return false;
  }
  if (jumps_pole || !AllFinite(next) ||
      audit_.DivisorChangesSign(GridTime(state.grid + count), next.data())) {
    unbatched_until_ = state.accepted + steps;  // One by one, to find the step that fails.
    return false;
  }
  if (run_.recorder != nullptr) run_.recorder->CommitBatch();
  MoveOn(GridTime(state.grid + count), steps, steps);
  return true;
}

}  // namespace hooke
