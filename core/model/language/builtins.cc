#include "core/model/language/builtins.h"

#include <map>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/forms/stable_forms.h"
#include "core/model/language/expression.h"
#include "core/model/language/indexing.h"
#include "core/model/language/time_rounding.h"
#include "core/system/switches.h"

namespace hooke {
namespace {

constexpr size_t kAny = SIZE_MAX;

// One call of a function whose arguments are plain values.
struct Call {
  // `value`, marked as a switch that is named after this call.
  Expr Switch(SwitchKind kind, Expr value, Expr surface) const {
    if ((surface.sources() & kFromMotion) == 0) return value;
    return Marked(kind, value, surface, tracer.Label(scope.source->TextOf(syntax)));
  }

  // The larger or the smaller of two values, and NaN if either is.
  Expr Extreme(bool larger, Expr a, Expr b) const {
    if (a.integral() && b.integral()) return larger ? Max(a, b) : Min(a, b);
    const Expr surface = larger ? b - a : a - b;
    return Select(Switch(SwitchKind::kKink,
                         Select(Equal(b, b), larger ? Less(a, b) : Less(b, a), 1), surface),
                  b, a);
  }

  Expr FloorOf(Expr a) const {
    return Switch(SwitchKind::kFloor, Floor(a + Min(TimeRounding(tracer, a, a), 0.25)), a);
  }

  // The arguments. A call with none in a `set` is keyed by its firing, its place and its indices.
  std::vector<Expr> NoiseKeys() const {
    if (!x.empty() || scope.draws == nullptr) return x;
    std::vector<Expr> keys = scope.draws->NextKeys(tracer);
    for (const Loop& loop : scope.loops) keys.push_back(tracer.graph().Index(loop.level));
    return keys;
  }

  // Uniform in (0, 1), and independent of that of any other keys or `stream`.
  Expr Noise(double stream, const std::vector<Expr>& keys) const {
    Expr value = Make(Op::kHash, tracer.seed, stream);
    for (const Expr key : keys) value = Make(Op::kHash, value, key);
    return value;
  }

