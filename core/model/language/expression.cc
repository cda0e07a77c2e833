#include "core/model/language/expression.h"

#include <algorithm>
#include <charconv>
#include <numbers>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/expr/forms/stable_forms.h"
#include "core/expr/parser/lexer.h"
#include "core/model/language/builtins.h"
#include "core/model/language/indexing.h"
#include "core/model/language/time_rounding.h"
#include "core/system/switches.h"

namespace hooke {
namespace {

using Kind = Syntax::Kind;
using Operator = Syntax::Operator;

// Each bracket is up to this many levels of syntax.
constexpr int64_t kLevelsPerBracket = 5;

Expr NotedAsTruth(Tracer& tracer, Expr truth) {
  if (!truth.is_constant()) tracer.truths.insert(truth.node());
  return truth;
}

// `bound` as a range takes it: 0.3/0.1 is 3.
Expr BesideIndex(Expr bound, Expr index) {
  if (bound.integral() || bound.levels() != 0 || !index.integral()) return bound;
  const Expr whole = Floor(bound + 0.5);
  return Select(LessEqual(Abs(bound - whole), kWholeRounding * Abs(whole)), whole, bound);
}

Expr Compare(Tracer& tracer, Operator op, Expr a, Expr b, const Syntax& whole, const Scope& scope) {
  if ((a.levels() | b.levels()) != 0 && ((a.sources() | b.sources()) & kFromMotion) == 0) {
    a = WithFixedParameters(tracer, a, scope);
    b = WithFixedParameters(tracer, b, scope);
    a = BesideIndex(a, b);
    b = BesideIndex(b, a);
  }
  if (op == Operator::kEqual || op == Operator::kNotEqual) {
    if (!IsStepwise(a) || !IsStepwise(b)) {
      scope.source->Fail(
          whole,
          "`==` and `!=` compare indices and counts; a value that changes smoothly would skip "
          "the match, so compare it with `<` or `>`");
    }
    return op == Operator::kEqual ? Equal(a, b) : 1 - Equal(a, b);
  }
  const bool greater = op == Operator::kGreater || op == Operator::kGreaterEqual;
  const Op kind = op == Operator::kLess || op == Operator::kGreater ? Op::kLess : Op::kLessEqual;
  const auto [lesser, larger] = greater ? std::pair(b, a) : std::pair(a, b);
  if (((a.sources() | b.sources()) & kFromMotion) == 0) return Make(kind, lesser, larger);
  // Two times that are equal up to rounding are equal.
  const Expr rounding = TimeRounding(tracer, a - b, b);
  const Expr truth =
      kind == Op::kLess ? Less(lesser + rounding, larger) : LessEqual(lesser, larger + rounding);
  // The side that moves comes first, so that `x > 1` and `1 > x` share a surface.
  const Expr above = (a.sources() & kFromMotion) != 0 ? a - b : -(b - a);
  const Expr nan = kNan;
  return Marked(SwitchKind::kStep, Select(Equal(a, a), Select(Equal(b, b), truth, nan), nan),
                greater ? above : -above, tracer.Label(scope.source->TextOf(whole)));
}

// `a < b < c` holds where both comparisons do.
Expr Comparisons(Tracer& tracer, const Syntax& chain, const Scope& scope) {
  Expr left = Evaluate(tracer, chain.operands[0], scope);
  Expr truth = 1;
  for (size_t k = 0; k < chain.operators.size(); ++k) {
    const Expr right = Evaluate(tracer, chain.operands[k + 1], scope);
    truth = GuardedMul(truth, Compare(tracer, chain.operators[k], left, right, chain, scope));
    left = right;
  }
  return NotedAsTruth(tracer, truth);
}

// As products, which stay meaningful for the fractional truths of a sliding state.
Expr Logic(Tracer& tracer, const Syntax& chain, const Scope& scope) {
  const bool any = chain.operators[0] == Operator::kOr;
  Expr undecided = 1;
  for (const Syntax& operand : chain.operands) {
    const Expr truth = EvaluateTruth(tracer, operand, Where(scope, undecided));
    undecided = GuardedMul(undecided, any ? 1 - truth : truth);
  }
  return NotedAsTruth(tracer, any ? 1 - undecided : undecided);
}

// `v/abs(v)` is how many write sign(v). Read as that, it has a value at 0 and can slide.
void ReadRatiosAsSigns(Tracer& tracer, const Syntax& product, const Scope& scope,
                       std::vector<Expr>& factors) {
  const auto divides = [&](size_t k) {
    return k > 0 && product.operators[k - 1] == Operator::kDivide;
  };
  for (size_t k = 0; k < factors.size(); ++k) {
    // The magnitude of something that moves is a choice between it and its negative.
    const Expr size = factors[k];
    if (!size.Is(Op::kSelect) || !size.arg(0).Is(Op::kSwitch) ||
        !size.arg(0).arg(1).Same(size.arg(1)) || !size.arg(2).Same(-size.arg(1)))
      continue;
    const Expr v = size.arg(1);
    for (size_t j = 0; j < factors.size(); ++j) {
      if (divides(j) == divides(k) || !(factors[j].Same(v) || factors[j].Same(-v))) continue;
      const Expr sign =
          Marked(SwitchKind::kSign, Sign(v), v, tracer.Label(scope.source->TextOf(product)));
      const Expr ratio = factors[j].Same(v) ? sign : -sign;
      factors[j] = divides(j) ? 1 : ratio;
      factors[k] = divides(k) ? 1 : ratio;
      break;
    }
  }
}

// The factors of `divisor` that may change their sign, each once.
std::vector<Expr> SignedFactorsOf(Expr divisor) {
  std::vector<Expr> sums;
  std::vector<Expr> pending = {divisor};
  absl::flat_hash_set<const Node*> seen;
  while (!pending.empty()) {
    const Expr e = pending.back();
    pending.pop_back();
    if (!seen.insert(e.node()).second) continue;
    const bool magnitude = e.Is(Op::kSelect) && e.arg(2).Same(-e.arg(1));
    if (magnitude) pending.push_back(e.arg(1));
    if (!e.is_constant() && !magnitude && !e.Is(Op::kMul) && !e.Is(Op::kNeg) && !e.Is(Op::kPow) &&
        !e.Is(Op::kSqrt) && !e.Is(Op::kSelect) && !e.Is(Op::kSwitch) && !e.Is(Op::kDiv))
      sums.push_back(e);
    if (e.Is(Op::kMul) || e.Is(Op::kNeg) || e.Is(Op::kPow)) pending.push_back(e.arg(0));
    if (e.Is(Op::kMul)) pending.push_back(e.arg(1));
  }
  return sums;
}

// How many factors of `divisor` change as the model moves, and so may vanish together.
double OrderOfZero(Expr divisor) {
  Folder<double> order([](const Node& node, const Folder<double>::Args& args) {
    const auto of = [&](int k) {
      return (node.args[k].sources() & kFromMotion) == 0 ? 0 : args[k];
    };
    if (node.op == Op::kMul || node.op == Op::kNeg) return of(0) + of(1);
    return node.op == Op::kPow ? of(0) * std::max(std::abs(node.args[1].value()), 1.0) : 1;
  });
  return order(divisor);
}

// A rate such as S/(K + S) looks the same on both sides of its pole, so no estimate of the error
// would notice a step across it.
Expr AsDivisor(Tracer& tracer, Expr divisor, const Syntax& syntax, const Scope& scope,
               double power = 1) {
  Expr marked = divisor;
  for (const Expr sum : SignedFactorsOf(divisor)) {
    if ((sum.sources() & kFromMotion) == 0 || RangeOver(scope.loops, sum).low >= 0) continue;
    const int label = tracer.Label(scope.source->TextOf(syntax));
    const double order = power * (sum.Same(divisor) ? 1 : OrderOfZero(divisor));
    if (order > 1) tracer.definition.pole_orders[label] = order;
    marked = Marked(SwitchKind::kPole, marked, sum, label);
  }
  return marked;
}

bool IsPole(const Node& mark) { return KindOf(mark) == SwitchKind::kPole; }

// The power of two numbers is left for later if a double cannot hold it, as a ratio of two may fit.
Expr PowerOf(Tracer& tracer, Expr base, Expr exponent) {
  const Expr power = Pow(base, exponent);
  if (!power.is_constant()) return exponent.value() < 0 ? StableProduct(power, IsPole) : power;
  if (std::isnormal(power.value()) || !(std::isnormal(base.value()) && base.value() > 0))
    return power;
  return tracer.graph().Intern({.op = Op::kPow, .args = {base, exponent}});
}

Expr Chain(Tracer& tracer, const Syntax& chain, const Scope& scope) {
  if (chain.operators[0] >= Operator::kAnd) return Logic(tracer, chain, scope);
  if (chain.operators[0] >= Operator::kLess) return Comparisons(tracer, chain, scope);
  std::vector<Expr> terms;
  terms.reserve(chain.operands.size());
  for (const Syntax& operand : chain.operands) terms.push_back(Evaluate(tracer, operand, scope));
  if (chain.operators[0] >= Operator::kMultiply) ReadRatiosAsSigns(tracer, chain, scope, terms);
  Expr value = terms[0];
  for (size_t k = 0; k < chain.operators.size(); ++k) {
    const Expr next = terms[k + 1];
    const Operator op = chain.operators[k];
    if (op == Operator::kAdd || op == Operator::kSubtract) {
      value = StableSum(value, op == Operator::kAdd ? next : -next);
    } else {
      value = op == Operator::kMultiply
                  ? value * next
                  : value / AsDivisor(tracer, next, chain.operands[k + 1], scope);
    }
  }
  return chain.operators[0] >= Operator::kMultiply ? StableProduct(value, IsPole) : value;
}

Expr Name(Tracer& tracer, const Syntax& use, const Scope& scope) {
  const std::string local = use.field.empty() ? use.name : use.name + "." + use.field;
  for (auto each = scope.locals.rbegin(); each != scope.locals.rend(); ++each) {
    if (each->first != local) continue;
    if (use.primes > 0 || !use.indices.empty()) {
      scope.source->Fail(
          use, Quoted(local) + " is an index or an argument here, so it takes no prime or index");
    }
    return each->second;
  }
  if (use.name == "t" || use.name == "pi") {
    RequirePlainName(use, scope, use.name == "t" ? "the time" : "a constant");
    return use.name == "t" ? Load(tracer.clock, 0) : std::numbers::pi;
  }
  Symbol* symbol = tracer.Find(use.name);
  if (symbol != nullptr && !symbol->IsCalled()) return symbol->Read(use, scope);
  if (symbol != nullptr || IsBuiltin(use.name)) {
    scope.source->Fail(use, absl::StrCat(Quoted(use.name), " is ",
                                         symbol != nullptr ? symbol->Kind() : "a function",
                                         "; call it, as in ", use.name, "(t)"));
  }
  std::vector<std::string> known = tracer.Names(false);
  for (const auto& each : scope.locals) known.push_back(each.first);
  known.emplace_back("pi");
  if (use.name == "time" || use.name == "T") known.insert(known.begin(), "t");
  scope.source->Fail(use, "unknown name " + Quoted(use.name) + Suggestion(use.name, known));
}

Expr CallOf(Tracer& tracer, const Syntax& call, const Scope& scope) {
  Symbol* symbol = tracer.Find(call.name);
  if (symbol != nullptr && symbol->IsCalled()) return symbol->Read(call, scope);
  if (IsBuiltin(call.name)) return EvaluateBuiltin(tracer, call, scope);
  if (IsPathTerm(call.name)) {
    if (tracer.path_term) return tracer.path_term(call, scope);
    scope.source->Fail(call, Quoted(call.name) +
                                 " reads the whole run, so it can stand only in the cost of "
                                 "`optimize`, under `minimize` or `maximize`");
  }
  if (symbol != nullptr) {
    scope.source->Fail(call,
                       absl::StrCat(Quoted(call.name), " is ", symbol->Kind(),
                                    ", not a function; to multiply, write ", call.name, "*(...)"));
  }
  std::vector<std::string> known = tracer.Names(true);
  for (std::string& name : BuiltinNames()) known.push_back(std::move(name));
  scope.source->Fail(call, "unknown function " + Quoted(call.name) +
                               (call.name == "ln" ? "; `log` is the natural logarithm"
                                                  : Suggestion(call.name, known)));
}

Expr Dispatch(Tracer& tracer, const Syntax& syntax, const Scope& scope) {
  switch (syntax.kind) {
    case Kind::kNumber:
      return syntax.number;
    case Kind::kName:
      return Name(tracer, syntax, scope);
    case Kind::kCall:
      return CallOf(tracer, syntax, scope);
    case Kind::kChain:
      return Chain(tracer, syntax, scope);
    case Kind::kPower: {
      const Expr base = Evaluate(tracer, syntax.operands[0], scope);
      const Expr power = Evaluate(tracer, syntax.operands[1], scope);
      const bool divides = power.value() < 0;
      return PowerOf(
          tracer,
          divides ? AsDivisor(tracer, base, syntax.operands[0], scope, -power.value()) : base,
          power);
    }
    case Kind::kNegate:
      return -Evaluate(tracer, syntax.operands[0], scope);
    case Kind::kNot:
      return NotedAsTruth(tracer, 1 - EvaluateTruth(tracer, syntax.operands[0], scope));
    default:
      scope.source->Fail(syntax.operands[1],
                         "`for` belongs in sum(...), or after the definition of an array");
  }
}

}  // namespace

Expr Evaluate(Tracer& tracer, const Syntax& syntax, const Scope& scope) {
  if (++tracer.depth > kLevelsPerBracket * tracer.limits.nesting) {
    scope.source->Fail(
        syntax, absl::StrCat("definitions are nested here past the limit of ",
                             tracer.limits.nesting, "; list each before the ones that use it"));
  }
  const Expr value = Dispatch(tracer, syntax, scope);
  --tracer.depth;
  if (!std::isfinite(value.value())) ++tracer.non_finite;
  return value;
}

Expr EvaluateTruth(Tracer& tracer, const Syntax& syntax, const Scope& scope) {
  const Expr value = Evaluate(tracer, syntax, scope);
  if (tracer.truths.contains(value.node())) return value;
  if (!IsStepwise(value))
    scope.source->Fail(syntax, Quoted(scope.source->TextOf(syntax)) +
                                   " is not a condition; compare it, as in `y < 0`");
  return 1 - Equal(value, 0);
}

Expr EvaluateField(Tracer& tracer, const std::string& field, const std::string& text,
                   std::optional<Expr> absent, Scope scope) {
  if (text.empty() && absent) return *absent;
  // A large scene is mostly plain numbers.
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && std::isfinite(number))
    return number;
  const Parsed& parsed = tracer.Parse(field, text);
  scope.source = &parsed.source;
  Expr value = Evaluate(tracer, parsed.syntax, scope);
  if (value.sources() == 0) value = WithConstantsFolded(value);
  if (value.is_constant() && !std::isfinite(value.value())) {
    throw BadInput(
        {field}, absl::StrCat(Quoted(text), " is ", std::isnan(value.value()) ? "NaN" : "infinite",
                              ", not a finite number"));
  }
  return value;
}

