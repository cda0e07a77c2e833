#include "core/integrate/schemes/point_stepper.h"

#include <algorithm>

#include "core/base/stopwatch.h"
#include "core/strands/inputs.h"
#include "core/strands/point_solver.h"

namespace hooke {
namespace {

// States whose derivatives are kept apart from their values.
struct SplitStates {
  SplitStates(int64_t count, int64_t directions)
      : values(directions == 0 ? 0 : count), tangents(count * directions), width(directions + 1) {}

  // Without derivatives, `wide` itself serves.
  std::array<double*, 2> For(double* wide) {
    return {width == 1 ? wide : values.data(), tangents.data()};
  }
  std::array<const double*, 2> Read(const double* wide) {
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      values[i] = wide[i * width];
      std::copy_n(wide + i * width + 1, width - 1, tangents.begin() + i * (width - 1));
    }
    return {width == 1 ? wide : values.data(), tangents.data()};
  }
  void Write(double* wide) const {
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      wide[i * width] = values[i];
      std::copy_n(tangents.begin() + i * (width - 1), width - 1, wide + i * width + 1);
    }
  }

  std::vector<double> values, tangents;
  int64_t width;
};

// The states that are no particle's, as a system of their own. See StateSplit::OthersSystem.
class Others {
 public:
  Others(const System& system, StepperMaker make)
      : plain_(*system.Plain()),
        split_(plain_),
        width_(system->directions + 1),
        before_(split_.others() * width_),
        after_(before_.size()),
        seen_(0, 0) {
    if (split_.others() == 0) return;
    const System& own = *system.Plain().Cached<std::unique_ptr<System>>(
        "others", [&] { return std::make_unique<System>(split_.OthersSystem(plain_)); });
    const System& wide = width_ == 1 ? own : own.Sensitive(width_ - 1);
    stepper_ = make(wide);
    parameters_.resize(wide->parameters.size());
    count_ = std::ssize(own->parameters);
    if (see_points()) seen_ = SplitStates(plain_.states, width_ - 1);
  }

  int64_t size() const { return split_.others(); }
  bool see_points() const { return count_ > std::ssize(plain_.parameters); }
  const double* after() const { return after_.data(); }
  Work TakeWork() { return stepper_ ? stepper_->TakeWork() : Work(); }

  // Steps from `z`, and sees the particles as they are in the state `seen`.
  bool Try(Step step, const double* z, const double* seen) {
    if (!stepper_) return true;
    const int64_t own = std::ssize(plain_.parameters);
    const int64_t directions = width_ - 1;
    std::copy_n(step.parameters, own, parameters_.data());
    std::copy_n(step.parameters + own, own * directions, parameters_.data() + count_);
    if (see_points()) {
      const auto [values, tangents] = seen_.Read(seen);
      std::copy_n(values, plain_.states, parameters_.data() + own);
      std::copy_n(tangents, plain_.states * directions,
                  parameters_.data() + count_ + own * directions);
    }
    for (const auto& [first, count, in_state] : split_.runs())
      std::copy_n(z + in_state * width_, count * width_, before_.data() + first * width_);
    step.parameters = parameters_.data();
    return stepper_->Try(step, before_.data(), after_.data()).converged;
  }

  // Copies from a vector like their state to one like the whole.
  void Scatter(const double* own, double* whole) const {
    for (const auto& [first, count, in_state] : split_.runs())
      std::copy_n(own + first * width_, count * width_, whole + in_state * width_);
  }

  const Interpolant& Interpolate(Step step) {
    step.parameters = parameters_.data();
    if (stepper_) stepper_->Interpolate(step, before_.data(), after_.data(), interpolant_);
    return interpolant_;
  }

 private:
  const Definition& plain_;
  strands::StateSplit split_;
  int64_t width_;
  int64_t count_ = 0;  // Of their plain parameters.
  std::unique_ptr<Stepper> stepper_;
  std::vector<double> before_, after_, parameters_;
  SplitStates seen_;
  Interpolant interpolant_;
};

// Its memory is the force of the obstacles on each particle, from which the next solve starts.
class PointStepper final : public Stepper {
 public:
  PointStepper(const System& system, bool linearized, StepperMaker of_others)
      : system_(*system),
        model_(*system->points),
        solver_(system.Plain(), linearized, system->directions),
        others_(system, of_others),
        parameter_count_(std::ssize(system.Plain()->parameters)),
        state_(system.Plain()->states, system->directions),
        next_(state_),
        other_states_(others_.size(), system->directions) {}

  int64_t memory_size() const override { return model_.obstacles > 0 ? model_.coordinates() : 0; }
  bool SolvesContact() const override { return true; }
  void Start(const Step& /*step*/, double* /*z*/) override {}

  Trial Try(const Step& step, double* z, double* next) override {
    const int64_t n = system_.states;
    if (others_.see_points()) {
      std::copy_n(z, n, next);
      for (int64_t i = 0; i < system_.positions; ++i) next[i] += step.h * z[i + system_.positions];
    }
    if (!others_.Try(step, z, next)) return {.converged = false};
    bool converged = false;
    {
      const Stopwatch watch(Activity::kSolving);
      converged = solver_.Step({.end = step.end,
                                .h = step.h,
                                .modes = step.modes,
                                .state = state_.Read(z),
                                .parameters = {step.parameters, step.parameters + parameter_count_},
                                .others = other_states_.Read(others_.after()),
                                .next = next_.For(next),
                                .forces = z + n,
                                .next_forces = next + n});
    }
    next_.Write(next);
    if (converged && others_.see_points()) converged = others_.Try(step, z, next);
    others_.Scatter(others_.after(), next);
    if (system_.single_precision)
      std::transform(next, next + n, next, [](double x) { return static_cast<float>(x); });
    const SolverWork work = solver_.TakeWork();
    work_.solver += work;
    return {.converged = converged, .inexact = work.unconverged_solves > 0};
  }

  // Particles move in straight lines, as the step has them do. A curve could enter an obstacle.
  void Interpolate(const Step& step, const double* z, const double* next,
                   Interpolant& result) override {
    const int64_t n = system_.states;
    const Interpolant& others = others_.Interpolate(step);
    result.degree = std::max(others.degree, 1);
    result.coefficients.assign((result.degree + 1) * n, 0);
    for (int64_t i = 0; i < n; ++i) {
      result.coefficients[i] = z[i];
      result.coefficients[n + i] = next[i] - z[i];
    }
    const int64_t each = std::ssize(others.coefficients) / (others.degree + 1);
    for (int power = 1; power <= others.degree; ++power)
      others_.Scatter(&others.coefficients[power * each], &result.coefficients[power * n]);
  }

  Work TakeWork() override { return Stepper::TakeWork() += others_.TakeWork(); }

 private:
  const Definition& system_;
  const PointModel& model_;
  strands::PointSolver solver_;
  Others others_;
  int64_t parameter_count_;
  SplitStates state_, next_, other_states_;
};

}  // namespace

std::unique_ptr<Stepper> NewPointStepper(const System& system, bool linearized,
                                         StepperMaker of_others) {
  return std::make_unique<PointStepper>(system, linearized, of_others);
}

}  // namespace hooke
