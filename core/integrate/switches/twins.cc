#include "core/integrate/switches/twins.h"

#include <algorithm>
#include <cmath>

#include "core/integrate/run/rate_probes.h"

namespace hooke {
namespace {

constexpr double kParallel = 1e-9;
constexpr double kBeside = 1e-3;

// The derivative of the surfaces along a direction of the time and the state, one more argument.
Function SurfaceSlopes(const System& system) {
  Builder out(*system->graph);
  std::vector<View> arguments = out.Arguments(system->surfaces.arguments);
  const View direction = out.Argument(system->states);
  TraceRateOf(out, system->surfaces, arguments, direction);
  return out.Finish();
}

}  // namespace

std::vector<std::vector<Twin>> TwinsAmong(const Run& run, std::span<const int64_t> switches) {
  if (switches.size() < 2) return {};
  const System& system = run.system;
  LazyMachine machine(system, "slopes of surfaces", [&system] { return SurfaceSlopes(system); });
  const Point here = run.Here();
  std::vector<double> state(here.state, here.state + system->states);
  std::vector<double> direction(state.size());
  std::array<std::vector<double>, 4> slopes;
  for (int probe = 0; probe < 4; ++probe) {
    for (size_t i = 0; i < state.size(); ++i) {
      const double size = here.state[i] == 0 ? 1 : std::abs(here.state[i]);
      direction[i] = size * (1 + Scatter(i, probe)) / run.settings.span;
      if (probe == 2) state[i] += kBeside * size * Scatter(i, 4);
    }
    slopes[probe].resize(system->switches);
    const std::array<double, 2> clock = {here.t, 0};
    machine->Run({clock.data(), state.data(), here.parameters, here.modes, slopes[probe].data(),
                  direction.data()});
  }
  // Parallel gradients have the same ratio of slopes at each point.
  const auto ratio = [&](int64_t k, int point) {
    return slopes[2 * point][k] / slopes[2 * point + 1][k];
  };
  const auto alike = [&](int64_t a, int64_t b, int point) {
    return std::abs(ratio(a, point) - ratio(b, point)) <= kParallel * std::abs(ratio(a, point));
  };
  std::vector<int64_t> sorted;
  std::ranges::copy_if(switches, std::back_inserter(sorted),
                       [&](int64_t k) { return std::isfinite(ratio(k, 0)); });
  std::ranges::stable_sort(sorted, {}, [&](int64_t k) { return ratio(k, 0); });
  std::vector<std::vector<Twin>> groups;
  for (const int64_t k : sorted) {
    auto group = groups.rbegin();
    while (group != groups.rend() && alike(group->front().index, k, 0) &&
           !alike(group->front().index, k, 1))
      ++group;
    if (group != groups.rend() && alike(group->front().index, k, 0)) {
      group->push_back({k, std::copysign(1.0, slopes[0][k] * slopes[0][group->front().index])});
    } else {
      groups.push_back({{k}});
    }
  }
  std::erase_if(groups, [](const std::vector<Twin>& group) { return group.size() < 2; });
  return groups;
}

}  // namespace hooke
