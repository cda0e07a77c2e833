#include "core/integrate/schemes/multirate.h"

#include <algorithm>
#include <cmath>

#include "core/integrate/run/run.h"
#include "core/system/functions.h"

namespace hooke {
namespace {

// A course is a polynomial in time for each state: these entries, and then the coefficients.
enum CourseEntry : uint8_t { kOrigin, kLength, kCoefficients };
// A substep that ends this little past a course is within it.
constexpr double kOverhang = 1e-9;

// One side of a system. It reads the other side from a course that follows its parameters.
Definition SideOf(const Definition& whole, bool slow, int degree) {
  Graph& graph = *whole.graph;
  const int64_t n = whole.states;
  std::vector<double> flags(n);
  for (int64_t i = 0; i < n; ++i)
    flags[i] = whole.substeps.slow[i / (whole.directions + 1)] == slow ? 1 : 0;
  const Array own = graph.NewConstant(std::move(flags));
  const int64_t known = std::ssize(whole.parameters);
  Function like = whole.rates;
  like.arguments[kParameters] =
      graph.NewArray(known + kCoefficients + (degree + 1) * n, kFromParameter);
  const auto reading = [&](const Function& function) {
    return TraceLike(like, ResultSize(function), [&](Builder& out, std::vector<View> arguments) {
      const View course = arguments[kParameters].Part(known, arguments[kParameters].size - known);
      const Expr s = (arguments[kClock][0] - course[kOrigin]) / course[kLength];
      arguments[kState] = out.Map(n, [&](Expr i) {
        Expr other = 0;
        for (int k = degree; k >= 0; --k) other = other * s + course[i + (kCoefficients + k * n)];
        return Select(Load(own, i), arguments[kState][i], other);
      });
      out.Call(function, arguments);
    });
  };
  Definition side = whole;
  side.substeps = {};
  side.rates = *(slow ? whole.substeps.slow_rates : whole.substeps.fast_rates);
  side.rotations->kicks = *(slow ? whole.substeps.slow_kicks : whole.substeps.fast_kicks);
  ForEachFunction(side, [&](Function& function, const FunctionTraits& traits) {
    if (traits.moves_state) function = reading(function);
  });
  return side;
}

// The memory is that of the fast side, then how long the next course may be, and the slow side's
// present course. A course of no length is none.
class MultirateStepper final : public Stepper {
 public:
  MultirateStepper(const Method& method, const System& system, double rtol)
      : system_(system), n_(system->states), degree_(method.order > 4 ? 5 : 3) {
    for (const bool slow : {false, true}) {
      const System& side = *system.Cached<std::unique_ptr<System>>(
          (slow ? "slow side " : "fast side ") + std::to_string(degree_),
          [&] { return std::make_unique<System>(SideOf(*system, slow, degree_)); });
      (slow ? slow_ : fast_) = method.make(side, rtol);
    }
    for (int64_t i = 0; i < n_; ++i) {
      if (system->substeps.slow[i / (system->directions + 1)]) slow_states_.push_back(i);
    }
    notes_ = n_ + fast_->memory_size();
  }

  int64_t memory_size() const override { return fast_->memory_size() + 1 + CourseSize(); }
  bool SolvesContact() const override { return fast_->SolvesContact(); }

  void Start(const Step& step, double* z) override {
    double* course = z + notes_ + 1;
    // Trial runs are wasted on courses that are given up early, so the next one is shorter.
    if (course[kLength] != 0 && system_->substeps.slow_reads_fast)
      z[notes_] = 2 * std::abs(step.t - course[kOrigin]);
    course[kLength] = 0;
    fast_->Start(Reading(step, Standing(step.t, z).data()), z);
  }

  Trial Try(const Step& step, double* z, double* next) override {
    double* course = z + notes_ + 1;
    if (course[kLength] == 0 || (step.end - course[kOrigin]) / course[kLength] > 1 + kOverhang) {
      if (!SetCourse(step, z)) return {.converged = false};
    }
    Trial trial = fast_->Try(Reading(step, course), z, next);
    std::copy_n(z + notes_, 1 + CourseSize(), next + notes_);
    const double s = (step.end - course[kOrigin]) / course[kLength];
    for (const int64_t i : slow_states_) {
      next[i] = 0;
      for (int k = degree_; k >= 0; --k) next[i] = next[i] * s + course[kCoefficients + k * n_ + i];
    }
    if (!AllFinite({course, static_cast<size_t>(CourseSize())}))
      std::fill_n(course, CourseSize(), 0);
    trial.unit = false;
    return trial;
  }

