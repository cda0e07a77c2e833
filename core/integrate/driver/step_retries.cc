// How the Strider tries a step again, shorter, until it is good.
#include <algorithm>
#include <cmath>

#include "core/integrate/checks/diagnosis.h"
#include "core/integrate/checks/stability.h"
#include "core/integrate/driver/step_control.h"
#include "core/integrate/driver/step_loop.h"
#include "core/integrate/run/tolerance.h"

namespace hooke {
namespace {

// Halvings of one fixed step that leaves the model's domain.
constexpr int64_t kMostRetries = 60;
// How much of an adaptive run's span, or of a fixed step, may be crossed in a straight line.
constexpr double kCoastingShareOfStep = 0.01;
constexpr double kCoastingShare = 1e-9;
// An adaptive step has collapsed when it is below this share of the span, or when this many tries
// in a row are within this many roundings of the time.
constexpr double kShortestShare = 1e-200;
constexpr int64_t kMostCreeps = 3000;
constexpr double kCreepRoundings = 16;

}  // namespace

absl::Status Strider::TakeFixed(double stop, double next_event) {
  RunState& state = run_.state;
  for (double limit = stop;; ++rejections_) {
    Plan(GridTime(state.grid + 1), limit, next_event);
    if (!Try().converged) return ExplainDivergence(run_);
    if (next_finite_) {
      if (support_) support_->Solve(stride_.step, next_.data());
      Cut();
      if (!CrossesAgainstMotion()) return audit_.Check(stride_.end, next_.data());
      limit = state.t + stride_.step.h / 2;
      continue;
    }
    const bool hopeless =
        ++state.retries > kMostRetries || watchdog_.Swollen() ||
        std::any_of(next_.begin(), next_.end(), [](double x) { return std::isinf(x); });
    limit = state.t + stride_.step.h / 2;
    if (hopeless || run_.settings.timeline.Same(limit, state.t) ||
        (state.retries == 1 && modes_.moving().empty() && Instability(run_, state.z.data()))) {
      const absl::Status blow_up = ExplainBlowUp(run_, next_, watchdog_.sound_state());
      const bool coasted =
          state.retries > 1 &&
          CoastToSwitch(kCoastingShareOfStep * std::abs(state.h), stop, next_event);
      return coasted ? absl::OkStatus() : blow_up;
    }
  }
}

absl::Status Strider::TakeAdaptive(double stop, double next_event) {
  RunState& state = run_.state;
  const RunSettings& settings = run_.settings;
  double atol = AbsoluteTolerance(run_);
  for (;;) {
    if (std::abs(state.h) < kShortestShare * settings.span ||
        state.creeps > (rejected_ ? 1 : 2) * kMostCreeps) {
      rejected_ = false;
      absl::Status collapse = ExplainCollapse(run_, next_);
      if (!CoastToSwitch(kCoastingShare * settings.span, stop, next_event)) return collapse;
      state.h = 0;
      state.creeps = 0;
      return absl::OkStatus();
    }
    state.h = settings.timeline.direction * std::min(std::abs(state.h), settings.max_dt);
    Plan(state.t + state.h, stop, next_event);
    // A fast transient late in a run may need steps too short for the time to register.
    const bool creeping = std::abs(state.h) < kCreepRoundings * settings.timeline.Rounding(state.t);
    if (creeping && stride_.end == state.t + state.h) stride_.step.h = state.h;
    stride_.step.atol = atol;
    Trial trial = Try();
    const double h = stride_.step.h;
    if (support_ && trial.converged && next_finite_ && trial.squared_error <= 1) {
      const double squared_error = support_->Solve(stride_.step, next_.data());
      // It grows only as h does, which the usual rule for the next step would underrate.
      trial.squared_error = std::max(
          trial.squared_error, std::min(std::pow(squared_error, 0.75 * trial.error_order), 1e100));
    }
    stride_.implicit = trial.implicit;
    if (trial.converged && next_finite_ && trial.squared_error <= 1) {
      Cut();
      const auto pole = audit_.FindPole(stride_.end, next_.data());
      if (pole || CrossesAgainstMotion()) {
        state.h = pole ? pole->fraction * (stride_.end - state.t) / 2 : h / 2;
        rejected_ = true;
        ++rejections_;
        continue;
      }
      state.creeps = creeping ? state.creeps + 1 : 0;
      AfterAcceptance(run_, trial, h, stride_.shortened, std::exchange(rejected_, false));
      return absl::OkStatus();
    }
    if (atol == 0)
      atol = AbsoluteTolerance(run_, {next_.data(), static_cast<size_t>(run_.system->states)});
    state.creeps += creeping ? 1 : 0;
    Reject(trial);
  }
}

void Strider::Reject(const Trial& trial) {
  double& h = run_.state.h;
  h = AfterRejection(trial, std::abs(stride_.step.h) < std::abs(h) ? stride_.step.h : h);
  rejected_ = true;
  ++rejections_;
}

}  // namespace hooke
