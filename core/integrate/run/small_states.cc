// What the tolerance does about a state that has fallen far below its scale.
//
// An error of 1e-9 of the scale is harmless while the state stays small, but grows with it if it
// grows back, as a virus does after a treatment. Following every state down would be safe, but an
// oscillation that only dies away would then take steps until it underflows. So it depends on how
// the state's rate responds to the small states:
//
// - If that may change with the time, an event or the larger states, the state is followed at full
//   accuracy, unless its rate is g·y with g <= 0 whatever they are.
// - A state that falls as a power of the time is followed, which costs few steps.
// - A rate g·y that cannot grow is followed to fewer digits, and to a limited depth.
// - Any other is left to the tolerance of its scale.
//
// Where a state is below what is followed, or has settled on another value to the last bit, the
// integral of its growth rate is still kept. If that would bring it back, the run fails.
#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/integrate/run/tolerance.h"

namespace hooke {
namespace {

// The error in each step of a state that is followed to fewer digits, in units of `rtol`.
constexpr double kLooserTolerance = 10;
// How far below its scale that goes: in general, and in a small model with no events.
constexpr double kDeepestDecay = 1e-20;
constexpr double kDeepestLoneDecay = 1e-100;
constexpr int64_t kMostStatesOfLoneDecay = 8;
constexpr double kUnderflow = 1e-295;
// A state falls as a power of the time if |y'/y| times the time so far is below this.
constexpr double kHighestPowerOfDecay = 5;
// A small state is known no better than this many times the noise in its rate allows.
constexpr double kNoisesOfSmallState = 1e3;
// A lost state matters again at this share of its scale.
constexpr double kVisibleShare = 1e-6;

}  // namespace

// Tries the other states at sizes from a millionth to a million times their scale, with the signs
// that they have had.
std::vector<bool> Tolerance::MayGrowBack(std::span<const int64_t> small,
                                         std::span<const double> sizes,
                                         std::span<const double> growth) {
  std::vector<bool> may(small.size());
  std::vector<double> state = probes_.State();
  const std::vector<RateProbes::Response> present = probes_.ResponsesOf(state, small, sizes, 0);
  for (int trial = 1; trial <= RateProbes::kTrials; ++trial) {
    for (int64_t i = 0; i < std::ssize(state); ++i) {
      const bool flips =
          (HasCrossedZero(i) || entries_[i].scale == 0) && Scatter(i, 2 * trial) < 0.5;
      const double factor =
          trial <= 2 ? (trial == 1 ? 1e6 : 1e-6) : std::pow(1e12, Scatter(i, 2 * trial + 1) - 0.5);
      state[i] = (flips ? -factor : factor) * (entries_[i].scale == 0 ? 1 : SignedScale(i));
    }
    const std::vector<RateProbes::Response> other = probes_.ResponsesOf(state, small, sizes, trial);
    for (size_t k = 0; k < small.size(); ++k) {
      const bool same = std::abs(other[k].value - present[k].value) <=
                        1e-6 * std::abs(present[k].value) + other[k].rounding + present[k].rounding;
      const bool decays =
          growth[k] <= 0 && other[k].value * sizes[k] * run_.settings.timeline.direction <= 0;
      may[k] = may[k] || !(same || decays);
    }
  }
  return may;
}

void Tolerance::ReviewSmallStates(double h) {
  const RunState& state = run_.state();
  const int64_t width = run_.system->directions + 1;
  std::vector<int64_t> small;
  std::vector<double> sizes;
  for (int64_t i = 0; i < std::ssize(entries_); i += width) {
    if (entries_[i].small_steps == 0) continue;
    small.push_back(i);
    sizes.push_back(SignedScale(i));
  }
  if (small.empty()) return;
  const std::vector<double> growth = probes_.GrowthRates(probes_.State(), small, sizes);
  const std::vector<bool> may_grow = MayGrowBack(small, sizes, growth);
  const bool lone =
      run_.system->events.empty() && run_.system.Plain()->states <= kMostStatesOfLoneDecay;
  const std::vector<double>& rates = probes_.At(state.t, state.z.data());
  const double looser = kLooserTolerance * run_.settings.rtol;
  const double elapsed = std::abs(state.t - run_.settings.timeline.start);

  for (size_t k = 0; k < small.size(); ++k) {
    const int64_t i = small[k];
    Entry& entry = entries_[i];
    const bool proportional = !std::isnan(growth[k]);
    // One that was left to the tolerance of its scale may be mere error by now.
    const bool known = entry.share < kInfinity || entry.size > kVisibleShare * entry.scale;
    const bool slow = known && std::abs(rates[i]) * elapsed < kHighestPowerOfDecay * entry.size;
    double share = kInfinity;
    double lost_below = kUnderflow;
    entry.may_grow |= may_grow[k];
    if (entry.may_grow || growth[k] > 0 || slow) {
      // One that others feed seldom falls far, and until it has, it has little to grow back from.
      const bool shallow = !proportional && entry.size > kVisibleShare * entry.scale;
      share = shallow ? looser : OfScale();
    } else if (proportional) {
      share = looser;
      lost_below = std::max(
          kUnderflow,
          (lone && small.size() == entries_.size() / width ? kDeepestLoneDecay : kDeepestDecay) *
              entry.scale);
    }
    if (!entry.lost) entry.lost_below = proportional ? lost_below : 0;
    for (Entry* each = &entry; each < &entry + width; ++each) {
      const double rounding =
          each->noise * (kNoisesOfSmallState * std::min(h, each->memory) + kNoiseAllowance * h);
      const double least = std::max(share, rounding / each->size);
      const bool bounds = each->small_steps > 0 && rounding < OfScale() * each->scale;
      each->share = bounds ? least : kInfinity;
    }
  }
}

absl::Status Tolerance::WatchSettledStates() {
  std::vector<int64_t> settled;
  for (int64_t i = 0; i < std::ssize(entries_); i += run_.system->directions + 1) {
    if (entries_[i].settled) settled.push_back(i);
  }
  any_settled_ = !settled.empty();
  const std::vector<double> slopes = probes_.OwnSlopes(settled);
  for (size_t k = 0; k < settled.size(); ++k) {
    Entry& entry = entries_[settled[k]];
    entry.regrowth =
        std::isnan(slopes[k])
            ? 0
            : std::max(0.0, entry.regrowth + slopes[k] * std::abs(run_.state().t - last_time_));
    if (entry.regrowth < std::log(kVisibleShare / kEpsilon)) continue;
    return run_.Failure(absl::StrFormat(
        "%s settled on %.6g so closely that its distance from there was lost in rounding, and that "
        "distance is now growing back; make it the state",
        run_.StateName(settled[k]), entry.last));
  }
  return absl::OkStatus();
}

absl::Status Tolerance::WatchLostStates() {
  std::vector<int64_t> lost;
  std::vector<double> sizes;
  for (int64_t i = 0; i < std::ssize(entries_); ++i) {
    if (!entries_[i].lost) continue;
    lost.push_back(i);
    sizes.push_back(SignedScale(i));
  }
  any_lost_ = !lost.empty();
  const std::vector<double> growth = probes_.GrowthRates(probes_.State(), lost, sizes);
  const double h = std::abs(run_.state().t - last_time_);
  for (size_t k = 0; k < lost.size(); ++k) {
    Entry& entry = entries_[lost[k]];
    // Something else has fed it, and what it was no longer matters.
    const bool fed =
        std::isnan(growth[k]) || (entry.regrowth == 0 && entry.size > 1e3 * entry.lost_below);
    if (fed) {
      entry.lost = false;
      entry.lost_below = entry.regrowth = 0;
      continue;
    }
    entry.regrowth = std::max(0.0, entry.regrowth + growth[k] * h);
    if (entry.regrowth < std::log(kVisibleShare * entry.scale) - std::log(entry.lost_below))
      continue;
    return run_.Failure(
        absl::StrFormat("%s fell below %.3g, where its digits were lost, and is now growing back; "
                        "make its logarithm the state",
                        run_.StateName(lost[k]), entry.lost_below));
  }
  return absl::OkStatus();
}

}  // namespace hooke
