#include "core/integrate/checks/watchdog.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/integrate/checks/diagnosis.h"
#include "core/integrate/checks/stability.h"

namespace hooke {
namespace {

constexpr int64_t kInspectionInterval = 1024;

constexpr double kFatalGrowth = 1e8;
// Steps crawl if this many cover less than a tiny share of the span, or less than a small one at a
// fraction of their earlier pace.
constexpr int64_t kPacedSteps = 1 << 18;
constexpr double kTinyShare = 1e-7;
constexpr double kSmallShare = 1e-3;
constexpr double kSlowdown = 300;

// A quantity this small beside its own terms is zero but for rounding, as the momentum of a system
// at rest is. Its drift is measured against those terms.
constexpr double kNegligibleShare = 1e-9;

const char* DriftAdvice(const Run& run) {
  return run.method.adaptive ? "a smaller rtol" : "a smaller dt or another method";
}

}  // namespace

Watchdog::Watchdog(Run& run)
    : run_(run),
      conserved_(run.system, "conserved", run.system->conserved),
      rounding_scale_(run.system, "rounding scale of conserved", std::function<Function()>([&run] {
                        return RoundingScaleOf(run.system->conserved);
                      })) {
  const size_t count = run.system->conserved_labels.size();
  first_values_.resize(count);
  scales_.resize(count);
  drifts_.resize(count);
  if (run.system->energy) energy_.emplace(run.system, "energy", run.system->energy->values);
}

int64_t Watchdog::NextInspection(int64_t accepted) {
  if (accepted >= kInspectionInterval)
    return (accepted / kInspectionInterval + 1) * kInspectionInterval;
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(accepted) + 1));
}

void Watchdog::ResetSize() {
  usual_size_ = Size();
  if (!run_.method.adaptive) sound_.assign(State().begin(), State().end());
}

double Watchdog::Size() const { return LargestSize(State()); }

void Watchdog::AllowForJump(double before) {
  usual_size_ = std::max(usual_size_, Size() - before);
  ResetEnergy();
}

void Watchdog::ResetEnergy() {
  if (!energy_) return;
  first_energy_ = (*energy_)(run_.Here())[0];
  energy_scale_ = std::max(energy_scale_, std::abs(first_energy_));
}

void Watchdog::NoteEnergy(const Point& at) {
  if (!energy_) return;
  const std::vector<double>& values = (*energy_)(at);
  const double change = values[0] - first_energy_;
  energy_scale_ = std::max(energy_scale_, values[1]);
  if (std::abs(change) > std::abs(energy_drift_) && (change > 0 || !run_.system->energy->may_lose))
    energy_drift_ = change;
}

void Watchdog::WarnOfEnergy() {
  const RunState& state = run_.state();
  // A scene that rests at the zero of energy has nothing to measure a drift against.
  const double drift = energy_scale_ > 0 ? energy_drift_ / energy_scale_ : 0;
  if (std::abs(drift) <= kAllowedDrift) return;
  run_.WarnOnce("energy", absl::StrFormat("nothing in the scene %s energy, but by t = %.9g "
                                          "`world.energy` has a drift of %+.3g%%; use %s",
                                          drift > 0 ? "adds" : "takes away", state.now, 100 * drift,
                                          DriftAdvice(run_)));
}

std::vector<double> Watchdog::StiffestState() const {
  return StiffestStateFrom(run_, reset_time_, reset_state_);
}

void Watchdog::Reset() {
  ResetSize();
  reset_state_ = sound_;
  reset_time_ = run_.state().t;
  ResetEnergy();
  if (first_values_.empty()) return;
  first_values_ = conserved_(run_.Here());
  scales_ = rounding_scale_(run_.Here());
}

bool Watchdog::Swollen() const { return usual_size_ > 0 && Size() > kFatalGrowth * usual_size_; }

