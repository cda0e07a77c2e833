#include "core/integrate/schemes/scheme.h"

#include <algorithm>
#include <limits>

#include "core/expr/passes/precision.h"
#include "core/expr/passes/reassociation.h"
#include "core/expr/passes/unroll.h"

namespace hooke {
namespace {

constexpr int kStepEntries = 5;
constexpr int kRangeEntries = 4;

// The positions of a step kernel's arguments.
enum StepArgument : uint8_t { kStepOf, kParametersOf, kModesOf, kBefore, kAfter };

constexpr double kWorkPerStateInPlace = 60;

Function InPlace(const Function& step) {
  const auto merged = [&](Array array) {
    return array == step.arguments[kAfter] ? step.arguments[kBefore] : array;
  };
  Rewriter rewrite([&](const Node& node, const Rewriter::Args& args) {
    return Copied(node, args, merged(node.array));
  });
  Function result{.arguments = {step.arguments.begin(), step.arguments.begin() + kAfter}};
  for (const Statement& statement : step.body) {
    for (Store& store : result.body.emplace_back(Rewritten(statement, rewrite)).stores)
      store.array = merged(store.array);
  }
  return result;
}

}  // namespace

StepTracer::StepTracer(const System& traced, int64_t memory_size)
    : system(traced), out(*traced->graph), n(traced->states) {
  const View step = out.Argument(out.graph().NewArray(kStepEntries, kFromTime));
  t = step[0];
  h = step[1];
  end = step[2];
  rtol = step[3];
  atol = step[4];
  parameters = out.Argument(system->rates.arguments[kParameters]);
  modes = out.Argument(system->rates.arguments[kModes]);
  const View z = out.Argument(n + memory_size);
  y = z.Part(0, n);
  memory = z.Part(n, memory_size);
}

View StepTracer::Clock(Expr time, Expr second) { return out.Vector(std::array{time, second}); }

View StepTracer::Evaluate(const Function& function, const View& clock, const View& state,
                          View result) {
  if (result.array == nullptr) result = out.Temporary(ResultSize(function));
  out.Call(function, {clock, state, parameters, modes, result});
  return result;
}

View StepTracer::Rates(Expr time, const View& state, const View& result) {
  const auto known =
      std::ranges::find_if(remainders_, [&](const auto& each) { return each.first.Same(time); });
  return Evaluate(system->rates, Clock(time, known == remainders_.end() ? 0 : known->second), state,
                  result);
}

Expr StepTracer::TimeAt(double fraction) {
  if (fraction == 1) return end;
  const Expr time = t + fraction * h;
  if (system->compensates_time) remainders_.emplace_back(time, (t - time) + fraction * h);
  return time;
}

Array StepTracer::JacobianAt(Expr time, const View& state) {
  const Jacobian& jacobian = system.RatesJacobian();
  const Array values = out.Temporary(jacobian.pattern->entries());
  out.Call(jacobian.function, {Clock(time), state, parameters, modes, View(), values});
  return values;
}

Matrix StepTracer::Shifted(Array jacobian, Expr shift, Expr scale, bool needs_pivoting) {
  const std::shared_ptr<const Pattern>& pattern = system.RatesJacobian().pattern;
  return {pattern, ShiftedValues(out, *pattern, jacobian, shift, scale), needs_pivoting,
          /*unit_upper=*/true};
}

void StepTracer::AssignAround(const View& state, const View& rotations, const Entry& entry) {
  const int64_t first = system->rotations->first;
  const int64_t last = first + rotations.size;
  out.Assign(state.Part(0, first), entry);
  out.Copy(state.Part(first, rotations.size), rotations);
  out.Assign(state.Part(last, n - last), [&](Expr i) { return entry(i + last); });
}

Expr StepTracer::Mix(std::span<const double> weights, std::span<const View> vectors, Expr i) {
  Expr sum = 0;
  for (size_t k = 0; k < weights.size(); ++k) {
    if (weights[k] != 0) sum += weights[k] * vectors[k][i];
  }
  return sum;
}

Expr StepTracer::SquaredNorm(const View& after, const Entry& error) {
  // The divisions are a loop of their own so that they run in vectors, which an ordered sum cannot.
  const View scaled = out.Map(n, [&](Expr i) {
    constexpr double kLeast = std::numeric_limits<double>::min();
    const Expr relative = rtol * Max(Abs(y[i]), Abs(after[i]));
    const Expr tolerance =
        atols_ == nullptr ? Max(atol, kLeast) + relative : Max(Load(atols_, i) + relative, kLeast);
    // The error is ready last, and a step's two norms share the reciprocal.
    return error(i) * (1 / tolerance);
  });
  const Expr squares = out.Sum(n, [&](Expr i) { return scaled[i] * scaled[i]; });
  if (atols_ == nullptr) return squares * (1.0 / static_cast<double>(std::max<int64_t>(n, 1)));
  const Expr fourths =
      out.Sum(n, [&](Expr i) { return (scaled[i] * scaled[i]) * (scaled[i] * scaled[i]); });
  return fourths / (squares + std::numeric_limits<double>::min());
}

Function StepTracer::Finish() {
  const Function function = out.Finish();
  return system->single_precision ? InSinglePrecision(System::Tuned(function), kFromTime)
                                  : function;
}

Polynomial Nested(Expr y, std::span<const Expr> f) {
  Polynomial p;
  for (size_t k = f.size(); k-- > 0;) {
    if (p.empty()) p.emplace_back();
    p[0] += f[k];
    // Times s for an even k, and times 1 - s for an odd one.
    p.insert(p.begin(), 0);
    for (size_t power = 0; k % 2 == 1 && power < p.size(); ++power) {
      p[power] = (power + 1 < p.size() ? p[power + 1] : 0) - p[power];
    }
  }
  p[0] = y;
  return p;
}

Polynomial Hermite(Expr y0, Expr y1, Expr slope0, Expr slope1) {
  const Expr chord = y1 - y0;
  const Expr first = FiniteOrZero(slope0 - chord);
  const Expr last = FiniteOrZero(slope1 - chord);
  // The slope at the start is kept to its last bit: after a bounce, its sign is all that matters.
  return {y0, Select(Equal(first, 0), chord, slope0), -(2 * first + last), first + last};
}

Interpolation HermiteInterpolation(StepTracer& trace, const StepResults& after) {
  const View f0 = trace.Rates(trace.t, trace.y);
  const View f1 = trace.Rates(trace.end, after.y);
  return [&trace, after, f0, f1](Expr i) {
    return Hermite(trace.y[i], after.y[i], trace.h * f0[i], trace.h * f1[i]);
  };
}

Function Keeping(Function repeat, std::span<const Expr> record) {
  Statement& loop = repeat.body[0];
  Graph& graph = *repeat.arguments[kBefore]->graph;
  const Expr pass = graph.Index(0);
  const Expr first = loop.loops[0].first;
  Rewriter from_zero([&](const Node& node, const Rewriter::Args& args) {
    return node.op == Op::kIndex ? pass + first : Copied(node, args);
  });
  loop = Rewritten(loop, from_zero);
  loop.loops[0] = {0, 0, loop.loops[0].last - first};
  const Array path = repeat.arguments.emplace_back(graph.NewArray(kLongestPath));
  for (int64_t k = 0; k < std::ssize(record); ++k)
    loop.stores.push_back({path, pass * std::ssize(record) + k, from_zero(record[k])});
  return repeat;
}

std::array<Expr, 3> TimesOfStep(const View& range, Expr index) {
  return {Make(Op::kFma, index, range[1], range[0]), range[1],
          Make(Op::kFma, index + 1, range[1], range[0])};
}

SchemeStepper::SchemeStepper(const System& system, Scheme scheme)
    : system_(system),
      scheme_(std::move(scheme)),
      stages_(scheme_.stages_size),
      start_(system, scheme_.key + " start", [this] { return TraceStart(); }),
      step_(system, scheme_.key + " step", [this] { return TraceStep(); }),
      scaled_step_(system, scheme_.key + " scaled step", [this] { return TraceStep(true); }),
      interpolant_(system, scheme_.key + " interpolant", [this] { return TraceInterpolant(); }),
      repeat_(system, scheme_.key + " repeat", [this] { return **repeat_function_; }),
      keep_(system, scheme_.key + " keep", [this] {
        const View z = (*repeat_function_)->arguments[kBefore];
        std::vector<Expr> state(z.size);
        for (int64_t i = 0; i < z.size; ++i) state[i] = z[i];
        return Keeping(**repeat_function_, state);
      }) {}

void SchemeStepper::Start(const Step& step, double* z) {
  if (!scheme_.start) return;
  start_->Run({&step.t, step.parameters, step.modes, z});
  work_ += scheme_.start_work;
}

Trial SchemeStepper::Try(const Step& step, double* z, double* next) {
  Trial trial{.error_order = scheme_.error_order, .implicit = scheme_.implicit, .unit = true};
  if (step.atols == nullptr) {
    step_->Run(
        {&step.t, step.parameters, step.modes, z, next, stages_.data(), &trial.squared_error});
  } else {
    scaled_step_->Run({&step.t, step.parameters, step.modes, z, next, stages_.data(),
                       &trial.squared_error, step.atols});
  }
  work_ += scheme_.step_work;
  return trial;
}

void SchemeStepper::Interpolate(const Step& step, const double* z, const double* next,
                                Interpolant& result) {
  const int64_t size = interpolant_->kernel().sizes().back();
  result.coefficients.resize(size);
  result.degree = size == 0 ? 0 : static_cast<int>(size / system_->states) - 1;
  interpolant_->Run(
      {&step.t, step.parameters, step.modes, z, next, stages_.data(), result.coefficients.data()});
}

bool SchemeStepper::CanRepeat(double /*h*/, const double* /*z*/) {
  if (repeat_function_ == nullptr) {
    repeat_function_ = &system_.Cached<std::optional<Function>>(scheme_.key + " loop",
                                                                [this] { return TraceRepeat(); });
  }
  return repeat_function_->has_value();
}

void SchemeStepper::Repeat(const StepRange& range, const Step& first, double* z) {
  const auto steps = static_cast<int64_t>(range.last - range.first) + 1;
  work_ += {scheme_.step_work.evaluations * steps, scheme_.step_work.jacobians * steps};
  if ((*repeat_function_)->body[0].carried) {
    return repeat_->Run({&range.anchor, first.parameters, first.modes, z},
                        static_cast<double>(steps));
  }
  Step step = first;
  for (int64_t k = 0; k < steps; ++k) {
    const double index = range.first + static_cast<double>(k);
    step.t = std::fma(index, range.h, range.anchor);
    step.end = std::fma(index + 1, range.h, range.anchor);
    repeat_->Run({&step.t, step.parameters, step.modes, z});
  }
}

void SchemeStepper::RepeatKeeping(const StepRange& range, const Step& first, double* z,
                                  double* path) {
  const auto steps = static_cast<int64_t>(range.last - range.first) + 1;
  if ((*repeat_function_)->body[0].carried) {
    return keep_->Run({&range.anchor, first.parameters, first.modes, z, path},
                      static_cast<double>(steps));
  }
  const int64_t size = system_->states + scheme_.memory_size;
  for (int64_t k = 0; k < steps; ++k) {
    std::copy_n(z, size, path + k * size);
    const double index = range.first + static_cast<double>(k);
    Repeat({range.anchor, range.h, index, index}, first, z);
  }
}

StepResults SchemeStepper::AddResults(StepTracer& trace) const {
  const View next = trace.out.Argument(trace.n + scheme_.memory_size);
  return {next.Part(0, trace.n), next.Part(trace.n, scheme_.memory_size),
          trace.out.Argument(scheme_.stages_size)};
}

SchemeStepper::Traced SchemeStepper::Functions() const {
  return {scheme_.start ? std::optional(TraceStart()) : std::nullopt, TraceStep(), TraceRepeat()};
}

Function SchemeStepper::TraceStart() const {
  StepTracer trace(system_, scheme_.memory_size);
  scheme_.start(trace);
  return trace.Finish();
}

Function SchemeStepper::TraceStep(bool own_tolerances) const {
  return system_.Cached<Function>(scheme_.key + (own_tolerances ? " scaled trace" : " trace"), [&] {
    StepTracer trace(system_, scheme_.memory_size);
    const StepResults results = AddResults(trace);
    const Array atols = own_tolerances ? trace.UseOwnTolerances() : nullptr;
    StepResults raw = results;
    if (system_->rotations) raw.y = trace.out.Temporary(trace.n);
    const Expr squared_error = scheme_.step(trace, raw);
    if (system_->rotations) {
      const View unit = trace.Evaluate(system_->rotations->unit, trace.Clock(trace.end), raw.y);
      trace.AssignAround(results.y, unit, [&](Expr i) { return raw.y[i]; });
    }
    const Array error = trace.out.Argument(1);
    if (scheme_.error_order > 0) trace.out.Fill(error, squared_error);
    if (own_tolerances) trace.out.Argument(atols);
    Function step = System::Tuned(trace.Finish());
    if (!system_->single_precision && IsUnrolled(step)) {
      step.body[0] = Reassociated(step.body[0], trace.h, std::span(step.arguments).first(kBefore));
    }
    return step;
  });
}

Function SchemeStepper::TraceInterpolant() const {
  StepTracer trace(system_, scheme_.memory_size);
  const Interpolation interpolation = scheme_.interpolate(trace, AddResults(trace));
  const Expr i = trace.out.graph().Index(0);
  const Polynomial polynomial = interpolation(i);
  const Array coefficients = trace.out.Argument(trace.n * std::ssize(polynomial));
  Statement statement{.loops = {{0, 0, trace.n - 1}}};
  for (const Expr coefficient : polynomial) {
    statement.stores.push_back(
        {coefficients, i + std::ssize(statement.stores) * trace.n, coefficient});
  }
  trace.out.Add(std::move(statement));
  return trace.Finish();
}

// The unrolled step inside a loop, so that the state stays in registers from step to step. Or, for
// a large system, one step in place, which halves the memory that it goes through.
std::optional<Function> SchemeStepper::TraceRepeat() const {
  if (!scheme_.step) return std::nullopt;
  const Function step = TraceStep();
  if (step.body.empty()) return std::nullopt;
  Graph& graph = *system_->graph;
  if (!IsUnrolled(step)) {
    const bool bound_by_memory = Kernel(step, system_->engine).work() <=
                                 kWorkPerStateInPlace * static_cast<double>(system_->states);
    return scheme_.in_place && bound_by_memory && !system_->rotations ? std::optional(InPlace(step))
                                                                      : std::nullopt;
  }
  const View range = graph.NewArray(kRangeEntries, kFromTime);
  const std::array<Expr, 3> times = TimesOfStep(range, graph.Index(0));
  Rewriter rewrite([&](const Node& node, const Rewriter::Args& args) {
    if (node.array == step.arguments[kStepOf])
      return times.at(static_cast<size_t>(args[0].value()));
    return Copied(node, args);
  });
  Statement loop{.loops = {{0, range[2], range[3]}}, .carried = true};
  for (const Store& store : step.body[0].stores) {
    if (store.array != step.arguments[kAfter]) continue;
    loop.stores.push_back({step.arguments[kBefore], store.address, rewrite(store.value)});
  }
  return Function{{range.array, step.arguments[kParametersOf], step.arguments[kModesOf],
                   step.arguments[kBefore]},
                  {loop}};
}

}  // namespace hooke
