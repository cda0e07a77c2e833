#include "tests/core/support.h"

namespace hooke {
namespace {

// With x = 2 as a state, so that nothing is folded before the run.
double ValueOf(const std::string& expression, const std::string& more = "") {
  return Last("equations: [x' = 0]\ninitial: {x: 2}\ntime: {until: 1}\noutputs:\n  o: " +
              expression + "\n" + more)
      .at("o");
}

TEST(Expressions, MeanWhatTheyMeanOnPaper) {
  const std::vector<std::pair<std::string, double>> cases = {
      {"-x^2", -4},
      {"x^3^x", 512},
      {"x**-1", 0.5},
      {"1/x", 0.5},
      {"8/x/x", 2},
      {"(-x)^3", -8},
      {"x^-x", 0.25},
      {"x - 1 - 1", 0},
      {"-x*-x", 4},
      {"x^0.5", std::sqrt(2)},
      {"x^1.7", std::pow(2, 1.7)},
      {"x²", 4},
      {"3 − x·x", -1},
      {"mod(-1, x + 1)", 2},
      {"mod(x, -3)", -1},
      {"mod(x/2, 0.1)", 0},
      {"floor(-x/4)", -1},
      {"sign(x - 2)", 0},
      {"atan2(2 - x, -1)", kPi},
      {"atan2(x, -x)", 0.75 * kPi},
      {"exp(-1/(4 - x^2))", 0},
      {"sqrt(x^2 - x*x)", 0},
      {"if(x > 3, log(-x), 7)", 7},
      {"1 < x < 3", 1},
      {"3 < x < 4", 0},
      {"not x > 3 and x >= 2", 1},
      {"x < 0 and log(-x) > 1", 0},
      {"x > 0 or log(-x) > 1", 1},
      {"min(x, 5, 1)", 1},
      {"max(x, 1)", 2},
      {"clamp(x, 3, 4)", 3},
      {"abs(1 - x)", 1},
      {"hypot(x, 3, 6)", 7},
      {"log10(50*x)", 2},
      {"floor(x) == 2", 1},
      {"sum(x*j^2 for j in 1..3)", 28},
      {"sum(j for j in 1..0)", 0},
      {"sum(j for j in 0..4 if j != 3)", 7},
      {"sum(sum(x for j in 0..i) for i in 0..3)", 20},
      {"sum(i*j for i in 1..2 for j in 1..3)", 18},
      {".5e1", 5},
      {"cosh(x)^2 - sinh(x)^2", 1},
      {"tan(atan(x)) + sin(asin(1/x)) + cos(acos(1/x))", 3}};
  for (const auto& [expression, value] : cases)
    EXPECT_NEAR(ValueOf(expression), value, 1e-14) << expression;
}

TEST(Expressions, NanIsNeverHidden) {
  for (const std::string text : {"max(sqrt(-x), 0)", "max(0, sqrt(-x))", "min(1, log(-x))",
                                 "if(sqrt(-x) > 1, 1, 2)", "sign(log(-x))"}) {
    EXPECT_TRUE(std::isnan(ValueOf(text))) << text;
  }
}

TEST(Expressions, NoiseIsAFunctionOfTheSeedAndKeys) {
  EXPECT_EQ(ValueOf("uniform(x, 1)", "seed: 3"), ValueOf("uniform(2, 1)", "seed: 3"));
  EXPECT_NE(ValueOf("uniform(x, 1)", "seed: 3"), ValueOf("uniform(x, 1)", "seed: 4"));
  EXPECT_NE(ValueOf("uniform(x, 1)"), ValueOf("uniform(1, x)"));
  EXPECT_NEAR(ValueOf("sum(uniform(i) for i in 1..40000)/40000"), 0.5, 0.005);
  EXPECT_NEAR(ValueOf("sum(normal(i) for i in 1..40000)/40000"), 0, 0.02);
  EXPECT_NEAR(ValueOf("sum(normal(i)^2 for i in 1..40000)/40000"), 1, 0.03);
  EXPECT_NEAR(ValueOf("sum(normal(i)*normal(i + 1) for i in 1..40000)/40000"), 0, 0.02);
}

TEST(Expressions, ALongOneIsFine) {
  std::string sum = "0";
  for (int i = 1; i < 20'000; ++i) sum += " + " + std::to_string(i) + "*x";
  EXPECT_EQ(ValueOf(sum), 19'999.0 * 20'000);
}

TEST(Parameters, TakeEveryShapeInAnyOrder) {
  const std::string parameters = R"(
parameters:
  total: sum(ramp[i] for i in 1..n)
  ramp[i]: i*slope for i in 1..n
  n: 4
  slope: 0.5
  grid: [[1, 2], [3, slope]]
  next: [2, 0, 1]
)";
  EXPECT_EQ(ValueOf("total", parameters), 5);
  EXPECT_EQ(ValueOf("grid[1][0] + grid[1][1]", parameters), 3.5);
  EXPECT_EQ(ValueOf("sum(i*ramp[next[i] + 1] for i in 0..2)", parameters), 2.5);
  EXPECT_EQ(ValueOf("ramp[floor(x)]", parameters), 1);
  EXPECT_TRUE(std::isnan(ValueOf("ramp[floor(x) + 7]", parameters)));
}

TEST(Tables, InterpolateAndHoldTheirEnds) {
  const std::string tables = R"(
parameters:
  knots[i]: (i - 1)^3 for i in 0..5
tables:
  line: {x: [0, 1, 4], y: [1, 3, 9]}
  steps: {x: [0, 2, 4], y: [1, 3, 9], interpolation: hold}
  curve: {x: [0, 1, 2.5, 3, 5], y: [0, 1, 15.625, 27, 125], interpolation: cubic}
  bowl: {x: [0, 1, 3], y: [0, 1, 9], interpolation: cubic}
  even: {from: -1, to: 4, y: knots, interpolation: cubic}
)";
  const std::vector<std::pair<std::string, double>> cases = {
      {"line(x)", 5},        {"line(-x)", 1},  {"line(9*x)", 9},          {"steps(x)", 3},
      {"steps(x - 0.1)", 1}, {"steps(-x)", 1}, {"curve(x)", 8},           {"curve(x/4)", 0.125},
      {"curve(2*x)", 64},    {"bowl(x)", 4},   {"even(x + 0.5)", 15.625}, {"even(9)", 64}};
  for (const auto& [call, value] : cases) EXPECT_NEAR(ValueOf(call, tables), value, 1e-13) << call;
}

struct Mistake {
  std::string scene;
  std::string place;
  std::string cause;
};

TEST(Mistakes, ArePlacedAndNamed) {
  const std::string rest = "\ninitial: {x: 1}";
  const std::string decay = "equations: [x' = -x]" + rest + "\n";
  const std::string array = "\ninitial:\n  u[i]: 0";
  const std::vector<Mistake> mistakes = {
      {"parameters: {mass: 1}\nequations: [x' = -x/mas]" + rest, "2:21", "did you mean `mass`"},
      {"equations: [x' = -(2*x]" + rest, "1:19", "`)`"},
      {"equations: [x' = 2x]" + rest, "1:19", "`*`"},
      {"equations: [x' = sine(x)]" + rest, "1:18", "did you mean `sin`"},
      {"equations: [x' = atan2(x)]" + rest, "1:18", "takes 2 arguments"},
      {"equations: [dx/dt = -x]" + rest, "1:13", "primes"},
      {"equations: [x'(t) = -x(t)]" + rest, "1:15", "takes no argument"},
      {"equations: [x' + x]" + rest, "1:13", "needs `=`"},
      {"equations: [x' = 1e999]" + rest, "1:18", "range of a double"},
      {"equations: |\n  x' = a\n  a = b\n  b = a" + rest, "3:7", "a -> b -> a"},
      {"equations: [x' = f(x), f(v) = f(v)]" + rest, "1:24", "cycle"},
      {"parameters: {a: b, b: a}\n" + decay, "1:14", "a -> b -> a"},
      {"parameters: {a: sqrt(-1)}\n" + decay, "1:17", "NaN"},
      {"parameters: {a: .nan}\n" + decay, "1:17", "not a finite number"},
      {"parameters: {a: 0, b: 1/a}\n" + decay, "1:23", "`b` is infinite"},
      {"parameters: {a: x}\n" + decay, "1:17", "cannot read"},
      {"parameters: {a: t}\n" + decay, "1:17", "not `t`"},
      {"parameters: {x: 1}\n" + decay, "2:13", "already a parameter"},
      {"parameters: {t: 1}\n" + decay, "1:14", "the time"},
      {"equations: [x' = y']\ninitial: {x: 1, y: 0}", "1:", "missing"},
      {"equations: [x' = 1, x' = 2]" + rest, "1:21", "one too many"},
      {"equations: [x' = 1, x^2 = 4]" + rest, "1:21", "one too many"},
      {"equations: [x' = 1, 2*x' = 4]" + rest, "1:21", "one too many"},
      {"equations: [x'^2 = 1]" + rest, "1:13", "linearly"},
      {"equations:\n  - x' + y' = 1\n  - 0.3*x' + 0.1*3*y' = 0\ninitial: {x: 0, y: 0}", "3:5",
       "singular"},
      {"parameters: {m: 0}\nequations: [m*x'' = -x]" + rest, "2:13", "singular"},
      {"lagrangian: x' - x^2" + rest, "1:13", "singular"},
      {"equations: [x'' = -x]", "1:13", "`x` has no starting value"},
      {"equations: [x' = -x]\ninitial: {x: 1, x': 0}", "2:17", "not a state"},
      {"equations: [x' = -x]\ninitial: {x: 1, xx: 0}", "2:17", "did you mean `x`"},
      {"equations:\n  - u[i]' = u[i+1] for i in 0..9" + array, "2:13", "`u[10]`"},
      {"equations:\n  - u[i]' = u[i/2] for i in 0..9" + array, "2:13", "`u[0.5]`"},
      {"equations:\n  - u[i]' = 1" + array, "2:7", "no range"},
      {"equations:\n  - u[i]' = u for i in 0..9" + array, "2:13", "1 index"},
      {"equations:\n  - u[i]' = 1 for i in 0..9\n  - u[9] = 0" + array, "3:5", "one too many"},
      {"equations:\n  - u[i]' = 1 for i in 0..2.5" + array, "2:27", "whole"},
      {"equations:\n  - u[i]' = 1 for i in 1..1e12" + array, "2:15", "limit"},
      {"equations:\n  - u[i]' = 1 for i in 1..9\ninitial:\n  u[i]: 0 for i in 1..8", "2:5",
       "`u[9]` has no starting value"},
      {decay + "outputs:\n  o: sum(sum(x for i in 1..1e6) for j in 1..1e6)", "4:", "limit"},
      {decay + "outputs:\n  o: " + std::string(5000, '(') + "x" + std::string(5000, ')'),
       "4:", "limit"},
      {decay + "outputs: {o: x''}", "3:14", "beyond `x'`"},
      {decay + "outputs: {x: 2*x}", "3:11", "twice"},
      {decay + "events: [{when: x == 0, stop: true}]", "3:17", "`<` or `>`"},
      {decay + "events: [{when: x, stop: true}]", "3:17", "not a condition"},
      {decay + "events: [{at: 1, every: 2, stop: true}]", "3:10", "exactly one"},
      {decay + "events: [{every: 0, stop: true}]", "3:18", "positive"},
      {decay + "events: [{at: 1, set: {y: 0}}]", "3:24", "no state or parameter"},
      {decay + "tables: {f: {x: [0, 2, 1], y: [0, 0, 0]}}", "3:24", "increasing"},
      {decay + "tables: {f: {x: [0, 1], y: [0]}}", "3:25", "lengths"},
      {With(decay, "dt: 0"), "4:18", "positive"},
      {With(decay, "rtol: 1e-20"), "4:20", "rounding"},
      {With(decay, "method: rk5, dt: 1"), "4:22", "did you mean `rk4`"},
      {With(decay, "method: rk4"), "4:22", "needs a `dt`"},
      {With(decay, "method: verlet, dt: 1"), "4:22", "use `rk4`"},
      {With(decay, "dt: 1, tableau: {a: [[], [1]], b: [1, 1]}"), "4:45", "sum to 1"},
      {With(decay, "dt: 1, tableau: {a: [[1]], b: [1]}"), "4:35", "explicit"},
      {"equations: [x' = normal(t)]" + rest, "1:", "hold it"},
      {"parameters: {n: 2}\nequations:\n  - u[i]' = 1 for i in 1..n\nevents: [{at: 1, set: {n: "
       "3}}]" +
           array,
       "3:27", "changes during"},
      {"particles: [{name: a, position: [0, 0], mass: 0}]", "1:47", "pinned"},
      {"particles: [{name: a, position: [0, 0], velocity: [1, 2, 3]}]", "1:41", "have 2"},
      {"particles: [{name: left, position: [0, 0]}]\nsprings: [{between: [left, lfet], stiffness: "
       "1}]",
       "2:28", "did you mean `left`"},
      {"particles: [{name: a, position: [0, 0]}]\noutputs: {o: a.z}", "2:14", ".x .y .vx .vy"},
      {"name: nothing", "1:", "nothing to simulate"}};
  for (const auto& [scene, place, cause] : mistakes) {
    EXPECT_THAT(Refusal(scene),
                testing::AllOf(testing::StartsWith("s.yaml:" + place), HasSubstr(cause)))
        << scene.substr(0, 200);
  }
}

TEST(Mistakes, HelpersThatDoubleAtEachLevelAreRefused) {
  std::string scene = "initial: {x: 1}\nequations:\n  - x' = f60(1)\n  - f0(v) = v\n";
  for (int k = 1; k <= 60; ++k) {
    absl::StrAppend(&scene, "  - f", k, "(v) = f", k - 1, "(v) + f", k - 1, "(v + 1)\n");
  }
  EXPECT_THAT(Refusal(scene), HasSubstr("limit"));
}

TEST(Counts, CompareWithIndicesAsWholeNumbers) {
  for (const auto& [condition, count] : {std::pair("i == n", 1),
                                         {"i <= n", 4},
                                         {"n - 1 >= i", 3},
                                         {"i == m", 1},
                                         {"i < 2.5", 3},
                                         {"i >= 1e-15", 3}}) {
    EXPECT_EQ(Last(absl::StrCat("parameters: {n: 0.3/0.1, m: 0.7/0.1 - 5}\ntime: {until: 1}\n"
                                "outputs:\n  count: sum(if(",
                                condition, ", 1, 0) for i in 0..n)"))
                  .at("count"),
              count)
        << condition;
  }
}

TEST(Counts, IndexAsWholeNumbers) {
  const Sample end = Last(R"(
parameters: {n: 0.3/0.1}
equations: ["u[i]' = i for i in 0..n"]
initial: {"u[i]": 0}
outputs:
  last: u[n]
  mirrored: sum(i*u[n - i] for i in 0..n)
time: {until: 1})");
  EXPECT_NEAR(end.at("last"), 3, 1e-12);
  EXPECT_NEAR(end.at("mirrored"), 4, 1e-12);
}

TEST(Counts, MayBeWholeUpToRounding) {
  for (const std::string three : {"0.3/0.1", "0.1*3*10"}) {  // Just below, and just above.
    SCOPED_TRACE(three);
    const std::string n = "parameters: {n: " + three + "}\ntime: {until: 1}\n";
    const std::string still = n + "equations: [x' = 0]\ninitial: {x: 0}\n";
    EXPECT_EQ(ModelOf(n + "bodies: [{name: b, count: n, substeps: n, mass: 1, inertia: [1, 1, 1]}]")
                  ->Describe()
                  .state_count(),
              3 * 13);
    EXPECT_EQ(Last(still + "events: [{every: 0.1, count: n, set: {x: x + 1}}]").at("x"), 3);
    EXPECT_EQ(ModelOf(still + "optimize: {vary: [n], minimize: x, iterations: n}")
                  ->objective()
                  ->iterations,
              3);
    EXPECT_EQ(ModelOf(still + "networks: [{name: net, inputs: [x], layers: [n]}]")
                  ->Describe()
                  .parameters(1)
                  .values_size(),
              2 * 3);
    EXPECT_EQ(Refusal(n + "strands: [{name: h, particles: n, from: [0, 0], to: [1, 0], mass: 1, "
                          "stretch: 1}]\nintegrator: {dt: 0.1, solver: cg, solver_iterations: n, "
                          "threads: n}"),
              "accepted");
  }
  EXPECT_THAT(Refusal("bodies: [{name: b, count: 3.0000001, mass: 1, inertia: [1, 1, 1]}]"),
              HasSubstr("is 3.0000001 but must be a whole number"));
}

}  // namespace
}  // namespace hooke