absl::Status Watchdog::CheckPace() {
  const RunState& state = run_.state();
  const RunSettings& settings = run_.settings;
  if (state.accepted % kPacedSteps != 0) return absl::OkStatus();
  const double elapsed = std::abs(state.t - settings.timeline.start);
  const double covered = elapsed - std::exchange(paced_at_, elapsed);
  best_pace_ = std::max(best_pace_, covered);
  const double least = std::max(std::min(kSmallShare * settings.span, best_pace_ / kSlowdown),
                                settings.until ? kTinyShare * settings.span : 0);
  // Steps that `max_dt` or the events keep short are the user's own choice.
  if (covered >= least ||
      std::abs(state.h) >= std::min(settings.max_dt / 2, 1000 * covered / kPacedSteps))
    return absl::OkStatus();
  return ExplainCrawl(run_, covered / kPacedSteps);
}

absl::Status Watchdog::Inspect(bool last) {
  CheckDrift(run_.Here());
  // In the first steps from rest, any error is a large share of the little energy that has moved.
  if (last || run_.state().accepted >= kInspectionInterval) WarnOfEnergy();
  if (run_.system->single_precision && run_.state().accepted >= kMostFloatSteps) {
    run_.WarnOnce("float", absl::StrFormat("by t = %.9g there have been so many steps that the "
                                           "rounding of `precision: float` may swamp them",
                                           run_.state().now));
  }
  if (!last && (run_.method.adaptive || run_.system->step_size_reads_state))
    HOOKE_RETURN_IF_ERROR(CheckPace());
  if (run_.method.adaptive) return absl::OkStatus();
  const RunState& state = run_.state();
  if (usual_size_ == 0) ResetSize();
  if (run_.method.implicit ||
      Size() <= (last ? kSuspectFinalGrowth : kSuspectGrowth) * usual_size_) {
    return absl::OkStatus();
  }
  std::optional<std::string> why = Instability(run_, state.z.data());
  if (!why) {
    ResetSize();
    return absl::OkStatus();
  }
  if (const std::vector<double> stiffest = StiffestState(); !stiffest.empty())
    why = Instability(run_, stiffest.data()).value_or(*why);
  const auto largest = std::max_element(
      State().begin(), State().end(), [](double a, double b) { return std::abs(a) < std::abs(b); });
  const std::string growth = absl::StrFormat(
      "%s has grown to %.3g. %s", run_.StateName(largest - State().begin()), *largest, *why);
  if (Swollen()) return run_.Failure(growth);
  run_.WarnOnce("unstable", absl::StrFormat("by t = %.9g, %s", state.now, growth));
  return absl::OkStatus();
}

void Watchdog::CheckDrift(const Point& at) {
  NoteEnergy(at);
  if (first_values_.empty()) return;
  const std::vector<double>& values = conserved_(at);
  for (size_t k = 0; k < values.size(); ++k) {
    double scale = std::abs(first_values_[k]);
    if (scale <= kNegligibleShare * scales_[k]) {
      scale = scales_[k] = std::max(scales_[k], rounding_scale_(at)[k]);
    }
    const double drift =
        values[k] == first_values_[k] ? 0 : std::abs(values[k] - first_values_[k]) / scale;
    if (drift <= drifts_[k]) continue;
    if (!(drift <= kAllowedDrift) && drifts_[k] <= kAllowedDrift) {
      run_.warnings.push_back(absl::StrFormat(
          "%s should be conserved, but by t = %.9g it has a drift of %.3g%%, from %.6g to %.6g; "
          "use %s",
          Quoted(run_.system->conserved_labels[k]), at.t, 100 * drift, first_values_[k], values[k],
          DriftAdvice(run_)));
    }
    drifts_[k] = std::isnan(drift) ? kInfinity : drift;
  }
}

std::optional<double> Watchdog::drift() const {
  return drifts_.empty() ? std::nullopt : std::optional(LargestSize(drifts_));
}

}  // namespace hooke
