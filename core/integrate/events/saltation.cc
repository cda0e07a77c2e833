#include "core/integrate/events/saltation.h"

#include <algorithm>

#include "core/system/sensitivity.h"

namespace hooke {

void Saltation::Begin(const EventTimeSensitivity& moment) {
  if (run_.recorder != nullptr && !run_.state().stopped) run_.recorder->Follow(moment.recorded);
  const std::vector<double>& shift = moment.shift;
  if (following_ || std::all_of(shift.begin(), shift.end(), [](double d) { return d == 0; }))
    return;
  latest_ = shift_ = shift;
  rates_before_ = Rates();
}

void Saltation::Follow() {
  if (shift_.empty() || following_) return;
  Add(rates_before_, 1);
  Publish(true);
}

void Saltation::MarkFollowing() {
  if (!shift_.empty()) Publish(true);
}

void Saltation::End() {
  if (shift_.empty()) return;
  std::vector<double> change = Rates();
  // Subtracted first, so that a rate which does not jump adds nothing however large the shift.
  for (size_t i = 0; i < change.size() && !following_; ++i) change[i] -= rates_before_[i];
  Add(change, -1);
  Publish(false);
  shift_.clear();
}

// Rounding may leave the state just outside the domain of a frozen branch, as of max(x, 0)^1.5.
const std::vector<double>& Saltation::Rates() {
  Point here = run_.Here();
  const std::vector<double>& frozen = rates_(here);
  if (AllFinite(frozen)) return frozen;
  here.modes = run_.literal_modes.data();
  return rates_(here);
}

void Saltation::Add(const std::vector<double>& rates, double sign) {
  const size_t width = shift_.size() + 1;
  for (size_t i = 0; i < rates.size(); i += width) {
    for (size_t d = 0; d < shift_.size() && rates[i] != 0; ++d)
      run_.Discontinuity().z[i + 1 + d] += sign * rates[i] * shift_[d];
  }
}

void Saltation::Publish(bool following) {
  following_ = following;
  const SensitivityLayout layout = SensitivityLayout::Of(*run_.system);
  for (int64_t d = 0; d < layout.directions; ++d)
    run_.Discontinuity().parameters[layout.TimeShift(d)] = following ? shift_[d] : 0;
}

}  // namespace hooke
