#include "core/optimize/adjoint/pullbacks.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/expr/passes/fission.h"
#include "core/integrate/schemes/runge_kutta.h"

namespace hooke {
namespace {

constexpr int kCorrectionsAfterNormalizing = 2;

// The arguments of StepPullback::TraceStep. The last three are for Solution.
enum StepPart : uint8_t {
  kTimes,
  kValues,
  kSides,
  kFrom,
  kMoment,
  kSolved,
  kTo,
  kTimesAgain,
  kValuesAgain,
  kFromAgain
};

// The argument at `parameters` must be one of `active`.
Function AdjointFor(const Reversal& reversal, const Function& function,
                    const std::vector<int>& active, int parameters) {
  Function adjoint = Adjoint(System::Tuned(function), active, reversal.guards);
  const auto position = std::find(active.begin(), active.end(), parameters) - active.begin();
  const Array sums = adjoint.arguments[function.arguments.size() + position];
  for (Statement& statement : adjoint.body) {
    std::erase_if(statement.stores, [&](const Store& store) {
      return store.array == sums &&
             !reversal.activity.AnyActive(RangeOver(statement.loops, store.address));
    });
  }
  return Fissioned(Pruned(std::move(adjoint)));
}

Array TimesOf(const StepTracer& trace) { return trace.t.node()->array; }

// Writes the state that `fill` makes to `result`, with its quaternions at length 1.
void Normalized(StepTracer& trace, const View& result,
                const std::function<void(const View&)>& fill) {
  if (!trace.system->rotations) return fill(result);
  const View raw = trace.out.Temporary(trace.n);
  fill(raw);
  const View unit = trace.Evaluate(trace.system->rotations->unit, trace.Clock(trace.end), raw);
  trace.AssignAround(result, unit, [&](Expr i) { return raw[i]; });
}

// The solution x of an implicit step r(x, z, p) = 0, as one more of Newton's corrections:
// x - r_x^-1 r. With x and r_x held constant, its derivative is -r_x^-1 (r_z dz + r_p dp), which by
// the implicit function theorem is that of the solution itself. `again` are the Step, the
// parameters and `z` under names that have no derivative.
View Solution(StepTracer& trace, const Scheme& scheme, View solved,
              const std::array<View, 3>& again) {
  StepTracer equations(trace.system, scheme.memory_size);
  const View x = equations.out.Argument(solved.size);
  scheme.residual(equations, x, equations.out.Argument(solved.size));
  const Function residual = System::Tuned(equations.out.Finish());
  const Jacobian jacobian = JacobianOf(residual, kFrom + 1, kFrom + 2, true);
  Builder& out = trace.out;
  // Normalizing has moved the recorded state off the solution, which is found again first.
  for (int left = trace.system->rotations && solved.size == trace.n ? kCorrectionsAfterNormalizing
                                                                    : 0;
       left >= 0; --left) {
    const Array slopes = out.Temporary(jacobian.pattern->entries());
    const Array values = out.Temporary(solved.size);
    out.Call(jacobian.function, {again[0], again[1], trace.modes, again[2], solved,
                                 left > 0 ? values : View(), slopes});
    if (left == 0)
      out.Call(residual,
               {TimesOf(trace), trace.parameters, trace.modes, trace.y.array, solved, values});
    const View correction = out.Solved({jacobian.pattern, slopes}, values);
    solved = out.Map(solved.size, [&](Expr i) { return solved[i] - correction[i]; });
  }
  return solved;
}

// The three-stage Radau IIA method (Hairer and Wanner, 1996, table IV.5.6).
void RadauEquations(StepTracer& trace, const View& x, const View& residual) {
  const double root = std::sqrt(6.0);
  // The last stage comes first.
  const std::array<double, 3> nodes = {1, kStageNodes[0], kStageNodes[1]};
  const std::array<std::array<double, 3>, 3> rows = {
      {{1.0 / 9, (16 - root) / 36, (16 + root) / 36},
       {(-2 + 3 * root) / 225, (88 - 7 * root) / 360, (296 - 169 * root) / 1800},
       {(-2 - 3 * root) / 225, (296 + 169 * root) / 1800, (88 + 7 * root) / 360}}};
  const int64_t n = trace.n;
  std::array<View, 3> rates;
  for (int j = 0; j < 3; ++j) rates[j] = trace.Rates(trace.TimeAt(nodes[j]), x.Part(j * n, n));
  for (int j = 0; j < 3; ++j) {
    trace.out.Assign(residual.Part(j * n, n), [&](Expr i) {
      return (x[i + j * n] - trace.y[i]) - trace.h * StepTracer::Mix(rows[j], rates, i);
    });
  }
}

}  // namespace

FunctionPullback::FunctionPullback(const System& system, const Reversal& reversal,
                                   const std::string& name, const Function& function)
    : machine_(system, reversal.key + name, [&reversal, &function] {
        const Function adjoint =
            AdjointFor(reversal, function, {kClock, kState, kParameters, kResult}, kParameters);
        Function pullback = adjoint;
        pullback.arguments.erase(pullback.arguments.begin() + kResult);
        return Pruned(std::move(pullback));
      }) {}

const Scheme& StandInScheme(const Method& method, bool implicit) {
  static const auto* const schemes = new std::array<Scheme, 3>{
      Scheme{.key = "radau's stand-in", .implicit = true, .residual = RadauEquations},
      RungeKuttaScheme("dopri5's stand-in", Dopri5Tableau().method),
      RungeKuttaScheme("dop853's stand-in", Dop853Tableau().method)};
  return (*schemes)[implicit ? 0 : (method.reverse_order == 5 ? 1 : 2)];
}

StepPullback::StepPullback(const System& system, const Reversal& reversal, const Scheme& scheme,
                           bool timed, double longest_record)
    : system_(system),
      reversal_(reversal),
      scheme_(scheme),
      key_(reversal.key + scheme.key),
      size_(system->states + scheme.memory_size),
      longest_record_(longest_record),
      whole_(system, key_ + (timed ? " timed" : " whole"),
             [this, timed] { return TraceSingle(false, timed); }),
      within_(system, key_ + " within", [this] { return TraceSingle(true, true); }),
      start_(system, key_ + " start", [this] { return TraceStart(); }),
      in_place_(system, key_ + " in place", [this] { return TraceInPlace(); }),
      forward_(system, key_ + " forward", [this] { return *loops_->forward; }),
      from_records_(system, key_ + " from records", [this] { return *loops_->backward; }),
      from_states_(system, key_ + " from states", [this] { return *loops_->backward; }) {}

const StepLoops& StepPullback::Loops() {
  if (loops_ != nullptr) return *loops_;
  loops_ = &system_.Cached<StepLoops>(key_ + " recording", [this] {
    return TraceStepLoops(SchemeStepper(system_, scheme_).Functions().repeat, TraceInPlace(),
                          reversal_.guards);
  });
  if (loops_->forward && static_cast<double>(loops_->record_size) > longest_record_) {
    loops_ = &system_.Cached<StepLoops>(key_ + " loops", [this] {
      return TraceStepLoops(std::nullopt, TraceInPlace(), reversal_.guards);
    });
  }
  return *loops_;
}

int64_t StepPullback::RecordSize() { return Loops().record_size; }

void StepPullback::Record(Stepper& stepper, const StepRange& range, const Step& first, double* z,
                          double* path) {
  if (!Loops().forward) return stepper.RepeatKeeping(range, first, z, path);
  forward_->Run({&range.anchor, first.parameters, first.modes, z, path},
                range.last - range.first + 1);
}

void StepPullback::Whole(const Step& step, const double* z, const double* solved, double* result,
                         double* weights, const Adjoints& sums) {
  whole_->Run({&step.t, step.parameters, step.modes, z, &step.end, solved, result, sums.times,
               sums.parameters, sums.state, weights});
}

void StepPullback::Within(const Step& step, double time, const double* z, const double* solved,
                          double* result, double* weights, const Adjoints& sums) {
  within_->Run({&step.t, step.parameters, step.modes, z, &time, solved, result, sums.times,
                sums.parameters, sums.state, weights});
}

void StepPullback::Start(const Step& step, double* z, const Adjoints& sums) {
  if (!scheme_.start) return;
  start_->Run({&step.t, step.parameters, step.modes, z, sums.times, sums.parameters, sums.state});
  std::fill(sums.state + system_->states, sums.state + size_, 0);
}

void StepPullback::Batch(const StepRange& range, const Step& first, const double* path,
                         const Adjoints& sums) {
  const auto last = static_cast<int64_t>(range.last - range.first);
  if (Loops().backward) {
    LazyMachine& backward = loops_->forward ? from_records_ : from_states_;
    return backward->Run({&range.anchor, first.parameters, first.modes, path + last * RecordSize(),
                          sums.state, sums.parameters},
                         static_cast<double>(last + 1));
  }
  Step step = first;
  for (int64_t k = last; k >= 0; --k) {
    const double index = range.first + static_cast<double>(k);
    step.t = std::fma(index, range.h, range.anchor);
    step.end = std::fma(index + 1, range.h, range.anchor);
    in_place_->Run(
        {&step.t, step.parameters, step.modes, path + k * size_, sums.state, sums.parameters});
  }
}

Function StepPullback::TraceStep(bool within) const {
  StepTracer trace(system_, scheme_.memory_size);
  Builder& out = trace.out;
  const int64_t n = trace.n;
  const View moment = out.Argument(out.graph().NewArray(1, kFromTime));
  const View solved = out.Argument(&scheme_ == &StandInScheme({}, true) ? 3 * n : size_);
  const View result = out.Argument(within ? n : size_);
  const std::array<View, 3> again = {
      out.Argument(out.graph().NewArray(TimesOf(trace)->size, kFromTime)),
      out.Argument(trace.parameters.size), out.Argument(size_)};
  const View next = within ? out.Temporary(size_) : result;
  const StepResults after{next.Part(0, n), next.Part(n, scheme_.memory_size),
                          out.Temporary(scheme_.stages_size)};
  Normalized(trace, after.y, [&](const View& y) {
    if (scheme_.step) {
      scheme_.step(trace, {y, after.memory, after.stages});
    } else {
      out.Copy(y, Solution(trace, scheme_, solved, again));
    }
  });
  if (!within) return trace.Finish();
  const Interpolation interpolation = scheme_.interpolate(trace, after);
  Normalized(trace, result, [&](const View& y) {
    out.Assign(y, [&](Expr i) {
      const Polynomial polynomial = interpolation(i);
      const Expr fraction = (moment[0] - trace.t) / trace.h;
      Expr value = 0;
      for (size_t k = polynomial.size(); k-- > 0;) value = value * fraction + polynomial[k];
      return value;
    });
  });
  return trace.Finish();
}

Function StepPullback::TraceSingle(bool within, bool timed) const {
  const Function adjoint =
      AdjointFor(reversal_, TraceStep(within), {kTimes, kValues, kFrom, kTo}, kValues);
  Builder out(*system_->graph);
  const std::span all(adjoint.arguments);
  std::vector<View> arguments = out.Arguments(all.first(kTimesAgain));
  for (const int again : {kTimes, kValues, kFrom}) arguments.emplace_back(all[again]);
  for (const View& sums : out.Arguments(all.subspan(kFromAgain + 1))) arguments.push_back(sums);
  if (!timed) arguments[kFromAgain + 1] = View();
  out.Call(adjoint, arguments);
  return out.Finish();
}

Function StepPullback::TraceStart() const {
  StepTracer trace(system_, scheme_.memory_size);
  scheme_.start(trace);
  return AdjointFor(reversal_, trace.Finish(), {kTimes, kValues, kFrom}, kValues);
}

// From the Step, the parameters, the modes and `z`, it updates the adjoints of `z` and of the
// parameters.
Function StepPullback::TraceInPlace() const {
  const Function adjoint = AdjointFor(reversal_, TraceStep(false), {kValues, kFrom, kTo}, kValues);
  Builder out(*system_->graph);
  std::vector<View> arguments = out.Arguments(std::span(adjoint.arguments).first(kMoment));
  const View state = out.Argument(size_);
  const View parameters = out.Argument(arguments[kValues].size);
  const View weights = out.Map(size_, [&](Expr i) { return state[i]; });
  out.Fill(state, 0);
  arguments.resize(kFromAgain + 1);
  arguments.insert(arguments.end(), {parameters, state, weights});
  out.Call(adjoint, arguments);
  return out.Finish();
}

}  // namespace hooke
