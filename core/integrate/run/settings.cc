#include "core/integrate/run/settings.h"

#include <algorithm>
#include <cmath>

namespace hooke {
namespace {

constexpr double kSamplesPerSpan = 100;
// Of a session that has no end.
constexpr double kOpenEndedInterval = 0.01;

// Whether something may lie ahead that nothing in a quiet stretch warns an adaptive method of: a
// forcing or a bump of a shape that PulseFeatures does not know, or an obstacle that starts to
// move.
bool MayHidePulses(const System& system) {
  return system.Cached<bool>("may hide pulses", [&] {
    const auto reads_time = [](const Function& function) {
      return AnyNodeIn(function,
                       [&](const Node* node) { return node->array == function.arguments[kClock]; });
    };
    const auto flattens = [](const Node* node) {
      const bool moves = (node->args[node->op == Op::kPow ? 1 : 0].sources() & kFromMotion) != 0;
      return moves && node->op >= Op::kSin && node->op != Op::kSin && node->op != Op::kCos;
    };
    return reads_time(system->rates) || AnyNodeIn(system->rates, flattens) ||
           (system->contact && reads_time(system->contact->geometry));
  });
}

}  // namespace

absl::StatusOr<RunSettings> ReadSettings(const Run& run) {
  const System& system = run.system;
  const std::vector<double> values = Evaluator(system, "settings", system->settings)(run.Here());
  const auto given = [&](Setting setting) {
    const double value = values[setting * (system->directions + 1)];
    return std::isnan(value) ? std::nullopt : std::optional(value);
  };
  const bool single = system->single_precision;
  RunSettings settings{.timeline = {.start = given(kStart).value_or(0)},
                       .until = given(kUntil),
                       .rtol = given(kRtol).value_or(single ? 1e-5 : 1e-8),
                       .atol = given(kAtol).value_or(single ? 1e-7 : 1e-10),
                       .atol_given = given(kAtol).has_value(),
                       .max_dt = given(kMaxDt).value_or(kInfinity)};
  const double span = settings.until.value_or(settings.timeline.start) - settings.timeline.start;
  if (span < 0) settings.timeline.direction = -1;
  settings.every = span == 0 ? kOpenEndedInterval : std::abs(span) / kSamplesPerSpan;
  if (!run.method.adaptive && !system->step_size_reads_state) {
    const double dt = std::min(Evaluator(system, "step size", *system->step_size)(run.Here())[0],
                               settings.max_dt);
    if (dt > 0) settings.every = dt * std::max(1.0, std::round(settings.every / dt));
  }
  settings.every = given(kEvery).value_or(settings.every);
  settings.span = span == 0 ? kSamplesPerSpan * settings.every : std::abs(span);
  if (run.method.adaptive && !given(kMaxDt) && MayHidePulses(system.Plain())) {
    settings.max_dt = settings.span / kSamplesPerSpan;
    settings.max_dt_grows = span == 0;
  }
  if (!std::isfinite(settings.span + settings.every) ||
      !(settings.every > 0 && settings.rtol > 0 && settings.atol >= 0 && settings.max_dt > 0)) {
    return run.Failure(
        "with these parameters, `time` or `integrator` has a value that is not finite and "
        "positive");
  }
  return settings;
}

}  // namespace hooke
