// The step loop's ways of taking many steps in a row while nothing else can happen.
#include <algorithm>
#include <cmath>

#include "core/integrate/driver/step_loop.h"
#include "core/integrate/run/recorder.h"

namespace hooke {
namespace {

// A batch is one call, so it is at most this many steps times states, or else this short.
constexpr int64_t kMostBatchWork = 100'000'000;
constexpr int64_t kLargeSystemBatch = 8;
constexpr int64_t kShortestBatch = 2;
// The steps of a larger system take far longer than the driver's work between them.
constexpr int64_t kMostAdaptiveStates = 256;
constexpr int64_t kLongestAdaptiveBatch = 64;
// Shorter steps may be underflowing, which the ordinary path looks out for.
constexpr double kFewestRoundings = 1000;
constexpr double kLeastShareOfSpan = 1e-100;

}  // namespace

bool StepLoop::TakeBatch(const StepLimits& limits, int64_t most) {
  if (most < kShortestBatch || !run_.memory_valid() || !modes_.moving().empty() || contact_)
    return false;
  const double limit = WithinRun(run_.settings.timeline.Earlier(limits.stop, limits.next_event));
  return run_.method.adaptive ? TakeAdaptiveBatch(limit, most) : TakeFixedBatch(limit, most);
}

bool StepLoop::TakeAdaptiveBatch(double limit, int64_t most) {
  const RunState& state = run_.state();
  const RunSettings& settings = run_.settings;
  if (run_.system->switches > 0 || run_.system->states > kMostAdaptiveStates ||
      run_.recorder != nullptr || controller_.underflows() > 0) {
    return false;
  }
  const Timeline& timeline = settings.timeline;
  const int64_t first = state.accepted;
  pending_.shortened = false;
  for (most = std::min(most, kLongestAdaptiveBatch); state.accepted - first < most;) {
    tolerance_.Update(0);
    atol_ = tolerance_.Absolute();
    const double h = controller_.Next();
    const double end = state.t + h;
    if (atol_ == 0 || !timeline.Before(end, limit) ||
        std::abs(h) < kLeastShareOfSpan * settings.span ||
        std::abs(h) < kFewestRoundings * timeline.Rounding(state.t)) {
      break;
    }
    pending_.step = StepOf(end - state.t, end);
    if (const Trial trial = RunMethod(); IsAccurate(trial)) {
      controller_.Accept(trial, pending_);
      MoveOn(end, 1, 1);
    } else {
      controller_.Reject(trial, pending_.step.h);
      ++rejections_;
    }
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
  most = std::min(most, std::max(kLargeSystemBatch, kMostBatchWork / (run_.system->states + 1)));
  double count = std::min(static_cast<double>(most), std::floor((limit - state.t) / state.h));
  while (count >= kShortestBatch && !timeline.Before(GridTime(state.grid + count), limit)) --count;
  if (count < kShortestBatch) return false;

  Stepper& stepper = *solver().stepper;
  if (!stepper.CanRepeat(state.h, state.z.data())) return false;
  std::vector<double>& next = pending_.next = state.z;
  const StepRange range{state.anchor, state.h, state.grid, state.grid + count - 1};
  const auto steps = static_cast<int64_t>(count);
  const Step first = StepOf(state.h, 0);
  if (run_.recorder == nullptr) {
    stepper.Repeat(range, first, next.data());
  } else if (!run_.recorder->TakeBatch(stepper, range, first, next.data())) {
    return false;
  }
  if (!AllFinite(next) || audit_.DivisorChangesSign(GridTime(state.grid + count), next.data())) {
    unbatched_until_ = state.accepted + steps;  // One by one, to find the step that fails.
    return false;
  }
  if (run_.recorder != nullptr) run_.recorder->CommitBatch();
  MoveOn(GridTime(state.grid + count), steps, steps);
  return true;
}

}  // namespace hooke
