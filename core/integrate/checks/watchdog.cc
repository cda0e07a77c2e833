#include "core/integrate/checks/watchdog.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/integrate/checks/diagnosis.h"
#include "core/integrate/checks/stability.h"
#include "core/integrate/run/tolerance.h"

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
      spread_(run.system, "spread of conserved",
              std::function<Function()>([&run] { return SpreadOf(run.system->conserved); })) {
  const size_t count = run.system->conserved_labels.size();
  run.state.conserved.resize(count);
  run.state.conserved_scales.resize(count);
  run.state.drifts.resize(count);
  if (run.system->energy) energy_.emplace(run.system, "energy", run.system->energy->values);
}

int64_t Watchdog::NextInspection(int64_t accepted) {
  if (accepted >= kInspectionInterval)
    return (accepted / kInspectionInterval + 1) * kInspectionInterval;
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(accepted) + 1));
}

void Watchdog::ResetSize() {
  run_.state.usual_size = Size();
  if (!run_.method.adaptive) sound_.assign(State().begin(), State().end());
}

double Watchdog::Size() const { return LargestSize(State()); }

void Watchdog::AllowForJump(double before) {
  run_.state.usual_size = std::max(run_.state.usual_size, Size() - before);
  ResetEnergy();
}

void Watchdog::ResetEnergy() {
  if (!energy_) return;
  RunState& state = run_.state;
  state.energy = (*energy_)(run_.Here())[0];
  state.energy_scale = std::max(state.energy_scale, std::abs(state.energy));
}

void Watchdog::NoteEnergy(const Point& at) {
  if (!energy_) return;
  RunState& state = run_.state;
  const std::vector<double>& values = (*energy_)(at);
  const double change = values[0] - state.energy;
  state.energy_scale = std::max(state.energy_scale, values[1]);
  if (std::abs(change) > std::abs(state.energy_drift) &&
      (change > 0 || !run_.system->energy->may_lose))
    state.energy_drift = change;
}

void Watchdog::WarnOfEnergy() {
  const RunState& state = run_.state;
  // A scene that rests at the zero of energy has nothing to measure a drift against.
  const double drift = state.energy_scale > 0 ? state.energy_drift / state.energy_scale : 0;
  if (std::abs(drift) <= kAllowedDrift) return;
  run_.WarnOnce("energy", absl::StrFormat("nothing in the scene %s energy, but by t = %.9g "
                                          "`world.energy` has a drift of %+.3g%%; use %s",
                                          drift > 0 ? "adds" : "takes away", state.now, 100 * drift,
                                          DriftAdvice(run_)));
}

void Watchdog::Reset() {
  ResetSize();
  ResetEnergy();
  RunState& state = run_.state;
  if (state.conserved.empty()) return;
  state.conserved = conserved_(run_.Here());
  state.conserved_scales = spread_(run_.Here());
}

bool Watchdog::Swollen() const {
  return run_.state.usual_size > 0 && Size() > kFatalGrowth * run_.state.usual_size;
}

absl::Status Watchdog::CheckPace() {
  RunState& state = run_.state;
  const RunSettings& settings = run_.settings;
  if (state.accepted % kPacedSteps != 0) return absl::OkStatus();
  const double elapsed = std::abs(state.t - settings.timeline.start);
  const double covered = elapsed - std::exchange(state.paced_at, elapsed);
  state.best_pace = std::max(state.best_pace, covered);
  const double least = std::max(std::min(kSmallShare * settings.span, state.best_pace / kSlowdown),
                                settings.until ? kTinyShare * settings.span : 0);
  // Steps that `max_dt` or the events keep short are the user's own choice.
  if (covered >= least ||
      std::abs(state.h) >= std::min(settings.max_dt / 2, 1000 * covered / kPacedSteps))
    return absl::OkStatus();
  return ExplainCrawl(run_, covered / kPacedSteps);
}

absl::Status Watchdog::Inspect(bool last) {
  CheckDrift(run_.Here());
  if (last) WarnOfSmallStates(run_);
  // In the first steps from rest, any error is a large share of the little energy that has moved.
  if (last || run_.state.accepted >= kInspectionInterval) WarnOfEnergy();
  if (run_.system->single_precision && run_.state.accepted >= kMostFloatSteps) {
    run_.WarnOnce("float", absl::StrFormat("by t = %.9g there have been so many steps that the "
                                           "rounding of `precision: float` may swamp them",
                                           run_.state.now));
  }
  if (!last && (run_.method.adaptive || run_.system->step_size_reads_state))
    HOOKE_RETURN_IF_ERROR(CheckPace());
  if (run_.method.adaptive) return absl::OkStatus();
  RunState& state = run_.state;
  if (state.usual_size == 0) ResetSize();
  if (run_.method.implicit ||
      Size() <= (last ? kSuspectFinalGrowth : kSuspectGrowth) * state.usual_size) {
    return absl::OkStatus();
  }
  const std::optional<std::string> why = Instability(run_, state.z.data());
  if (!why) {
    ResetSize();
    return absl::OkStatus();
  }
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
  RunState& state = run_.state;
  if (state.conserved.empty()) return;
  const std::vector<double>& values = conserved_(at);
  for (size_t k = 0; k < values.size(); ++k) {
    double scale = std::abs(state.conserved[k]);
    if (scale <= kNegligibleShare * state.conserved_scales[k]) {
      scale = state.conserved_scales[k] = std::max(state.conserved_scales[k], spread_(at)[k]);
    }
    const double drift =
        values[k] == state.conserved[k] ? 0 : std::abs(values[k] - state.conserved[k]) / scale;
    if (drift <= state.drifts[k]) continue;
    if (!(drift <= kAllowedDrift) && state.drifts[k] <= kAllowedDrift) {
      run_.warnings.push_back(absl::StrFormat(
          "%s should be conserved, but by t = %.9g it has a drift of %.3g%%, from %.6g to %.6g; "
          "use %s",
          Quoted(run_.system->conserved_labels[k]), at.t, 100 * drift, state.conserved[k],
          values[k], DriftAdvice(run_)));
    }
    state.drifts[k] = std::isnan(drift) ? kInfinity : drift;
  }
}

std::optional<double> Watchdog::drift() const {
  return run_.state.drifts.empty() ? std::nullopt : std::optional(LargestSize(run_.state.drifts));
}

}  // namespace hooke
