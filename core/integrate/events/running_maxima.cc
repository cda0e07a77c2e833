#include "core/integrate/events/running_maxima.h"

#include <algorithm>
#include <numbers>

#include "core/integrate/run/recorder.h"
#include "core/system/sensitivity.h"

namespace hooke {
namespace {

// An adaptive step may be long enough for several peaks.
constexpr int kPartsOfAdaptiveStep = 8;
// Samples this close to the ends of a step show which way the value is heading there.
constexpr double kNearEnd = 1e-6;
// A smooth peak is flat to rounding over about this share of a pending.
constexpr double kPeakWidth = 1e-9;

// Where `f` is highest in [low, high], by golden sections.
double GoldenSectionMaximum(double low, double high, const std::function<double(double)>& f) {
  constexpr double kShare = 2 - std::numbers::phi;
  double best = low + kShare * (high - low);
  double height = f(best);
  while (high - low > kPeakWidth) {
    const bool right = high - best > best - low;
    const double x = right ? best + kShare * (high - best) : best - kShare * (best - low);
    if (const double value = f(x); value > height) {
      (right ? low : high) = std::exchange(best, x);
      height = value;
    } else {
      (right ? high : low) = x;
    }
  }
  return best;
}

}  // namespace

RunningMaxima::RunningMaxima(Run& run) : run_(run) {
  if (!run.system->running_maxima) return;
  values_.emplace(run, "running maxima",
                  [](const System& system) { return *system->running_maxima; });
  fractions_ = {0, kNearEnd};
  for (int k = 1; run.method.adaptive && k < kPartsOfAdaptiveStep; ++k)
    fractions_.push_back(static_cast<double>(k) / kPartsOfAdaptiveStep);
  fractions_.insert(fractions_.end(), {1 - kNearEnd, 1});
}

bool RunningMaxima::Keep(size_t k, const std::vector<double>& values, bool wins_tie) {
  const SensitivityLayout layout = SensitivityLayout::Of(*run_.system);
  const int64_t slot = run_.system->maximum_slots[k];
  const double* value = &values[k * (layout.directions + 1)];
  std::vector<double>& parameters = run_.Continuation().parameters;
  double& highest = parameters[slot];
  // Once it has had no value, it has no highest one.
  if (std::isnan(highest) || *value < highest || (*value == highest && !wins_tie)) return false;
  highest = *value;
  std::copy_n(value + 1, layout.directions, parameters.data() + layout.Derivative(slot, 0));
  return true;
}

void RunningMaxima::Update(bool wins_tie) {
  if (!active()) return;
  const std::vector<double>& values = (*values_)(run_.Here());
  for (size_t k = 0; k < run_.system->maximum_slots.size(); ++k) {
    if (Keep(k, values, wins_tie) && run_.recorder != nullptr)
      run_.recorder->Peak(static_cast<int64_t>(k));
  }
}

void RunningMaxima::UpdateWithin(PendingStep& pending) {
  if (!active()) return;
  const Step& step = pending.step;
  const auto time_at = [&](double fraction) { return step.t + fraction * (pending.end - step.t); };
  const auto at = [&](double fraction) -> const std::vector<double>& {
    const double time = time_at(fraction);
    return (*values_)({time, pending.StateAt(time).data(), step.parameters, step.modes});
  };
  samples_.clear();
  for (const double fraction : fractions_) {
    const std::vector<double>& values = at(fraction);
    samples_.insert(samples_.end(), values.begin(), values.end());
  }
  const size_t row = samples_.size() / fractions_.size();
  for (size_t k = 0; k < run_.system->maximum_slots.size(); ++k) {
    const size_t entry = k * (run_.system->directions + 1);
    for (size_t j = 1; j + 1 < fractions_.size(); ++j) {
      const double middle = samples_[j * row + entry];
      const double rise = middle - samples_[(j - 1) * row + entry];
      const double fall = middle - samples_[(j + 1) * row + entry];
      if (!(rise > 0 && fall >= 0)) continue;
      // Near its top a peak lies below the chords on either side.
      const double widening =
          (fractions_[j + 1] - fractions_[j]) / (fractions_[j] - fractions_[j - 1]);
      if (middle + std::max(rise * widening, fall / widening) <=
          run_.state().parameters[run_.system->maximum_slots[k]]) {
        continue;
      }
      const double top = GoldenSectionMaximum(fractions_[j - 1], fractions_[j + 1],
                                              [&](double x) { return at(x)[entry]; });
      if (Keep(k, at(top), false) && run_.recorder != nullptr)
        run_.recorder->PeakWithin(static_cast<int64_t>(k), pending, time_at(top));
    }
  }
}

}  // namespace hooke
