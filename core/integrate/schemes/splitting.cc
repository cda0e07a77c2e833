#include "core/integrate/schemes/splitting.h"

#include <algorithm>
#include <cmath>

#include "core/expr/passes/interval.h"

namespace hooke {
namespace {

// The rates without the stores that give only those of positions, which are the velocities again.
const Function& Forces(const System& system) {
  return system.Cached<Function>("forces", [&] {
    Function forces = system->rotations ? System::Tuned(system->rotations->kicks) : system->rates;
    for (Statement& statement : forces.body) {
      std::erase_if(statement.stores, [&](const Store& store) {
        return store.array == forces.arguments[kResult] &&
               RangeOver(statement.loops, store.address).high <
                   static_cast<double>(system->positions);
      });
    }
    return Pruned(std::move(forces));
  });
}

// Whether these states are all positions, or all quaternions.
bool OnlyDrifts(const Definition& system, const Range& states) {
  if (states.high < static_cast<double>(system.positions)) return true;
  const std::optional<Rotations>& rotations = system.rotations;
  return rotations && states.low >= static_cast<double>(rotations->first) &&
         states.high < static_cast<double>(rotations->first + 4 * rotations->count);
}

bool ForcesReadVelocities(const System& system) {
  return system.Cached<bool>("forces read velocities", [&] {
    const Function& forces = Forces(system);
    for (const Statement& statement : forces.body) {
      for (const Node* node : PostOrder(RootsOf(statement))) {
        if (node->op == Op::kLoad && node->array == forces.arguments[kState] &&
            !OnlyDrifts(*system, RangeOver(statement.loops, node->args[0]))) {
          return true;
        }
      }
    }
    return false;
  });
}

// A state, as its positions and all that follows them.
struct Halves {
  Halves(const StepTracer& trace, const View& state)
      : all(state),
        q(state.Part(0, trace.system->positions)),
        v(state.Part(q.size, state.size - q.size)) {}
  View all, q, v;
};

Halves NewState(StepTracer& trace) { return {trace, trace.out.Temporary(trace.n)}; }

// Writes to `moved` where positions `q` and the rest `v` drift in a time `h`, whose middle is at
// `time`.
void Drift(StepTracer& trace, Expr time, Expr h, const View& q, const Entry& v,
           const Halves& moved) {
  const std::optional<Rotations>& rotations = trace.system->rotations;
  if (!rotations) {
    trace.out.Assign(moved.q, [&](Expr i) { return q[i] + h * v(i); });
    trace.out.Assign(moved.v, v);
    return;
  }
  const Halves middle = NewState(trace);
  trace.out.Assign(middle.q, [&](Expr i) { return q[i] + (0.5 * h) * v(i); });
  trace.out.Assign(middle.v, v);
  const View coasted = trace.Evaluate(rotations->coast, trace.Clock(time, h), middle.all);
  const Halves straight = NewState(trace);
  trace.out.Assign(straight.q, [&](Expr i) { return q[i] + h * v(i); });
  trace.out.Assign(straight.v, v);
  trace.AssignAround(moved.all, coasted, [&](Expr i) { return straight.all[i]; });
}

Halves Drifted(StepTracer& trace, Expr time, Expr h, const Halves& state) {
  const Halves moved = NewState(trace);
  Drift(
      trace, time, h, state.q, [&](Expr i) { return state.v[i]; }, moved);
  return moved;
}

View Accelerations(StepTracer& trace, Expr time, const Halves& state) {
  return Halves(trace, trace.Evaluate(Forces(trace.system), trace.Clock(time), state.all)).v;
}

// The accelerations at positions `q` and the velocities `v + h*a`, where `a` is the result.
// `state` holds `q` and a first guess at those velocities.
View ImplicitAccelerations(StepTracer& trace, Expr time, const Halves& state, const View& v, Expr h,
                           int evaluations) {
  View a = Accelerations(trace, time, state);
  for (int k = 1; k < evaluations; ++k) {
    const Halves better = NewState(trace);
    trace.out.Copy(better.q, state.q);
    trace.out.Assign(better.v, [&](Expr i) { return v[i] + h * a[i]; });
    a = Accelerations(trace, time, better);
  }
  return a;
}

Expr TraceSemiImplicitEuler(StepTracer& trace, const StepResults& results) {
  const Halves before(trace, trace.y);
  const View v = trace.out.Temporary(before.v.size);
  const int64_t kicked = trace.system->kick ? before.q.size : 0;
  if (trace.system->kick)
    trace.Evaluate(*trace.system->kick, trace.Clock(trace.t, trace.h), trace.y, v.Part(0, kicked));
  const View a = Accelerations(trace, trace.t, before);
  trace.out.Assign(v.Part(kicked, v.size - kicked),
                   [&](Expr i) { return before.v[i + kicked] + trace.h * a[i + kicked]; });
  Drift(trace, trace.t, trace.h, before.q, [&](Expr i) { return v[i]; }, {trace, results.y});
  return {};
}

// For forces that read only positions, and no bodies: nothing is copied.
void TraceLeanVerlet(StepTracer& trace, const StepResults& results) {
  const Halves before(trace, trace.y);
  const Halves after(trace, results.y);
  const Expr half = 0.5 * trace.h;
  const Expr i = trace.out.graph().Index(0);
  const std::vector<Loop> loops = {{0, 0, after.q.size - 1}};
  const Expr v = before.v[i] + half * trace.memory[i];
  trace.out.Add({loops,
                 {{after.all.array, after.q.Address(i), before.q[i] + trace.h * v},
                  {after.all.array, after.v.Address(i), v}}});
  trace.Evaluate(Forces(trace.system), trace.Clock(trace.end), after.all,
                 results.memory.Part(-after.q.size, trace.n));
  trace.out.Add({loops, {{after.all.array, after.v.Address(i), half * results.memory[i], true}}});
}

void TraceVerlet(StepTracer& trace, const StepResults& results, int evaluations) {
  const Halves before(trace, trace.y);
  const Halves after(trace, results.y);
  const Expr half = 0.5 * trace.h;
  const Halves moved = NewState(trace);
  Drift(
      trace, trace.TimeAt(0.5), trace.h, before.q,
      [&](Expr i) { return before.v[i] + half * trace.memory[i]; }, moved);
  const Halves guess = NewState(trace);
  trace.out.Copy(guess.q, moved.q);
  trace.out.Assign(guess.v, [&](Expr i) { return moved.v[i] + half * trace.memory[i]; });
  const View a = ImplicitAccelerations(trace, trace.end, guess, moved.v, half, evaluations);
  trace.out.Copy(results.memory, a);
  trace.out.Copy(after.q, moved.q);
  trace.out.Assign(after.v, [&](Expr i) { return moved.v[i] + half * a[i]; });
}

void TraceYoshida4(StepTracer& trace, const StepResults& results, int evaluations) {
  const double outer = 1 / (2 - std::cbrt(2.0));
  Halves state(trace, trace.y);
  double elapsed = 0;
  const auto drift = [&](double share) {
    state = Drifted(trace, trace.TimeAt(elapsed + share / 2), share * trace.h, state);
    elapsed += share;
  };
  double owed = 0;
  for (const double weight : {outer, 1 - 2 * outer, outer}) {
    // Two drifts in a straight line are one, but two turns are not.
    if (trace.system->rotations && owed != 0) drift(std::exchange(owed, 0));
    drift(owed + weight / 2);
    const Halves moved = state;
    const View a = ImplicitAccelerations(trace, trace.TimeAt(elapsed), moved, moved.v,
                                         weight / 2 * trace.h, evaluations);
    state.v = trace.out.Map(a.size, [&](Expr i) { return moved.v[i] + (weight * trace.h) * a[i]; });
    owed = weight / 2;
  }
  Drift(trace, trace.TimeAt(1 - owed / 2), owed * trace.h, state.q,
        [&](Expr i) { return state.v[i]; }, {trace, results.y});
}

}  // namespace

Scheme SemiImplicitEulerScheme() {
  return {.key = "semi_implicit_euler",
          .step_work = {.evaluations = 1},
          .step = TraceSemiImplicitEuler,
          .interpolate = HermiteInterpolation};
}

Scheme VerletScheme(const System& system) {
  const int evaluations = ForcesReadVelocities(system) ? 3 : 1;
  const bool lean = evaluations == 1 && system->states == 2 * system->positions;
  return {.key = "verlet",
          .memory_size = system->states - system->positions,
          .start_work = {.evaluations = 1},
          .step_work = {.evaluations = evaluations},
          .in_place = lean,
          .start =
              [](StepTracer& trace) {
                trace.out.Copy(trace.memory, Accelerations(trace, trace.t, {trace, trace.y}));
              },
          .step =
              [evaluations, lean](StepTracer& trace, const StepResults& after) {
                lean ? TraceLeanVerlet(trace, after) : TraceVerlet(trace, after, evaluations);
                return Expr();
              },
          .interpolate = HermiteInterpolation};
}

Scheme Yoshida4Scheme(const System& system) {
  const int evaluations = ForcesReadVelocities(system) ? 5 : 1;
  return {.key = "yoshida4",
          .step_work = {.evaluations = int64_t{3} * evaluations},
          .step =
              [evaluations](StepTracer& trace, const StepResults& after) {
                TraceYoshida4(trace, after, evaluations);
                return Expr();
              },
          .interpolate = HermiteInterpolation};
}

}  // namespace hooke
