// Methods written once, as code that traces a step.
//
// For a small system the trace is unrolled into straight-line code, forces and linear algebra
// included, and for a large one it stays a sequence of loops. A scheme sees no difference.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/integrate/stepper.h"

namespace hooke {

// The stated size of an array that holds a state for each of any number of steps.
inline constexpr int64_t kLongestPath = int64_t{1} << 40;

// The arguments of a stepper's kernels, and the vector operations that methods are made of.
class StepTracer {
 public:
  // The kernel's arguments are the Step, the parameters, the modes and `z`; add any others to
  // `out`.
  StepTracer(const System& traced, int64_t memory_size);

  // The clock of a system's function.
  View Clock(Expr time, Expr second = 0);
  // The time at `fraction` of the step.
  Expr TimeAt(double fraction);
  // `function` of the system at this time and state, into `result` or a new vector.
  View Evaluate(const Function& function, const View& clock, const View& state, View result = {});
  View Rates(Expr time, const View& state, const View& result = {});
  // The values of the system's Jacobian.
  Array JacobianAt(Expr time, const View& state);
  // shift*I - scale*J.
  Matrix Shifted(Array jacobian, Expr shift, Expr scale, bool needs_pivoting);

  // state[i] = entry(i), but for `rotations`, which are its quaternions and perhaps its spins.
  void AssignAround(const View& state, const View& rotations, const Entry& entry);

  // The sum of weights[k]*vectors[k][i], in order.
  static Expr Mix(std::span<const double> weights, std::span<const View> vectors, Expr i);
  // Gives each state its own absolute tolerance, from an array for the caller to add as an
  // argument.
  Array UseOwnTolerances() { return atols_ = out.Temporary(n); }
  // SquaredError for a step from `y` to `after`.
  Expr SquaredNorm(const View& after, const Entry& error);

  // The kernel, in the system's precision.
  Function Finish();

  const System& system;
  Builder out;
  const int64_t n;
  Expr t, h, end, rtol, atol;
  View parameters, modes;
  View y, memory;

 private:
  Array atols_ = nullptr;
  // The times that TimeAt gave, each with what rounding took from it.
  std::vector<std::pair<Expr, Expr>> remainders_;
};

// The coefficients of an interpolant for one state, lowest power first.
using Polynomial = std::vector<Expr>;

// The polynomial in s with the nested form y + s(f0 + (1-s)(f1 + s(f2 + (1-s)(f3 + ...)))).
Polynomial Nested(Expr y, std::span<const Expr> f);
// The cubic with these values and slopes (by the fraction of the step) at its ends. A slope that is
// not finite is replaced by that of the chord.
Polynomial Hermite(Expr y0, Expr y1, Expr slope0, Expr slope1);

// What a traced step writes.
struct StepResults {
  View y, memory;
  View stages;  // Kept for the interpolant.
};

// The interpolant of each state, given its position.
using Interpolation = std::function<Polynomial(Expr)>;

// Writes the equations that the state `x` after an implicit step brings to zero.
using Residual = std::function<void(StepTracer&, const View& x, const View& residual)>;

struct Scheme {
  std::string key;  // Tells its kernels from those of other schemes.
  int64_t memory_size = 0;
  int64_t stages_size = 0;
  Work start_work;
  Work step_work;
  int error_order = 0;  // 0 for a fixed step.
  bool implicit = false;
  // Whether the step is still right if it writes over what it starts from.
  bool in_place = false;

  // Fills the trace's memory. May be empty if there is none.
  std::function<void(StepTracer&)> start;
  // Returns the squared error, if the scheme is adaptive.
  std::function<Expr(StepTracer&, const StepResults&)> step;
  std::function<Interpolation(StepTracer&, const StepResults&)> interpolate;
  // In place of `step`, for a method that solves for its step. Gradients in reverse need it.
  Residual residual;
};

// Cubic Hermite interpolation, from new evaluations at both ends.
Interpolation HermiteInterpolation(StepTracer& trace, const StepResults& after);

// The first three members of the Step with this index in a StepRange.
std::array<Expr, 3> TimesOfStep(const View& range, Expr index);

// A carried loop of steps with one more argument, to which it writes `record` before each.
Function Keeping(Function repeat, std::span<const Expr> record);

// Runs a scheme. A method with decisions to take between kernels derives from it.
class SchemeStepper : public Stepper {
 public:
  SchemeStepper(const System& system, Scheme scheme);

  int64_t memory_size() const override { return scheme_.memory_size; }
  void Start(const Step& step, double* z) override;
  Trial Try(const Step& step, double* z, double* next) override;
  void Interpolate(const Step& step, const double* z, const double* next,
                   Interpolant& result) override;
  bool CanRepeat(double h, const double* z) override;
  void Repeat(const StepRange& range, const Step& first, double* z) override;
  const Scheme* SchemeFor(double /*h*/, const double* /*z*/) const override { return &scheme_; }
  void RepeatKeeping(const StepRange& range, const Step& first, double* z, double* path) override;

  // What Start, Try and Repeat run, for those who run it in another way.
  struct Traced {
    std::optional<Function> start;
    Function step;
    std::optional<Function> repeat;
  };
  Traced Functions() const;

 protected:
  double* stages() { return stages_.data(); }

 private:
  StepResults AddResults(StepTracer& trace) const;
  Function TraceStart() const;
  Function TraceStep(bool own_tolerances = false) const;
  Function TraceInterpolant() const;
  std::optional<Function> TraceRepeat() const;

  const System& system_;
  const Scheme scheme_;
  std::vector<double> stages_;
  LazyMachine start_, step_, scaled_step_, interpolant_, repeat_, keep_;
  const std::optional<Function>* repeat_function_ = nullptr;
};

}  // namespace hooke
