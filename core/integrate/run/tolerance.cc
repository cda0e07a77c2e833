#include "core/integrate/run/tolerance.h"

#include <algorithm>

#include "absl/strings/str_format.h"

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
constexpr int64_t kUnderflowsOnNoise = 20;

}  // namespace

Tolerance::Tolerance(Run& run)
    : run_(run), scales_(run.method.adaptive && !run.settings.atol_given) {
  if (scales_ && run.system->directions == 0 && run.system->states <= kMostStatesWatched)
    sizes_.resize(run.system->states);
}

void Tolerance::Update(int64_t underflows) {
  const RunState& state = run_.state();
  if (!scales_) return;
  for (size_t i = 0; i < sizes_.size(); ++i) sizes_[i] = std::max(sizes_[i], std::abs(state.z[i]));
  if (largest_ >= 1) return;
  for (int64_t i = 0; i < run_.system->states; i += run_.system->directions + 1)
    largest_ = std::max(largest_, std::abs(state.z[i]));
  const bool slow =
      state.accepted == kStepsOnNoise &&
      std::abs(state.t - run_.settings.timeline.start) < kSpanOnNoise * run_.settings.span;
  if (largest_ < kNoiseShare && (slow || underflows > kUnderflowsOnNoise)) largest_ = 1;
}

double Tolerance::Absolute(std::span<const double> first_try) const {
  if (!scales_) return run_.settings.atol;
  return run_.settings.atol * std::min(1.0, largest_ > 0 ? largest_ : LargestSize(first_try));
}

void Tolerance::WarnOfSmallStates() const {
  const double atol = Absolute();
  for (size_t i = 0; i < sizes_.size(); ++i) {
    if (sizes_[i] <= kNoiseShare * largest_ || sizes_[i] >= kFewestTolerances * atol) continue;
    run_.WarnOnce("small state",
                  absl::StrFormat("%s never passed %.2g, so the default atol of %.2g leaves it few "
                                  "digits; if it matters, give a smaller `atol`",
                                  run_.StateName(static_cast<int64_t>(i)), sizes_[i], atol));
  }
}

}  // namespace hooke
