#include "core/integrate/audit.h"

#include <bit>

#include "absl/strings/str_format.h"
#include "core/base/text.h"
#include "core/integrate/diagnosis.h"

namespace hooke {
namespace {

// Close to a pole that does not cancel, the rates are far above those this many times further away.
constexpr int kPoleBisections = 40;
constexpr double kPoleDistances = 1000;
constexpr double kPoleGrowth = 30;
// After this many looks at the Jacobian that found nothing, the looks thin out.
constexpr int64_t kFreeSuspicions = 64;

}  // namespace

StepAudit::StepAudit(Run& run, const ModeKeeper& modes)
    : run_(run),
      modes_(modes),
      surfaces_(run.system, "surfaces", run.system->surfaces),
      rates_(RatesEvaluator(run)) {
  for (int64_t k = 0; k < run.system->switches; ++k) {
    if (modes.BlockOf(k).kind == SwitchKind::kPole) poles_.push_back(k);
  }
}

int64_t StepAudit::FirstCrossedPole(double end, const double* next) {
  if (poles_.empty()) return -1;
  before_ = surfaces_(At(run_.state.t, run_.state.z.data()));
  const std::vector<double>& after = surfaces_(At(end, next));
  for (const int64_t k : poles_) {
    if (before_[k] * after[k] < 0) return k;
  }
  return -1;
}

bool StepAudit::IsInfiniteAt(int64_t pole, double end, const double* next) {
  const RunState& state = run_.state;
  std::vector<double> between(run_.system->states);
  const auto along = [&](double fraction) {
    for (size_t i = 0; i < between.size(); ++i)
      between[i] = state.z[i] + fraction * (next[i] - state.z[i]);
    return At(state.t + fraction * (end - state.t), between.data());
  };
  double low = 0;
  double high = 1;
  for (int k = 0; k < kPoleBisections; ++k) {
    const double middle = (low + high) / 2;
    (surfaces_(along(middle))[pole] * before_[pole] > 0 ? low : high) = middle;
  }
  const auto speed = [&](double fraction) { return LargestSize(rates_(along(fraction))); };
  return speed(low) > kPoleGrowth * speed(low - kPoleDistances * (high - low));
}

absl::Status StepAudit::Check(double end, const double* next) {
  if (const int64_t pole = FirstCrossedPole(end, next);
      pole >= 0 && IsInfiniteAt(pole, end, next)) {
    return run_.Failure(absl::StrFormat(
        "the next step jumps over a division by zero, where %s changes sign. Either the solution "
        "ends there, or it "
        "needs a smaller dt than %g, or `auto`, which chooses its own",
        Quoted(run_.system->switch_labels[modes_.BlockOf(pole).label]), std::abs(run_.state.h)));
  }
  if (run_.method.implicit) CheckGrowth(next);
  return absl::OkStatus();
}

void StepAudit::CheckGrowth(const double* next) {
  const RunState& state = run_.state;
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
  if (against < 0 ||
      (++suspicions_ > kFreeSuspicions && !std::has_single_bit(static_cast<uint64_t>(suspicions_))))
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
