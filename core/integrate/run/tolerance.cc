#include "core/integrate/run/tolerance.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/integrate/checks/diagnosis.h"

namespace hooke {
namespace {

// In a larger system, the small states are mostly the tails of a field.
constexpr int64_t kMostStatesWatched = 64;
constexpr double kFewestTolerances = 1000;
// A state this far below the largest is taken for rounding errors around zero.
constexpr double kNoiseShare = 1e-13;
// So is a whole state this small, once following it has taken so many steps for so little time.
constexpr int64_t kStepsOnNoise = 20'000;
constexpr double kSpanOnNoise = 0.01;
constexpr int64_t kCreepsOnNoise = 20;

bool Scales(const Run& run) { return run.method.adaptive && !run.settings.atol_given; }

}  // namespace

void PrepareTolerance(Run& run) {
  const bool watched =
      Scales(run) && run.system->directions == 0 && run.system->states <= kMostStatesWatched;
  run.state.peaks.resize(watched ? run.system->states : 0);
}

void NotePeaks(Run& run) {
  RunState& state = run.state;
  if (!Scales(run)) return;
  for (size_t i = 0; i < state.peaks.size(); ++i)
    state.peaks[i] = std::max(state.peaks[i], std::abs(state.z[i]));
  if (state.peak >= 1) return;
  for (int64_t i = 0; i < run.system->states; i += run.system->directions + 1)
    state.peak = std::max(state.peak, std::abs(state.z[i]));
  const bool slow =
      state.accepted == kStepsOnNoise &&
      std::abs(state.t - run.settings.timeline.start) < kSpanOnNoise * run.settings.span;
  if (state.peak < kNoiseShare && (slow || state.creeps > kCreepsOnNoise)) state.peak = 1;
}

double AbsoluteTolerance(const Run& run, std::span<const double> first_try) {
  if (!Scales(run)) return run.settings.atol;
  return run.settings.atol *
         std::min(1.0, run.state.peak > 0 ? run.state.peak : LargestSize(first_try));
}

void WarnOfSmallStates(Run& run) {
  const std::vector<double>& peaks = run.state.peaks;
  const double atol = AbsoluteTolerance(run);
  for (size_t i = 0; i < peaks.size(); ++i) {
    if (peaks[i] <= kNoiseShare * run.state.peak || peaks[i] >= kFewestTolerances * atol) continue;
    run.WarnOnce("small state",
                 absl::StrFormat("%s never passed %.2g, so the default atol of %.2g leaves it few "
                                 "digits; if it matters, give a smaller `atol`",
                                 run.StateName(static_cast<int64_t>(i)), peaks[i], atol));
  }
}

}  // namespace hooke
