#include "core/integrate/checks/step_audit.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/base/text.h"

namespace hooke {
namespace {

// Close to a pole that does not cancel, the rates are far above those this many times further away.
constexpr int kPoleBisections = 48;
constexpr double kClearOfRounding = 1e-11;
constexpr double kPoleDistances = 1000;
constexpr double kPoleGrowth = 30;
// A state races if it would change by this many times its value over the span.
constexpr double kRacing = 1e10;
constexpr double kClosedIn = 1e-9;  // Of the span.
// After this many looks at the Jacobian that found nothing, the looks thin out.
constexpr int64_t kFreeSuspicions = 64;

}  // namespace

StepAudit::StepAudit(Run& run, const ModeKeeper& modes)
    : run_(run),
      modes_(modes),
      surfaces_(run.system, "surfaces", run.system->surfaces),
      rounding_scale_(SurfaceRoundingEvaluator(run)),
      rates_(RatesEvaluator(run)) {
  for (int64_t k = 0; k < run.system->switches; ++k) {
    if (modes.BlockOf(k).kind == SwitchKind::kPole) poles_.push_back(k);
  }
}

std::vector<int64_t> StepAudit::ChangedDivisors(double end, const double* next) {
  std::vector<int64_t> changed;
  if (poles_.empty()) return changed;
  before_ = surfaces_(At(run_.state().t, run_.state().z.data()));
  const std::vector<double>& after = surfaces_(At(end, next));
  for (const int64_t k : poles_) {
    if (before_[k] * after[k] < 0) changed.push_back(k);
  }
  return changed;
}

bool StepAudit::DivisorChangesSign(const StepRange& range, std::span<const double> path) {
  before_ = surfaces_(At(run_.state().t, run_.state().z.data()));
  double index = range.first;
  for (; !path.empty(); path = path.subspan(run_.state().z.size()), ++index) {
    const std::vector<double>& values =
        surfaces_(At(std::fma(index, range.h, range.anchor), path.data()));
    if (std::ranges::any_of(poles_, [&](int64_t k) { return before_[k] * values[k] < 0; }))
      return true;
    for (const int64_t k : poles_) before_[k] = values[k];
  }
  return false;
}

bool StepAudit::DivisorsMayVanish() {
  if (poles_.empty()) return false;
  const System& system = run_.system;
  if (!bounds_) {
    bounds_.emplace(system, "bounds of surfaces", [&system] {
      return Bounds(system->surfaces, std::array<int, 3>{kClock, kState, kResult});
    });
  }
  constexpr double kFar = 1e100;
  const std::vector<double> lowest(std::max<int64_t>(system->states, 2), -kFar);
  const std::vector<double> highest(lowest.size(), kFar);
  std::vector<double> low(system->switches);
  std::vector<double> high(low.size());
  (*bounds_)->Run({lowest.data(), lowest.data(), run_.state().parameters.data(),
                   run_.literal_modes.data(), low.data(), highest.data(), highest.data(),
                   high.data()});
  return std::ranges::any_of(poles_, [&](int64_t k) { return !(low[k] >= 0 || high[k] <= 0); });
}

std::optional<double> StepAudit::InfiniteAt(int64_t divisor, double end, const double* next) {
  const RunState& state = run_.state();
  std::vector<double> between(run_.system->states);
  const auto along = [&](double fraction) {
    for (size_t i = 0; i < between.size(); ++i)
      between[i] = state.z[i] + fraction * (next[i] - state.z[i]);
    return At(state.t + fraction * (end - state.t), between.data());
  };
  // Closes in on its zero, but not so far that rounding spoils a quotient which cancels.
  const SwitchBlock& block = modes_.BlockOf(divisor);
  const auto order = run_.system->pole_orders.find(block.label);
  const auto clearance = [&](double size) {
    if (order == run_.system->pole_orders.end()) return kClearOfRounding * size;
    // The terms that cancel may be of the divisor's size, or of size 1 as in exp(u) - 1 - u.
    return std::pow(kClearOfRounding, 1 / order->second) *
           std::max(size, std::pow(size, 1 / order->second));
  };
  const double shortest =
      block.reads_state ? 0 : clearance(std::abs(end)) / std::abs(end - state.t);
  double low = 0;
  double width = 1;
  for (int k = 0; k < kPoleBisections && width > shortest; ++k) {
    const Point middle = along(low + width / 2);
    const double value = surfaces_(middle)[divisor];
    const double slope = std::abs(before_[divisor]) / (low + width);
    if (slope * width < clearance(rounding_scale_(middle)[divisor])) break;
    width /= 2;
    if (value * before_[divisor] > 0) low += width;
  }
  const std::vector<double> usual = rates_(along(0));
  const std::vector<double> far = rates_(along(std::max(0.0, low - kPoleDistances * width)));
  const std::vector<double>& near = rates_(along(std::max(0.0, low - width)));
  for (size_t i = 0; i < near.size(); ++i) {
    if (std::abs(near[i]) > std::max(kPoleGrowth * std::abs(far[i]), std::abs(usual[i])))
      return low;
  }
  return std::nullopt;
}

std::optional<StepAudit::Pole> StepAudit::FindPole(double end, const double* next) {
  for (const int64_t divisor : ChangedDivisors(end, next)) {
    if (const std::optional<double> fraction = InfiniteAt(divisor, end, next)) {
      last_pole_ = divisor;
      return Pole{divisor, *fraction};
    }
    // Steps that have closed in on a pole are too near it to tell it from rounding, as is the error
    // control.
    if (std::abs(end - run_.state().t) >= kClosedIn * run_.settings.span) continue;
    const double* y = run_.state().z.data();
    const std::vector<double>& rates = rates_(At(run_.state().t, y));
    bool races = false;
    for (size_t i = 0; i < rates.size(); ++i)
      races |= y[i] != 0 && std::abs(rates[i]) * run_.settings.span > kRacing * std::abs(y[i]);
    if (races || divisor == last_pole_) return Pole{divisor, 1};
  }
  return std::nullopt;
}

absl::Status StepAudit::Check(double end, const double* next) {
  if (const std::optional<Pole> pole = FindPole(end, next)) {
    return run_.Failure(absl::StrFormat(
        "the next step jumps over a division by zero, where %s is 0. Either the solution ends "
        "there, or it needs a smaller dt than %g, or `auto`, which chooses its own",
        Quoted(run_.system->switch_labels[modes_.BlockOf(pole->divisor).label]),
        std::abs(run_.state().h)));
  }
  // Stiff strands always move against their rates, which their tension dominates.
  if (run_.method.implicit && !run_.system->points) CheckGrowth(next);
  return absl::OkStatus();
}

void StepAudit::CheckGrowth(const double* next) {
  const RunState& state = run_.state();
  const Point here = At(state.t, state.z.data());
  const std::vector<double>& rates = rates_(here);
  // The state that changes most for its size gives it away, by moving against its own rate.
  double most = 0;
  int64_t against = -1;
  for (int64_t i = 0; i < std::ssize(rates); ++i) {
    const double change = (next[i] - state.z[i]) / (std::abs(next[i]) + std::abs(state.z[i]));
    if (!(std::abs(change) > most)) continue;
    most = std::abs(change);
    against = change * rates[i] * state.h < 0 ? i : -1;
  }
  if (against < 0) return;
  ++suspicions_;
  if (suspicions_ > kFreeSuspicions && !std::has_single_bit(static_cast<uint64_t>(suspicions_)))
    return;
  for (const std::complex<double> value : Spectrum(run_.Moving()).Outermost(here)) {
    if (value.imag() != 0 || value.real() * state.h <= 1) continue;
    return run_.WarnOnce("growth",
                         absl::StrFormat("at t = %.9g the model grows at a rate of %.3g per unit "
                                         "of time, which a dt of %g cannot follow: %s moved "
                                         "against its own derivative, and what follows is not to "
                                         "be trusted. Use a dt well below %.3g, or `auto`",
                                         state.now, std::abs(value), std::abs(state.h),
                                         run_.StateName(against), 1 / std::abs(value)));
  }
}

}  // namespace hooke
