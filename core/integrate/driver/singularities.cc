// How the step loop reaches the end of y' = -y^(1/3), and leaves a state at which a rate has no
// value, as y'' + 2y'/t has none at t = 0.
//
// A backward Euler step never evaluates the rates at its start. One of length ε moves a state by
// ε·f(t + ε), and if that tends to 0 with ε, the singularity is integrable and a short enough step
// is as accurate as any.
#include <algorithm>
#include <cmath>

#include "core/integrate/driver/step_loop.h"

namespace hooke {
namespace {

// Shares of the span. The first step is the one that the others are compared with.
constexpr std::array<double, 6> kLengths = {1e-4, 1e-10, 1e-16, 1e-30, 1e-60, 1e-120};
constexpr double kNegligibleMove = 1e-6;
constexpr int kIterations = 60;
// Keeps a state off the very value at which a rate is infinite.
constexpr double kLeastNudge = 1e-150;
constexpr double kRoundingsToExtinction = 1e4;

}  // namespace

bool StepLoop::ReachExtinction(const StepLimits& limits) {
  const RunState& state = run_.state();
  const Timeline& timeline = run_.settings.timeline;
  const double longest = kRoundingsToExtinction * timeline.Rounding(state.t);
  if (!run_.method.adaptive || run_.Differentiated() || std::abs(pending_.step.h) > longest)
    return false;
  const Point here{state.t, state.z.data(), state.parameters.data(), run_.literal_modes.data()};
  std::vector<double> rates = rates_(here);
  std::vector<double> after(here.state, here.state + rates.size());
  std::vector<size_t> ending;
  for (size_t i = 0; i < rates.size(); ++i) {
    const double time_left = -timeline.direction * after[i] / rates[i];
    if (!(time_left > 0 && time_left < longest) ||
        std::abs(after[i]) > run_.settings.rtol * tolerance_.ScaleOf(static_cast<int64_t>(i)))
      continue;
    ending.push_back(i);
    after[i] = 0;
  }
  const std::vector<double>& there = rates_({here.t, after.data(), here.parameters, here.modes});
  if (ending.empty() || !AllFinite(there) ||
      std::ranges::any_of(ending, [&](size_t i) { return there[i] != 0; }))
    return false;
  PlanToward(state.t + 2 * timeline.direction * timeline.Rounding(state.t), limits);
  for (const size_t i : ending) rates[i] = -state.z[i] / pending_.step.h;
  if (!pending_.TakeStraightLine(rates)) return false;
  pending_.Truncate(1);
  for (const size_t i : ending) pending_.next[i] = 0;
  NoteBoundariesReached();
  controller_.Restart();
  return true;
}

bool StepLoop::LeaveSingularity(const StepLimits& limits) {
  const RunState& state = run_.state();
  const Timeline& timeline = run_.settings.timeline;
  const auto rates_at = [&](double t, const double* y) -> const std::vector<double>& {
    return rates_({t, y, state.parameters.data(), run_.literal_modes.data()});
  };
  // Only where the user has put the state: one that a step has brought there has left its domain.
  if (!run_.method.adaptive || state.accepted > 0 || AllFinite(rates_at(state.t, state.z.data())))
    return false;
  const size_t n = run_.system->states;
  // Solves move = h·f(t + h, y + move). Where a rate is infinite at y itself, as 1/sqrt(y) is, the
  // geometric mean of two iterates makes the iteration converge for any power.
  const auto move_over = [&](double h) {
    std::vector<double> y(state.z.begin(), state.z.begin() + run_.system->states);
    std::vector<double> move = rates_at(state.t + h, y.data());
    const bool iterates = !AllFinite(move);
    for (size_t i = 0; i < n; ++i)
      move[i] = std::isinf(move[i])
                    ? std::copysign(std::max(kLeastNudge, kEpsilon * std::abs(y[i])), h * move[i])
                    : h * move[i];
    for (int iteration = 0; iterates && iteration < kIterations; ++iteration) {
      for (size_t i = 0; i < n; ++i) y[i] = state.z[i] + (std::isnan(move[i]) ? 0 : move[i]);
      const std::vector<double>& rates = rates_at(state.t + h, y.data());
      for (size_t i = 0; i < n; ++i) {
        const double next = h * rates[i];
        const bool alike = (next > 0 && move[i] > 0) || (next < 0 && move[i] < 0);
        const bool opposed = (next > 0 && move[i] < 0) || (next < 0 && move[i] > 0);
        if (opposed) return std::vector<double>(n, kNan);  // It is drawn into the singularity.
        move[i] =
            alike ? std::copysign(std::sqrt(std::abs(next)) * std::sqrt(std::abs(move[i])), next)
                  : next;
      }
    }
    return move;
  };
  // Where nearby solutions part as a power of the time, as under y' = 2y/t, many leave this start.
  const auto repels = [&](double h, const std::vector<double>& slopes) {
    std::vector<double> at_start;
    at_start = rates_at(state.t, state.z.data());
    std::vector<double> y(n);
    for (size_t i = 0; i < n; ++i) y[i] = state.z[i] + h * slopes[i];
    std::vector<double> before;
    before = rates_at(state.t + h, y.data());
    std::vector<double> nudge(n);
    for (size_t i = 0; i < n; ++i) {
      if (!std::isfinite(at_start[i])) nudge[i] = 1e-6 * std::max(std::abs(y[i]), kLeastNudge);
      y[i] += nudge[i];
    }
    const std::vector<double>& after = rates_at(state.t + h, y.data());
    for (size_t i = 0; i < n; ++i) {
      if (nudge[i] != 0 && h * (after[i] - before[i]) > 1e-2 * nudge[i]) return true;
    }
    return false;
  };
  const std::vector<double> usual =
      move_over(timeline.direction * kLengths[0] * run_.settings.span);
  for (const double share : std::span(kLengths).subspan(1)) {
    PlanToward(state.t + timeline.direction *
                             std::max(share * run_.settings.span, timeline.Rounding(state.t) * 2),
               limits);
    const double h = pending_.step.h;
    std::vector<double> move = move_over(h);
    bool negligible = true;
    for (size_t i = 0; i < n; ++i) {
      const double size = std::max(std::abs(usual[i]), std::abs(state.z[i]));
      negligible &= std::abs(move[i]) <= kNegligibleMove * size;
      move[i] /= h;
    }
    if (negligible && repels(h, move)) return false;
    if (!negligible || !pending_.TakeStraightLine(move)) continue;
    pending_.Truncate(1);
    controller_.Restart();
    return true;
  }
  return false;
}

}  // namespace hooke
