#include "core/integrate/checks/chattering.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/base/text.h"

namespace hooke {
namespace {

constexpr int64_t kMostTruncationsOfAStep = 50;
// An adaptive run has stalled when this many truncations in a row cover less than this share of its
// span, and come this much faster than they did.
constexpr int64_t kTruncationsInAStall = 2000;
constexpr double kStalledShare = 1e-3;
constexpr double kStalledSpeedUp = 300;
// A truncation outweighs this many whole steps, so that a few of those do not end a stall.
constexpr int64_t kTruncationWeight = 4;

}  // namespace

absl::Status ChatterGuard::Count(const PendingStep& step) {
  if (run_.method.adaptive) return CountAdaptive(step);
  count_ = step.completes_step ? 0 : count_ + (step.truncated ? 1 : 0);
  modes_.Suspend(count_ >= kMostTruncationsOfAStep);
  return absl::OkStatus();
}

absl::Status ChatterGuard::CountAdaptive(const PendingStep& step) {
  const double now = run_.state().now;
  const RunSettings& settings = run_.settings;
  if (count_ == 0) since_ = now;
  count_ = step.truncated && !step.crossed.empty() ? count_ + kTruncationWeight
                                                   : std::max<int64_t>(count_ - 1, 0);
  if (count_ < kTruncationWeight * kTruncationsInAStall) return absl::OkStatus();
  count_ = 0;
  const double taken = std::abs(now - since_);
  slowest_ = std::max(slowest_, taken);
  const bool still = taken <= kTruncationsInAStall * kStalledSpeedUp *
                                  settings.timeline.Rounding(std::abs(now) + settings.span);
  if (!still && taken > std::min(kStalledShare * settings.span, slowest_ / kStalledSpeedUp))
    return absl::OkStatus();
  const std::string& label = run_.system->switch_labels[modes_.BlockOf(step.crossed[0]).label];
  return run_.Failure(
      absl::StrFormat("%s switches back and forth ever faster, so the run cannot get on; smooth "
                      "it, as with tanh, or give a dt",
                      Quoted(label)));
}

}  // namespace hooke
