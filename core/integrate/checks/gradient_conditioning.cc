#include "core/integrate/checks/gradient_conditioning.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/base/text.h"

namespace hooke {
namespace {

// Growth is chaotic once it has passed this gain, and outruns this power of the time.
constexpr double kChaoticGain = 1e5;
constexpr double kHighestPower = 6;
constexpr double kHistorySpacing = 1.2;
// A surface is grazed if the state would turn back within this share of the time that it has been
// on its way. For a throw, that is a height within 0.04% of the top.
constexpr double kGrazingShare = 0.02;
constexpr double kGlanceAhead = 1e-7;

}  // namespace

void ChaosWatch::Note(double elapsed, double gain) {
  highest_ = std::fmax(highest_, gain);
  if (!(elapsed > 0 && highest_ > 0)) return;
  if (history_.empty() || elapsed >= kHistorySpacing * history_.back().elapsed)
    history_.push_back({elapsed, highest_});
  if (exponential_ || highest_ < kChaoticGain) return;
  const auto before = std::find_if(history_.rbegin(), history_.rend(),
                                   [&](const Point& p) { return p.elapsed <= elapsed / 2; });
  exponential_ = before != history_.rend() &&
                 highest_ / before->gain > std::pow(elapsed / before->elapsed, kHighestPower);
}

void ChaosWatch::Inspect(Run& run) {
  const int64_t width = run.system->directions + 1;
  double change = 0;
  for (int64_t i = 0; i < run.system->states - run.system->integrals; ++i) {
    double& largest = i % width == 0 ? size_ : change;
    largest = std::max(largest, std::abs(run.state().z[i]));
  }
  Note(std::abs(run.state().now - run.settings.timeline.start), change / size_);
  if (exponential_) run.WarnOnce("chaos", std::string(kChaosWarning));
}

GrazeWatch::GrazeWatch(Run& run, const ModeKeeper& modes)
    : run_(run),
      modes_(modes),
      rates_(RatesEvaluator(run)),
      surface_rates_(SurfaceRatesEvaluator(run)) {}

void GrazeWatch::Check(int64_t k, std::span<const double> last_fired) {
  const SwitchBlock& block = modes_.BlockOf(k);
  if (!block.reads_state || !Jumps(block.kind) || block.kind == SwitchKind::kSegment ||
      block.kind == SwitchKind::kWrap)
    return;
  const RunState& state = run_.state();
  last_crossed_.resize(run_.system->switches, run_.settings.timeline.start);
  double way = std::abs(state.now - std::exchange(last_crossed_[k], state.now));
  for (const double fired : last_fired) way = std::min(way, std::abs(state.now - fired));
  if (way == 0) return;

  Point ahead = run_.Here();
  const double rate = surface_rates_(ahead)[k];
  const double glance = run_.settings.timeline.direction * kGlanceAhead * way;
  std::vector<double> moved = rates_(ahead);
  for (size_t i = 0; i < moved.size(); ++i) moved[i] = state.z[i] + glance * moved[i];
  ahead.t += glance;
  ahead.state = moved.data();
  const double lost = 1 - surface_rates_(ahead)[k] / rate;
  if (lost > kGlanceAhead / kGrazingShare) {
    run_.WarnOnce(
        "grazing",
        absl::StrFormat("the gradient cannot be trusted: at t = %.9g the motion is only grazing "
                        "%s, so a tiny change "
                        "may miss it altogether, and the cost jumps or bends sharply there",
                        state.now, Quoted(run_.system->switch_labels[block.label])));
  }
}

}  // namespace hooke
