// The interface between the driver and a method.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/system/solver_work.h"
#include "core/system/system.h"

namespace hooke {

struct Scheme;

// One step to take. Kernels read the first five members as an array.
struct Step {
  double t = 0;
  double h = 0;    // Negative when time runs backward.
  double end = 0;  // t + h, without the rounding that could carry it past the end of the run.
  double rtol = 0;
  double atol = 0;
  const double* parameters = nullptr;
  const double* modes = nullptr;
  // With substeps: where the scene's present step ends, and the length of a whole substep.
  double horizon = 0;
  double substep = 0;
  // In place of `atol`, one for each state, where the scene gives none. See SquaredError.
  // One may be negative, and then takes back a part of rtol·|y|.
  const double* atols = nullptr;
};

// Equal steps from `anchor`: step k starts at fma(k, h, anchor). Kernels read it as an array.
struct StepRange {
  double anchor = 0;
  double h = 0;
  double first = 0;
  double last = 0;
};

struct Trial {
  // False if an implicit method found no solution.
  bool converged = true;
  // Of an adaptive method: the square of the error in units of the tolerance, and the power of h
  // that the error follows.
  double squared_error = 0;
  int error_order = 0;
  // Whether an implicit method took it, whose errors follow another pattern from step to step.
  bool implicit = false;
  // Whether the quaternions of bodies have length 1 already.
  bool unit = false;
  // Whether an iterative linear solve ended above its tolerance.
  bool inexact = false;
};

// Dense output: the state during a step, as a polynomial in the fraction of the step that has
// passed.
struct Interpolant {
  int degree = 0;
  std::vector<double> coefficients;  // Power k of state i is at k*states + i.

  void Evaluate(double fraction, std::span<double> state) const;
  // Makes it the cubic with these states and rates at the two ends of a step of `h`.
  void SetHermite(double h, std::span<const double> y0, std::span<const double> rates0,
                  std::span<const double> y1, std::span<const double> rates1);
};

struct Work {
  Work& operator+=(const Work& other) {
    evaluations += other.evaluations;
    jacobians += other.jacobians;
    method_changes += other.method_changes;
    solver += other.solver;
    return *this;
  }

  int64_t evaluations = 0;
  int64_t jacobians = 0;
  int64_t method_changes = 0;
  SolverWork solver;
};

// The right side f of a system's equations y' = f(t, y). Use it from one thread at a time.
class RightHandSide {
 public:
  explicit RightHandSide(const System& system);

  // The length of y. It holds positions() positions, as many velocities, and then the rest.
  size_t size() const { return size_; }
  size_t positions() const { return positions_; }
  // Writes f(t, y) to `rates`, with the parameters and modes of `step`.
  void operator()(const Step& step, double t, const double* y, double* rates);

 private:
  size_t size_, positions_;
  LazyMachine rates_;
};

// Trial::squared_error for a step from `y` to `next` with this estimate of each state's error.
// With e_i = error_i/(atol_i + rtol·|y_i|), it is the mean of e_i² under one `atol`. Under `atols`
// it is Σe_i⁴/Σe_i², a mean in which states with no error do not count.
double SquaredError(const Step& step, std::span<const double> y, std::span<const double> next,
                    std::span<const double> error);

// Proposes steps; the driver accepts or rejects them. Owns scratch, so use one per thread.
//
// It works on `z`: the state, and then memory_size() numbers that the method carries from step to
// step. Nothing else lasts between steps, so saving `z` saves the method.
class Stepper {
 public:
  virtual ~Stepper() = default;

  virtual int64_t memory_size() const = 0;

  // Sets up the memory at step.t, at the start and after anything has changed. It is all zero the
  // first time.
  virtual void Start(const Step& step, double* z) = 0;

  // Writes `z` after the step to `next`, with values that are not finite if the model has none. It
  // may make a note of a failure in the memory of `z`.
  virtual Trial Try(const Step& step, double* z, double* next) = 0;

  // The interpolant of the last step tried: at least cubic, and as accurate as the step.
  virtual void Interpolate(const Step& step, const double* z, const double* next,
                           Interpolant& result) = 0;

  // Whether Repeat can take steps of `h` from `z`, faster than Try can one by one.
  virtual bool CanRepeat(double /*h*/, const double* /*z*/) { return false; }
  // Takes all of `range` in place, with the bits that Try would give.
  virtual void Repeat(const StepRange& /*range*/, const Step& /*first*/, double* /*z*/) {}

  // Whether its steps keep particles out of obstacles. If not, the driver does.
  virtual bool SolvesContact() const { return false; }
  // For gradients in reverse: the scheme that Try follows for a step of `h` from `z`, if any.
  virtual const Scheme* SchemeFor(double /*h*/, const double* /*z*/) const { return nullptr; }
  // Repeat, which also writes `z` before each step to `path`. Requires a scheme.
  virtual void RepeatKeeping(const StepRange& /*range*/, const Step& /*first*/, double* /*z*/,
                             double* /*path*/) {}

  // The work done since the last call.
  virtual Work TakeWork() { return std::exchange(work_, {}); }

 protected:
  Work work_;
};

struct Method {
  // What a model must be for the method to apply.
  enum class Needs : uint8_t { kNothing, kSomeSecondOrder, kAllSecondOrder, kOnlyPositions };

  std::string name;
  int order = 1;
  bool adaptive = false;
  bool implicit = false;
  Needs needs = Needs::kNothing;
  // `rtol` is the run's, for a method that chooses by it.
  std::function<std::unique_ptr<Stepper>(const System& system, double rtol)> make;

  // The rest are traits of the built-in methods.
  // Whether each step is one kernel of Stepper::SchemeFor, with no decision taken outside it.
  bool traced = false;
  // Whether it leaves particles and strands to their own solver.
  bool solves_points = false;
  // Whether it carries the momenta of a Lagrangian across a jump in time.
  bool carries_momenta = false;
  // Of the explicit method that stands in for an adaptive one in the reverse sweep: 5 or 8.
  int reverse_order = 8;
};

}  // namespace hooke
