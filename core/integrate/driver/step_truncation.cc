// How the Strider ends a step at its first switch or impact.
#include <algorithm>
#include <cmath>

#include "core/integrate/driver/step_loop.h"

namespace hooke {
namespace {

// A fixed step is cut at impacts until their number times that of the pairs is this. Later ones
// bounce at its end.
constexpr int64_t kMostImpactWork = 20'000;

}  // namespace

// A surface may lie on the edge of the model's domain, as the bottom of a draining tank does, so
// that no step can cross it. This goes the last of the way in a straight line.
bool Strider::CoastToSwitch(double longest, double stop, double next_event) {
  const RunState& state = run_.state;
  if (modes_.moving().empty()) return false;
  const Timeline& timeline = run_.settings.timeline;
  Plan(state.t + timeline.direction * std::max(longest, 100 * timeline.Rounding(state.t)), stop,
       next_event);
  stride_.step.h = stride_.end - state.t;
  interpolant_ = {.degree = 1,
                  .coefficients = {state.z.begin(), state.z.begin() + run_.system->states}};
  for (const double rate :
       rates_({state.t, state.z.data(), state.parameters.data(), run_.literal_modes.data()})) {
    interpolant_.coefficients.push_back(stride_.step.h * rate);
  }
  if (!AllFinite(interpolant_.coefficients)) return false;
  interpolated_ = true;
  next_ = state.z;
  CutAtFirst();
  return stride_.cut && !stride_.crossed.empty();
}

void Strider::Cut() {
  if (!support_) return CutAtFirst();
  interpolant();
  support_->Amend(next_.data(), interpolant_);
  const bool locate =
      run_.method.adaptive ||
      (!modes_.suspended() && run_.state.cuts * run_.system->contact->pairs <= kMostImpactWork);
  CutAtFirst(locate ? support_->FirstImpact(InterpolatedPath(), 1) : std::nullopt);
}

void Strider::CutAtFirst(std::optional<double> impact) {
  if (modes_.moving().empty() && !impact) return;
  Stride& s = stride_;
  const Path path = InterpolatedPath();
  // A crossing within rounding of the step's end, on either side, is at the end.
  const double blur = std::min(run_.settings.timeline.Rounding(s.end) / std::abs(s.step.h), 0.01);
  Crossing crossing{.x = impact.value_or(1 + blur)};
  if (!modes_.moving().empty())
    crossing = rig().locator->Find(path, 0, crossing.x, modes_.moving(), SwitchRanges());
  s.cut = crossing.x < 1 - blur;
  if (s.cut) s.crossed.clear();
  s.crossed.insert(s.crossed.begin(), crossing.switches.begin(), crossing.switches.end());
  if (!s.cut) return NoteBoundariesReached();
  s.completes_step = run_.method.adaptive;
  s.end = s.shown = s.step.t + crossing.x * s.step.h;
  interpolant_.Evaluate(crossing.x, {next_.data(), static_cast<size_t>(run_.system->states)});
  normalize_(next_.data());
}

// A state that comes to rest on a surface meets a `<=` without ever passing it.
void Strider::NoteBoundariesReached() {
  if (run_.sliding) return;
  const RunState& state = run_.state;
  const double* values = nullptr;
  for (const int64_t k : inclusive_) {
    if (std::isnan(state.modes[k]) || std::ranges::count(stride_.crossed, k) > 0) continue;
    if (values == nullptr)
      values = surfaces_({stride_.end, next_.data(), state.parameters.data(), state.modes.data()})
                   .data();
    if (values[k] == 0) stride_.crossed.push_back(k);
  }
}

// A hop that is much shorter than the step can come down on the interpolant while its velocity
// there still points up. An event that then turns the velocity round would send it through the
// floor.
bool Strider::CrossesAgainstMotion() {
  const Stride& s = stride_;
  const Timeline& timeline = run_.settings.timeline;
  if (s.crossed.empty() || !interpolated_ || run_.sliding ||
      timeline.Same(s.step.t, s.step.t + s.step.h / 2)) {
    return false;
  }
  return std::ranges::any_of(s.crossed, [&](int64_t k) {
    const SwitchBlock& block = modes_.BlockOf(k);
    if (!block.in_condition || !block.reads_state) return false;
    const double fraction = (s.end - s.step.t) / s.step.h;
    const double along = rig().locator->SlopeAt(InterpolatedPath(), fraction, k, run_.Here());
    const Point end{s.end, next_.data(), run_.state.parameters.data(), run_.state.modes.data()};
    return along * s.step.h * surface_rates_(end)[k] < 0;
  });
}

Path Strider::InterpolatedPath() {
  const Interpolant& polynomial = interpolant();
  return {stride_.step.t, stride_.step.h, polynomial.degree, polynomial.coefficients.data()};
}

}  // namespace hooke