Expr EvaluateStartingField(Tracer& tracer, const std::string& field, const std::string& text,
                           std::optional<Expr> absent, Scope scope) {
  const Expr value = EvaluateField(tracer, field, text, absent, std::move(scope));
  if ((value.sources() & kFromMotion) != 0) {
    throw BadInput(
        {field},
        Quoted(text) +
            " is read once, before the run, so it can read parameters but not `t` or a state");
  }
  return value;
}

Expr WithConstantsFolded(Expr e) {
  return Rewriter([](const Node& node, const Rewriter::Args& args) {
    const bool folds = node.op >= Op::kNeg && std::ranges::all_of(args, &Expr::is_constant);
    return folds ? Make(node.op, args[0], args[1], args[2]) : Remake(node, args);
  })(e);
}

bool IsStepwise(Expr e) {
  struct Smooth {
    Smooth() = default;
    explicit Smooth(double /*constant*/) {}
    bool is = false;
  };
  if ((e.sources() & kFromMotion) == 0) return true;
  Folder<Smooth> fold([](const Node& node, const Folder<Smooth>::Args& args) {
    Smooth smooth;
    if (node.op == Op::kLoad) {
      smooth.is = (node.array->sources & kFromMotion) != 0;
    } else if (node.op == Op::kSelect) {
      smooth.is = args[1].is || args[2].is;
    } else if (node.op == Op::kSwitch && IsPole(node)) {
      smooth.is = args[0].is;
    } else if (node.op != Op::kSwitch || node.args[0].Same(node.args[1])) {
      smooth.is = args[0].is || args[1].is || args[2].is;
    }
    return smooth;
  });
  return !fold(e).is;
}

