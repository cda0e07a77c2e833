#include "core/integrate/run/rate_probes.h"

#include <algorithm>
#include <cmath>

namespace hooke {
namespace {

// The sixth difference of a smooth function over points this close is far below its rounding, and
// that of independent errors is their size times the root of the sum of its squared weights (Moré
// and Wild, 2011).
constexpr std::array<double, 7> kSixthDifference = {1, -6, 15, -20, 15, -6, 1};
constexpr double kNoiseGain = 30.4;
constexpr double kSpacing = 1.37e-3;

// In a shorter array, the members are taken for separate things.
constexpr int64_t kSmallestField = 8;
constexpr double kNearZero = 1e-100;
constexpr double kLittle = 1e-3;

}  // namespace

std::vector<double> RateProbes::Noise(double h) {
  const RunState& state = run_.state();
  const std::vector<double> slope = rates_(run_.Here());
  std::vector<double> noise(slope.size(), kInfinity);
  std::vector<double> moved(slope.size());
  // A jump between the points would look like noise, but not on both of two stretches.
  for (int stretch = 0; stretch < 2; ++stretch) {
    std::vector<double> difference(slope.size());
    for (int j = 0; j < std::ssize(kSixthDifference); ++j) {
      const int point = stretch * static_cast<int>(kSixthDifference.size()) + j;
      const double later = point * kSpacing * h;
      for (size_t i = 0; i < moved.size(); ++i) {
        const double rounding = 4 * kEpsilon * (Scatter(i, point) - 0.5) * state.z[i];
        moved[i] = state.z[i] + (later * slope[i] + rounding);
      }
      const double t = state.t + later;
      const std::vector<double>& rates = rates_(
          {t, moved.data(), state.parameters.data(), state.modes.data()}, (state.t - t) + later);
      for (size_t i = 0; i < moved.size(); ++i) difference[i] += kSixthDifference[j] * rates[i];
    }
    for (size_t i = 0; i < noise.size(); ++i) {
      const double size = std::abs(difference[i]) / kNoiseGain;
      noise[i] = std::isfinite(size) ? std::min(noise[i], size) : 0;
    }
  }
  return noise;
}

std::vector<double> RateProbes::Damping() {
  const System& system = run_.Moving();
  const Jacobian& jacobian = system.RatesJacobian();
  std::optional<LazyMachine>& machine = jacobians_[run_.sliding ? 1 : 0];
  if (!machine) machine.emplace(system, "jacobian of the rates", jacobian.function);
  const Pattern& pattern = *jacobian.pattern;
  std::vector<double> values(pattern.entries());
  std::vector<double> damping(system->states);
  const Point here = run_.Here();
  const std::array<double, 2> clock = {here.t, 0};
  (*machine)->Run(
      {clock.data(), here.state, here.parameters, here.modes, damping.data(), values.data()});
  for (int32_t row = 0; row < std::ssize(damping); ++row) {
    for (int32_t e = pattern.row_start[row]; e < pattern.row_start[row + 1]; ++e) {
      if (pattern.column[e] == row)
        damping[row] = std::isfinite(values[e]) ? std::abs(values[e]) : 0;
    }
  }
  return damping;
}

// What a rate reads shows when that is NaN, which every operation passes on.
std::vector<Field> RateProbes::CoupledFields() {
  const int64_t width = run_.system->directions + 1;
  std::vector<Field> coupled;
  for (const Group& group : run_.system->layout->columns) {
    if (group.size() < kSmallestField) continue;
    std::vector<Field> fields;
    for (const Group::Quantity& quantity : group.quantities) {
      if (quantity.first.region == Region::kState)
        fields.push_back({quantity.first.offset * width, group.size(), quantity.stride * width});
    }
    if (fields.empty()) continue;
    std::vector<double> state = State();
    for (const Field& field : fields) {
      for (int64_t m = 0; m < field.count; m += 2) state[field.first + m * field.stride] = kNan;
    }
    const std::vector<double>& rates = At(run_.state().t, state.data());
    const bool spreads = std::ranges::any_of(fields, [&](const Field& field) {
      for (int64_t m = 1; m < field.count; m += 2) {
        if (std::isnan(rates[field.first + m * field.stride])) return true;
      }
      return false;
    });
    if (spreads) coupled.insert(coupled.end(), fields.begin(), fields.end());
  }
  return coupled;
}

std::vector<RateProbes::Response> RateProbes::ResponsesOf(std::vector<double> state,
                                                          std::span<const int64_t> chosen,
                                                          std::span<const double> sizes,
                                                          int trial) {
  const RunSettings& settings = run_.settings;
  std::vector<double> parameters = run_.state().parameters;
  Point at{run_.state().t, state.data(), parameters.data(), run_.literal_modes.data()};
  if (trial > 0) {
    const double elapsed = std::abs(at.t - settings.timeline.start);
    const bool ends = settings.until && settings.timeline.Before(at.t, *settings.until);
    const double share = (trial - Scatter(trial, 0)) / kTrials;
    at.t += ends ? share * (*settings.until - at.t)
                 : settings.timeline.direction * (elapsed + settings.span) *
                       std::pow(1e4, share - 0.25);
    for (const EventRule& event : run_.system->events) {
      for (const auto [region, offset] : event.targets) {
        if (region != Region::kParameter) continue;
        const double present = run_.state().parameters[offset];
        parameters[offset] = (present == 0 ? 1 : present) * (trial % 2 == 0 ? 1 : -1) *
                             std::pow(1e6, Scatter(offset, trial) - 0.5);
      }
    }
    if (!run_.system->dependent_parameters.body.empty())
      Evaluator(run_.system, "dependent parameters", run_.system->dependent_parameters)(at);
  }
  for (const int64_t i : chosen) state[i] = 0;
  const std::vector<double> at_zero = rates_(at);
  for (size_t k = 0; k < chosen.size(); ++k)
    state[chosen[k]] = kLittle * sizes[k] * (1 + Scatter(k, 0));
  const std::vector<double>& rates = rates_(at);
  std::vector<Response> responses;
  responses.reserve(chosen.size());
  for (const int64_t i : chosen)
    responses.push_back({rates[i] - at_zero[i],
                         100 * kEpsilon * std::max(std::abs(rates[i]), std::abs(at_zero[i]))});
  return responses;
}

std::vector<double> RateProbes::OwnSlopes(std::span<const int64_t> chosen) {
  const std::vector<double> here = State();
  const std::vector<double> before = At(run_.state().t, here.data());
  std::vector<double> slopes(chosen.size());
  for (int pattern = 0; pattern < 2; ++pattern) {
    std::vector<double> state = here;
    for (const int64_t i : chosen) state[i] += 1e-7 * (1 + pattern + Scatter(i, pattern)) * here[i];
    const std::vector<double>& rates = At(run_.state().t, state.data());
    for (size_t k = 0; k < chosen.size(); ++k) {
      const int64_t i = chosen[k];
      const double slope =
          run_.settings.timeline.direction * (rates[i] - before[i]) / (state[i] - here[i]);
      slopes[k] =
          pattern == 0 || std::abs(slope - slopes[k]) <= 1e-4 * std::abs(slope) ? slope : kNan;
    }
  }
  return slopes;
}

std::vector<double> RateProbes::GrowthRates(std::vector<double> state,
                                            std::span<const int64_t> chosen,
                                            std::span<const double> sizes) {
  std::vector<double> growth(chosen.size());
  for (int pattern = 0; pattern < 2; ++pattern) {
    for (size_t k = 0; k < chosen.size(); ++k)
      state[chosen[k]] = kNearZero * sizes[k] * (1 + pattern + Scatter(k, pattern));
    const std::vector<double>& rates = At(run_.state().t, state.data());
    for (size_t k = 0; k < chosen.size(); ++k) {
      const double g = run_.settings.timeline.direction * rates[chosen[k]] / state[chosen[k]];
      growth[k] = pattern == 0 || std::abs(g - growth[k]) <= 1e-9 * std::abs(g) ? g : kNan;
    }
  }
  return growth;
}

}  // namespace hooke
