#include "core/integrate/schemes/lie.h"

#include "core/integrate/schemes/runge_kutta.h"

namespace hooke {
namespace {

class LieStep {
 public:
  explicit LieStep(StepTracer& trace) : trace_(trace), rotations_(*trace.system->rotations) {}

  void Into(const View& result) {
    const View start = Quaternions(trace_.y);
    Evaluate(0, trace_.y);
    const View second = Stage(0.5, {0.5}, Turned(start, {0.5}));
    Stage(0.5, {0, 0.5}, Turned(start, {0, 0.5}));
    Stage(1, {0, 0, 1}, Turned(Quaternions(second), {-0.5, 0, 1}));
    const View halfway = Turned(start, {3.0 / 12, 2.0 / 12, 2.0 / 12, -1.0 / 12});
    Combine(Rk4Tableau().b, Turned(halfway, {-1.0 / 12, 2.0 / 12, 2.0 / 12, 3.0 / 12}), result);
  }

 private:
  View Quaternions(const View& state) const {
    return state.Part(rotations_.first, 4 * rotations_.count);
  }
  View Spins(const View& state) const {
    return state.Part(rotations_.first + 4 * rotations_.count, 3 * rotations_.count);
  }

  void Evaluate(double node, const View& state) {
    rates_.push_back(trace_.Rates(node == 0 ? trace_.t : trace_.TimeAt(node), state));
    spins_.push_back(Spins(state));
  }

  // `from`, turned by h times this mixture of the stages' spins.
  View Turned(const View& from, const std::vector<double>& weights) {
    const View state = View(trace_.out.Temporary(Rotations::kStatesEach * rotations_.count))
                           .Part(-rotations_.first, trace_.n);
    trace_.out.Copy(Quaternions(state), from);
    trace_.out.Assign(Spins(state),
                      [&](Expr i) { return trace_.h * StepTracer::Mix(weights, spins_, i); });
    return trace_.Evaluate(rotations_.turn, trace_.Clock(trace_.t), state);
  }

  void Combine(const std::vector<double>& weights, const View& quaternions, const View& result) {
    trace_.AssignAround(result, quaternions, [&](Expr i) {
      return trace_.y[i] + trace_.h * StepTracer::Mix(weights, rates_, i);
    });
  }

  View Stage(double node, const std::vector<double>& weights, const View& quaternions) {
    const View state = trace_.out.Temporary(trace_.n);
    Combine(weights, quaternions, state);
    Evaluate(node, state);
    return state;
  }

  StepTracer& trace_;
  const Rotations& rotations_;
  std::vector<View> rates_, spins_;
};

}  // namespace

Scheme LieRk4Scheme(const System& system) {
  Scheme scheme = RungeKuttaScheme("lie_rk4", Rk4Tableau());
  if (!system->rotations) return scheme;
  scheme.step = [](StepTracer& trace, const StepResults& after) {
    LieStep(trace).Into(after.y);
    return Expr();
  };
  return scheme;
}

}  // namespace hooke