  Tracer& tracer;
  const Syntax& syntax;
  const Scope& scope;
  std::vector<Expr> x;
};

struct Builtin {
  size_t least = 1;
  size_t most = 1;
  std::function<Expr(const Call&)> value;
};

Builtin Plain(Op op) {
  const auto arity = static_cast<size_t>(Arity(op));
  return {arity, arity,
          [op](const Call& c) { return Make(op, c.x[0], c.x.size() > 1 ? c.x[1] : Expr()); }};
}

// A value that a double cannot hold is left for later, as a ratio of two such values may fit.
Builtin Exponential(Op op) {
  return {1, 1, [op](const Call& c) {
            const Expr value = Make(op, c.x[0]);
            const bool fits = !value.is_constant() || std::isnormal(value.value()) ||
                              !std::isnormal(c.x[0].value());
            return fits ? value : c.tracer.graph().Intern({.op = op, .args = {c.x[0]}});
          }};
}

Builtin Extreme(bool larger) {
  return {2, kAny, [larger](const Call& c) {
            Expr value = c.x[0];
            for (size_t k = 1; k < c.x.size(); ++k) value = c.Extreme(larger, value, c.x[k]);
            return value;
          }};
}

Expr Magnitude(const Call& c, Expr a) {
  if ((a.sources() & kFromMotion) == 0) return Abs(a);
  return Select(c.Switch(SwitchKind::kKink, LessEqual(0, a), a), a, -a);
}

// The root of a square has a corner, like `abs`.
Expr SquareRoot(const Call& c) {
  const Expr a = c.x[0];
  return a.Is(Op::kMul) && a.arg(0).Same(a.arg(1)) ? Magnitude(c, a.arg(0)) : Sqrt(a);
}

Expr Remainder(const Call& c) {
  // Min keeps the product from fusing with the difference, so that mod(1, 0.1) is 0.
  const Expr rest = c.x[0] - Min(c.x[1] * c.FloorOf(c.x[0] / c.x[1]), kInfinity);
  return SnappedToZero(c.tracer, rest, 2 * c.x[0]);
}

// -whole, which is never -0.
Expr Opposite(Expr whole) { return whole.integral() ? -whole : 1 - (whole + 1); }

// Halves go away from 0. Adding a full 0.5 would also round up the number just below that.
Expr Rounded(const Call& c) {
  if (c.x[0].integral()) return c.x[0];
  const Expr size = c.FloorOf(Abs(c.x[0]) + std::nextafter(0.5, 0.0));
  return Select(Less(c.x[0], 0), Opposite(size), size);
}

Expr Signum(const Call& c) {
  return c.Switch(SwitchKind::kSign, Sign(SnappedToZero(c.tracer, c.x[0], 0)), c.x[0]);
}

Expr LogOfOnePlus(const Call& c) {
  return c.x[0].Is(Op::kExp) ? StableLog(1 + c.x[0]) : Log1p(c.x[0]);
}

Expr CommonLogarithm(const Call& c) {
  const Expr natural = StableLog(c.x[0]);
  return natural.Same(Log(c.x[0])) ? Make(Op::kLog10, c.x[0]) : std::numbers::log10e * natural;
}

// Box and Muller's transform.
Expr NormalDraw(const Call& c) {
  const std::vector<Expr> keys = c.NoiseKeys();
  return Sqrt(-2 * Log(c.Noise(1, keys))) * Cos(2 * std::numbers::pi * c.Noise(2, keys));
}

Expr Length(const Call& c) {
  if (c.x.size() == 2 && c.x[0].is_constant() && c.x[1].is_constant())
    return std::hypot(c.x[0].value(), c.x[1].value());
  Expr sum = 0;
  for (const Expr a : c.x) sum += a * a;
  return Sqrt(sum);
}

const std::map<std::string, Builtin>& Builtins() {
  static const auto* const builtins = new std::map<std::string, Builtin>{
      {"sin", Plain(Op::kSin)},
      {"cos", Plain(Op::kCos)},
      {"tan", Plain(Op::kTan)},
      {"asin", Plain(Op::kAsin)},
      {"acos", Plain(Op::kAcos)},
      {"atan", Plain(Op::kAtan)},
      {"atan2", Plain(Op::kAtan2)},
      {"sinh", Exponential(Op::kSinh)},
      {"cosh", Exponential(Op::kCosh)},
      {"tanh", Plain(Op::kTanh)},
      {"exp", Exponential(Op::kExp)},
      {"asinh", Plain(Op::kAsinh)},
      {"acosh", Plain(Op::kAcosh)},
      {"atanh", Plain(Op::kAtanh)},
      {"expm1", Plain(Op::kExpm1)},
      {"log", {1, 1, [](const Call& c) { return StableLog(c.x[0]); }}},
      {"log1p", {1, 1, LogOfOnePlus}},
      {"log10", {1, 1, CommonLogarithm}},
      {"erf", Plain(Op::kErf)},
      {"erfc", Plain(Op::kErfc)},
      {"sqrt", {1, 1, SquareRoot}},
      {"abs", {1, 1, [](const Call& c) { return Magnitude(c, c.x[0]); }}},
      {"sign", {1, 1, Signum}},
      {"floor", {1, 1, [](const Call& c) { return c.FloorOf(c.x[0]); }}},
      {"ceil", {1, 1, [](const Call& c) { return Opposite(c.FloorOf(-c.x[0])); }}},
      {"round", {1, 1, Rounded}},
      {"mod", {2, 2, Remainder}},
      {"min", Extreme(false)},
      {"max", Extreme(true)},
      {"clamp",
       {3, 3,
        [](const Call& c) { return c.Extreme(false, c.Extreme(true, c.x[0], c.x[1]), c.x[2]); }}},
      {"hypot", {2, kAny, Length}},
      {"uniform", {0, kAny, [](const Call& c) { return c.Noise(0, c.NoiseKeys()); }}},
      {"normal", {0, kAny, NormalDraw}},
      // These two take their arguments as syntax.
      {"if", {}},
      {"sum", {}},
  };
  return *builtins;
}

void CheckCount(const Syntax& call, const Scope& scope, size_t least, size_t most) {
  const size_t given = call.operands.size();
  if (given >= least && given <= most) return;
  scope.source->Fail(
      call, absl::StrCat(Quoted(call.name), " takes ", most == kAny ? "at least " : "", least,
                         least == 1 ? " argument" : " arguments", ", not ", given));
}

Expr If(Tracer& tracer, const Syntax& call, const Scope& scope) {
  CheckCount(call, scope, 3, 3);
  const Expr truth = EvaluateTruth(tracer, call.operands[0], scope);
  const Expr yes = Evaluate(tracer, call.operands[1], Where(scope, truth));
  return Blend(truth, yes, Evaluate(tracer, call.operands[2], Where(scope, 1 - truth)));
}

// A sum is an array of its own, with an entry for each pass of the outer loops that it depends on.
Expr Sum(Tracer& tracer, const Syntax& call, const Scope& scope) {
  if (call.operands.size() != 1 || call.operands[0].kind != Syntax::Kind::kFor) {
    scope.source->Fail(call, "a sum is written as sum(x[j] for j in 0..n-1)");
  }
  const std::vector<Syntax>& parts = call.operands[0].operands;
  Scope inner = scope;
  Expr included = 1;
  for (const Syntax& clause : std::span(parts).subspan(1)) {
    if (clause.kind == Syntax::Kind::kRange) {
      EnterRange(tracer, clause, inner);
      continue;
    }
    const Expr truth = EvaluateTruth(tracer, clause.operands[0], inner);
    included = GuardedMul(included, truth);
    inner = Where(inner, truth);
  }
  const Expr term = Blend(included, Evaluate(tracer, parts[0], inner), 0);

  const std::span<const Loop> own = std::span(inner.loops).subspan(scope.loops.size());
  uint16_t levels = term.levels();
  for (const Loop& loop : own) levels |= loop.first.levels() | loop.last.levels();
  std::vector<Loop> loops = LoopsFor(levels, scope.loops);
  const Flattening entry = Flatten(tracer.graph(), loops);
  tracer.CheckCount(static_cast<double>(entry.count), "sums", scope.source->At(call));
  loops.insert(loops.end(), own.begin(), own.end());

  const Array total =
      tracer.graph().NewArray(std::max<int64_t>(entry.count, 1), term.sources() | kFromParameter);
  tracer.Define(total,
                {Zeros(total), {.loops = loops, .stores = {{total, entry.position, term, true}}}});
  return Load(total, entry.position);
}

}  // namespace

bool IsBuiltin(const std::string& name) { return Builtins().contains(name); }

bool IsPathTerm(const std::string& name) {
  return name == "at" || name == "integral" || name == "highest" || name == "lowest";
}

std::vector<std::string> BuiltinNames() {
  std::vector<std::string> names;
  for (const auto& builtin : Builtins()) names.push_back(builtin.first);
  return names;
}

std::vector<Expr> EvaluateArguments(Tracer& tracer, const Syntax& call, const Scope& scope,
                                    size_t least, size_t most) {
  CheckCount(call, scope, least, most);
  std::vector<Expr> values;
  values.reserve(call.operands.size());
  for (const Syntax& operand : call.operands) values.push_back(Evaluate(tracer, operand, scope));
  return values;
}

Expr EvaluateBuiltin(Tracer& tracer, const Syntax& call, const Scope& scope) {
  if (call.name == "if") return If(tracer, call, scope);
  if (call.name == "sum") return Sum(tracer, call, scope);
  const Builtin& builtin = Builtins().at(call.name);
  return builtin.value(
      {tracer, call, scope, EvaluateArguments(tracer, call, scope, builtin.least, builtin.most)});
}

}  // namespace hooke
