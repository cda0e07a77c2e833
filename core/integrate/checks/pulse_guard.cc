#include "core/integrate/checks/pulse_guard.h"

#include <algorithm>
#include <numeric>

#include "core/system/pulse_features.h"

namespace hooke {
namespace {

// A function then changes by a factor of 400 at most, which a method's stages can see.
constexpr double kLongestMove = 6;

bool ReadsState(const Function& function) {
  return AnyNodeIn(function,
                   [&](const Node* node) { return node->array == function.arguments[kState]; });
}

}  // namespace

PulseGuard::Watch::Watch(const System& system, const Function& features)
    : reads_state(ReadsState(features)),
      values(system, "pulse features", features),
      locator(system, features, "pulse features"),
      all(ResultSize(features)),
      bounds(2 * all.size()),
      slack(bounds.size()) {
  std::iota(all.begin(), all.end(), 0);
}

PulseGuard::Watch* PulseGuard::watch() {
  std::optional<std::unique_ptr<Watch>>& known = watches_[run_.sliding ? 1 : 0];
  if (!known) {
    const System& system = run_.Moving();
    const auto& features = system.Cached<Function>(
        "pulse features", [&] { return PulseFeatures(system->rates, system->states); });
    known = ResultSize(features) == 0 ? nullptr : std::make_unique<Watch>(system, features);
  }
  return known->get();
}

std::optional<double> PulseGuard::FirstExcess(PendingStep& pending) {
  if (!active()) return std::nullopt;
  Watch& watch = *this->watch();
  const Step& step = pending.step;
  const Point start{step.t, run_.state().z.data(), step.parameters, step.modes};
  const std::vector<double>& values = watch.values(start);
  for (size_t k = 0; k < values.size(); ++k) {
    watch.bounds[2 * k] = values[k] - kLongestMove;
    watch.bounds[2 * k + 1] = values[k] + kLongestMove;
  }
  Path path{.origin = step.t, .scale = step.h, .coefficients = start.state};
  if (watch.reads_state) {
    path.degree = pending.interpolant().degree;
    path.coefficients = pending.interpolant().coefficients.data();
  }
  const double end = pending.truncated ? (pending.end - step.t) / step.h : 1;
  const double x =
      watch.locator.Find(path, 0, end, watch.all, {start, watch.bounds, watch.slack}).x;
  return x < end ? std::optional(x) : std::nullopt;
}

}  // namespace hooke