  void Interpolate(const Step& step, const double* z, const double* next,
                   Interpolant& result) override {
    const double* course = next + notes_ + 1;
    fast_->Interpolate(Reading(step, course), z, next, result);
    result.degree = std::max(result.degree, degree_);
    result.coefficients.resize((result.degree + 1) * n_);
    const double from = (step.t - course[kOrigin]) / course[kLength];
    std::vector<double> taylor(result.degree + 1);
    for (const int64_t i : slow_states_) {
      for (int k = 0; k <= degree_; ++k) taylor[k] = course[kCoefficients + k * n_ + i];
      double scale = 1;
      for (int done = 0; done <= result.degree; ++done, scale *= step.h / course[kLength]) {
        for (int k = degree_ - 1; k >= done; --k) taylor[k] += from * taylor[k + 1];
        result.coefficients[done * n_ + i] = done == 0 ? z[i] : scale * taylor[done];
      }
    }
  }

  Work TakeWork() override {
    Work work = fast_->TakeWork();
    return work += slow_->TakeWork();
  }

 private:
  int64_t CourseSize() const { return kCoefficients + (degree_ + 1) * n_; }

  std::vector<double> Standing(double t, const double* state) const {
    std::vector<double> course = {t, 1};
    course.insert(course.end(), state, state + n_);
    course.resize(CourseSize());
    return course;
  }

  // Valid until the next call.
  Step Reading(Step step, const double* course) {
    parameters_.assign(step.parameters, step.parameters + system_->parameters.size());
    parameters_.insert(parameters_.end(), course, course + CourseSize());
    step.parameters = parameters_.data();
    return step;
  }

  // Writes to `course` the slow side's step, in which it reads `fast`.
  bool StepSlowly(const Step& whole, const double* z, const std::vector<double>& fast,
                  double* course) {
    const Step step = Reading(whole, fast.data());
    std::vector<double> before(z, z + n_);
    before.resize(n_ + slow_->memory_size());
    std::vector<double> after(before.size());
    slow_->Start(step, before.data());
    if (!slow_->Try(step, before.data(), after.data()).converged) return false;
    Interpolant path;
    slow_->Interpolate(step, before.data(), after.data(), path);
    path.coefficients.resize((degree_ + 1) * n_);
    course[kOrigin] = step.t;
    course[kLength] = step.h;
    std::copy(path.coefficients.begin(), path.coefficients.end(), course + kCoefficients);
    return true;
  }

  // The parabola through the ends and the middle of a trial run. Empty if that fails.
  std::vector<double> TrialRun(const Step& whole, const double* z, const double* course) {
    const int64_t half =
        std::max<int64_t>(std::llround(std::ceil(whole.h / whole.substep / 2 - kOverhang)), 1);
    Step step = Reading(whole, course);
    step.h = whole.h / static_cast<double>(2 * half);
    std::vector<double> state(z, z + notes_);
    std::vector<double> next(state.size());
    std::vector<double> middle;
    fast_->Start(step, state.data());
    for (int64_t k = 1; k <= 2 * half; ++k, step.t = step.end) {
      step.end = k == 2 * half ? whole.end : whole.t + static_cast<double>(k) * step.h;
      if (!fast_->Try(step, state.data(), next.data()).converged || !AllFinite(next)) return {};
      state.swap(next);
      if (k == half) middle = state;
    }
    std::vector<double> parabola = Standing(whole.t, z);
    parabola[kLength] = whole.h;
    for (int64_t i = 0; i < n_; ++i) {
      const double bend = 2 * ((state[i] - middle[i]) - (middle[i] - z[i]));
      parabola[kCoefficients + n_ + i] = state[i] - z[i] - bend;
      parabola[kCoefficients + 2 * n_ + i] = bend;
    }
    return parabola;
  }

  bool SetCourse(const Step& substep, double* z) {
    double& longest = z[notes_];
    double* course = z + notes_ + 1;
    Step whole = substep;
    whole.end = substep.horizon;
    if (longest > 0 && longest < std::abs(whole.end - whole.t))
      whole.end = whole.t + std::copysign(longest, substep.h);
    longest = whole.end == substep.horizon ? 0 : 2 * longest;
    // If the whole step fails, one substep may not.
    for (const double end : {whole.end, substep.end}) {
      whole.end = (end - whole.t) / substep.h < 1 ? substep.end : end;
      whole.h = whole.end - whole.t;
      bool converged = StepSlowly(whole, z, Standing(whole.t, z), course);
      if (converged && system_->substeps.slow_reads_fast) {
        const std::vector<double> fast = TrialRun(whole, z, course);
        if (fast.empty() && end != substep.end) continue;
        if (!fast.empty()) converged = StepSlowly(whole, z, fast, course);
      }
      if (converged &&
          (end == substep.end || AllFinite({course, static_cast<size_t>(CourseSize())})))
        return true;
    }
    return false;
  }

  const System& system_;
  int64_t n_;
  int degree_;
  std::unique_ptr<Stepper> fast_, slow_;
  std::vector<int64_t> slow_states_;
  int64_t notes_ = 0;
  std::vector<double> parameters_;
};

}  // namespace

std::unique_ptr<Stepper> NewStepper(const Method& method, const System& system, double rtol) {
  if (method.adaptive || !system->substeps.slow_rates) return method.make(system, rtol);
  return std::make_unique<MultirateStepper>(method, system, rtol);
}

}  // namespace hooke
