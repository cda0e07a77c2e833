#include "core/integrate/splitting.h"

#include <algorithm>
#include <cmath>

#include "core/expr/interval.h"

namespace hooke {
namespace {

// The rates without the stores that give only those of positions, which are the velocities again.
const Function& Forces(const System& system) {
  return system.Cached<Function>("forces", [&] {
    Function forces = system->rates;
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

bool ForcesReadVelocities(const System& system) {
  return system.Cached<bool>("forces read velocities", [&] {
    const Function& forces = Forces(system);
    for (const Statement& statement : forces.body) {
      for (const Node* node : PostOrder(RootsOf(statement))) {
        if (node->op == Op::kLoad && node->array == forces.arguments[kState] &&
            RangeOver(statement.loops, node->args[0]).high >=
                static_cast<double>(system->positions)) {
          return true;
        }
      }
    }
    return false;
  });
}

// A state, as its positions and all that follows them.
struct Halves {
  Halves(const Trace& trace, const View& state)
      : all(state),
        q(state.Part(0, trace.system->positions)),
        v(state.Part(q.size, state.size - q.size)) {}
  View all, q, v;
};

Halves NewState(Trace& trace) { return {trace, trace.out.Temporary(trace.n)}; }

View Accelerations(Trace& trace, Expr time, const Halves& state) {
  return Halves(trace, trace.Evaluate(Forces(trace.system), trace.Clock(time), state.all)).v;
}

// The accelerations at positions `q` and the velocities `v + h*a`, where `a` is the result.
// `state` holds `q` and a first guess at those velocities.
View ImplicitAccelerations(Trace& trace, Expr time, const Halves& state, const View& v, Expr h,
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

Expr TraceSemiImplicitEuler(Trace& trace, const StepResults& results) {
  const Halves before(trace, trace.y);
  const Halves after(trace, results.y);
  const int64_t kicked = trace.system->kick ? before.q.size : 0;
  if (trace.system->kick) {
    trace.Evaluate(*trace.system->kick, trace.Clock(trace.t, trace.h), trace.y,
                   after.v.Part(0, kicked));
  }
  const View a = Accelerations(trace, trace.t, before);
  trace.out.Assign(after.v.Part(kicked, after.v.size - kicked),
                   [&](Expr i) { return before.v[i + kicked] + trace.h * a[i + kicked]; });
  trace.out.Assign(after.q, [&](Expr i) { return before.q[i] + trace.h * after.v[i]; });
  return {};
}

void TraceVerlet(Trace& trace, const StepResults& results, int evaluations) {
  const Halves before(trace, trace.y);
  const Halves after(trace, results.y);
  const Expr half = 0.5 * trace.h;
  const Expr i = trace.out.graph().Index(0);
  const std::vector<Loop> loops = {{0, 0, after.q.size - 1}};
  const Entry v = [&](Expr k) { return before.v[k] + half * trace.memory[k]; };
  trace.out.Add({loops,
                 {{after.all.array, after.q.Address(i), before.q[i] + trace.h * v(i)},
                  {after.all.array, after.v.Address(i), v(i)}}});
  if (evaluations == 1) {
    // The forces then read only positions and write only accelerations, so neither is copied.
    trace.Evaluate(Forces(trace.system), trace.Clock(trace.end), after.all,
                   results.memory.Part(-after.q.size, trace.n));
  } else {
    const Halves guess = NewState(trace);
    trace.out.Copy(guess.q, after.q);
    trace.out.Assign(guess.v, [&](Expr k) { return v(k) + half * trace.memory[k]; });
    trace.out.Copy(results.memory,
                   ImplicitAccelerations(trace, trace.end, guess, trace.out.Map(after.v.size, v),
                                         half, evaluations));
  }
  trace.out.Add({loops, {{after.all.array, after.v.Address(i), half * results.memory[i], true}}});
}

void TraceYoshida4(Trace& trace, const StepResults& results, int evaluations) {
  const double outer = 1 / (2 - std::cbrt(2.0));
  Halves state(trace, trace.y);
  double elapsed = 0;
  double last_weight = 0;
  for (const double weight : {outer, 1 - 2 * outer, outer}) {
    const double drift = (last_weight + weight) / 2;
    elapsed += drift;
    const Halves moved = NewState(trace);
    trace.out.Assign(moved.q, [&](Expr i) { return state.q[i] + (drift * trace.h) * state.v[i]; });
    trace.out.Copy(moved.v, state.v);
    const View a = ImplicitAccelerations(trace, trace.TimeAt(elapsed), moved, state.v,
                                         weight / 2 * trace.h, evaluations);
    state.q = moved.q;
    state.v = trace.out.Map(a.size, [&](Expr i) { return moved.v[i] + (weight * trace.h) * a[i]; });
    last_weight = weight;
  }
  const Halves after(trace, results.y);
  trace.out.Assign(after.q,
                   [&](Expr i) { return state.q[i] + (outer / 2 * trace.h) * state.v[i]; });
  trace.out.Copy(after.v, state.v);
}

}  // namespace

Scheme SemiImplicitEulerScheme(const System& /*system*/) {
  return {.key = "semi_implicit_euler",
          .step_work = {.evaluations = 1},
          .step = TraceSemiImplicitEuler,
          .interpolate = HermiteInterpolation};
}

Scheme VerletScheme(const System& system) {
  const int evaluations = ForcesReadVelocities(system) ? 3 : 1;
  return {.key = "verlet",
          .memory_size = system->states - system->positions,
          .start_work = {.evaluations = 1},
          .step_work = {.evaluations = evaluations},
          .in_place = evaluations == 1,
          .start =
              [](Trace& trace) {
                trace.out.Copy(trace.memory, Accelerations(trace, trace.t, {trace, trace.y}));
              },
          .step =
              [evaluations](Trace& trace, const StepResults& after) {
                TraceVerlet(trace, after, evaluations);
                return Expr();
              },
          .interpolate = HermiteInterpolation};
}

Scheme Yoshida4Scheme(const System& system) {
  const int evaluations = ForcesReadVelocities(system) ? 5 : 1;
  return {.key = "yoshida4",
          .step_work = {.evaluations = int64_t{3} * evaluations},
          .step =
              [evaluations](Trace& trace, const StepResults& after) {
                TraceYoshida4(trace, after, evaluations);
                return Expr();
              },
          .interpolate = HermiteInterpolation};
}

}  // namespace hooke