Scope Where(const Scope& scope, Expr truth) {
  Scope inner = scope;
  if ((truth.sources() & kFromMotion) == 0 && !truth.Is(1.0)) inner.guards.push_back(truth);
  return inner;
}

size_t ChoiceIn(const std::string& field, const std::string& text,
                const std::vector<std::string>& choices) {
  const auto found = std::find(choices.begin(), choices.end(), text.empty() ? choices[0] : text);
  if (found != choices.end()) return found - choices.begin();
  throw BadInput({field}, absl::StrCat("`", field.substr(field.rfind('.') + 1), "` is ",
                                       Quoted(text), " but must be one of ",
                                       absl::StrJoin(choices, ", "), Suggestion(text, choices)));
}

std::string CheckedName(const std::string& field, const std::string& text) {
  if (IsName(text)) return text;
  throw BadInput(
      {field},
      text.empty()
          ? "this needs a `name`"
          : Quoted(text) +
                " is not a name: it takes letters, digits and `_`, and starts with a letter");
}

void RequirePlainName(const Syntax& use, const Scope& scope, const std::string& kind) {
  if (use.primes == 0 && use.indices.empty() && use.field.empty()) return;
  scope.source->Fail(
      use, absl::StrCat(Quoted(use.name), " is ", kind, ", so it takes no ",
                        use.primes > 0 ? "prime" : (use.field.empty() ? "index" : "field")));
}

}  // namespace hooke
