// How the step loop ends a step at its first switch or impact.
#include <algorithm>
#include <cmath>

#include "core/integrate/driver/step_loop.h"

namespace hooke {
namespace {

// A fixed step is truncated at impacts until their number times that of the pairs is this. Later
// ones bounce at its end.
constexpr int64_t kMostImpactWork = 20'000;

}  // namespace

void StepLoop::TruncateAtEvent() {
  if (!contact_) return TruncateAtSwitchOr(std::nullopt);
  Interpolant& interpolant = pending_.interpolant();
  contact_->Amend(pending_.next.data(), interpolant);
  const bool locate = run_.method.adaptive ||
                      (!modes_.suspended() &&
                       chatter_.truncations() * run_.system->contact->pairs <= kMostImpactWork);
  TruncateAtSwitchOr(locate ? contact_->FirstImpact(InterpolatedPath(), 1) : std::nullopt);
}

void StepLoop::TruncateAtSwitchOr(std::optional<double> impact) {
  if (modes_.moving().empty() && !impact) return NoteBoundariesReached();
  PendingStep& s = pending_;
  const Path path = InterpolatedPath();
  // A crossing within rounding of the step's end, on either side, is at the end.
  const double rounding =
      std::min(run_.settings.timeline.Rounding(s.end) / std::abs(s.step.h), 0.01);
  Crossing crossing{.x = impact.value_or(1 + rounding)};
  if (!modes_.moving().empty())
    crossing = solver().locator->Find(path, 0, crossing.x, modes_.moving(), modes_.ranges());
  if (crossing.x < 1 - rounding) {
    s.crossed = std::move(crossing.switches);
    return s.Truncate(crossing.x);
  }
  s.crossed.insert(s.crossed.begin(), crossing.switches.begin(), crossing.switches.end());
  NoteBoundariesReached();
}

// A state that comes to rest on a surface meets a `<=` without ever passing it.
void StepLoop::NoteBoundariesReached() {
  if (run_.sliding) return;
  const RunState& state = run_.state();
  PendingStep& s = pending_;
  const double* values = nullptr;
  for (const int64_t k : inclusive_) {
    if (std::isnan(state.modes[k]) || std::ranges::count(s.crossed, k) > 0) continue;
    if (values == nullptr)
      values =
          surfaces_({s.end, s.next.data(), state.parameters.data(), state.modes.data()}).data();
    if (values[k] == 0) s.crossed.push_back(k);
  }
}

Crossing StepLoop::FindObserved(double from, double to) {
  const Step& step = pending_.step;
  // A crossing within rounding of `to`, on either side, is there.
  const double past = to + run_.settings.timeline.direction * run_.settings.timeline.Rounding(to);
  Crossing crossing =
      solver().locator->Find(InterpolatedPath(), (from - step.t) / step.h, (past - step.t) / step.h,
                             modes_.observed(), modes_.ranges());
  crossing.x = step.t + crossing.x * step.h;
  return crossing;
}

Path StepLoop::InterpolatedPath() {
  const Interpolant& polynomial = pending_.interpolant();
  return {pending_.step.t, pending_.step.h, polynomial.degree, polynomial.coefficients.data()};
}

}  // namespace hooke
