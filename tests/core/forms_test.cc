// The functions of the language, formulas that cancel or overflow as typed, draws and clocks.
#include <random>
#include <set>

#include "absl/strings/match.h"
#include "core/expr/passes/derivative.h"
#include "core/jit/kernel.h"
#include "core/model/data/scene_data.h"
#include "core/model/language/expression.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

// A formula in x, which may read the parameters k = 10, n = 200 and zero = 0.
class TypedFormula {
 public:
  explicit TypedFormula(std::string text) : text_(std::move(text)) {
    Builder out(tracer_.graph());
    const View x = out.Argument(tracer_.graph().NewArray(1, kFromState));
    const View given = out.Argument(tracer_.graph().NewArray(3, kFromParameter));
    const Expr f = EvaluateField(
        tracer_, "f", text_, std::nullopt,
        {.locals = {{"x", x[0]}, {"k", given[0]}, {"n", given[1]}, {"zero", given[2]}}});
    const auto backward = [&](Expr e) {
      const auto terms = Gradient(std::array{e}, std::array<Expr, 1>{1},
                                  [&](Array array) { return array == x.array; });
      return terms.empty() ? Expr(0) : terms[0].derivative;
    };
    const Expr slope = Derivative(f, x[0]);
    const std::array results = {f, slope, Derivative(slope, x[0]), backward(f),
                                Derivative(backward(f), x[0])};
    out.Copy(out.Argument(results.size()), out.Vector(results));
    function_ = out.Finish();
    bounds_ = Bounds(function_, std::array{0, 2});
  }

  // The value and two derivatives, and then those two from a reverse sweep, as of a Lagrangian.
  std::array<double, 5> At(double x, Engine engine = Engine::kInterpreted) const {
    std::array<double, 5> results{};
    Machine(std::make_shared<Kernel>(function_, engine)).Run({&x, kGiven.data(), results.data()});
    return results;
  }

  // The bounds of the value, or of a derivative.
  Range Over(double low, double high, int order) const {
    std::array<double, 5> lows{};
    std::array<double, 5> highs{};
    Machine(std::make_shared<Kernel>(bounds_, Engine::kInterpreted))
        .Run({&low, kGiven.data(), lows.data(), &high, highs.data()});
    return {lows[order], highs[order]};
  }

 private:
  static constexpr std::array<double, 3> kGiven = {10, 200, 0};

  std::string text_;
  SceneData data_{v1::Scene()};
  Tracer tracer_{Limits(), 0, data_};
  Function function_;
  Function bounds_;
};

struct Jet {
  double x;
  double value;
  double slope;
  double curvature;
};

void ExpectJets(std::initializer_list<const char*> spellings, std::initializer_list<Jet> jets) {
  for (const char* text : spellings) {
    const TypedFormula formula(text);
    for (const Jet& jet : jets) {
      const std::array expected = {jet.value, jet.slope, jet.curvature, jet.slope, jet.curvature};
      const std::array found = formula.At(jet.x);
      for (size_t k = 0; k < found.size(); ++k) {
        const double floor = k > 0 && expected[k] == 0 ? 1e-14 : 1e-300;
        EXPECT_NEAR(found[k], expected[k], 1e-11 * std::abs(expected[k]) + floor)
            << text << " at " << jet.x << ", result " << k;
      }
    }
  }
}

TEST(Functions, HaveTheirValuesAndDerivatives) {
  const double e = std::exp(0.5);
  const double bell = 2 / std::sqrt(kPi) * std::exp(-0.25);
  ExpectJets({"expm1(x)"}, {{0.5, e - 1, e, e}});
  ExpectJets({"log1p(x)"}, {{0.5, std::log(1.5), 1 / 1.5, -1 / 2.25}});
  ExpectJets({"erf(x)", "1 - erfc(x)"}, {{0.5, std::erf(0.5), bell, -bell}});
  ExpectJets({"asinh(x)"}, {{0.75, std::log(2), 0.8, -0.384}});
  ExpectJets({"acosh(x)"}, {{1.25, std::log(2), 4.0 / 3, -80.0 / 27}});
  ExpectJets({"atanh(x)"}, {{0.6, std::log(2), 1 / 0.64, 1.2 / 0.4096}});
  ExpectJets({"round(x)"}, {{2.5, 3}, {-2.5, -3}, {0.49999999999999994, 0}, {-1.2, -1}});
  ExpectJets({"ceil(x)"}, {{2, 2}, {2.1, 3}, {-1.9, -1}});
  for (const char* text : {"round(x)", "ceil(x)"})
    EXPECT_FALSE(std::signbit(TypedFormula(text).At(-0.3)[0])) << text;
}

TEST(Functions, ThatJumpAreLocated) {
  const Sample end = Last(
      "equations: [x' = 1, a' = round(x), b' = ceil(x), c' = round(t), d' = ceil(t)]\n"
      "initial: {x: -2.2, a: 0, b: 0, c: 0, d: 0}\ntime: {until: 3.9}\n"
      "integrator: {method: rk4, dt: 1.3}");
  EXPECT_NEAR(end.at("a"), -1.4 - 1 + 1 + 0.4, 1e-12);
  EXPECT_NEAR(end.at("b"), -0.4 - 1 + 1 + 1.4, 1e-12);
  EXPECT_NEAR(end.at("c"), 6 + 1.6, 1e-12);
  EXPECT_NEAR(end.at("d"), 6 + 3.6, 1e-12);
}

TEST(Forms, ThatCancelKeepTheirDigits) {
  const double x = 1e-20;
  ExpectJets({"exp(x) - 1", "-1 + exp(x)", "(k*exp(x) - k)/10", "exp(x/2)^2 - 1", "1/exp(-x) - 1",
              "zero + exp(x) - 1", "-(1 - exp(x))"},
             {{x, x, 1, 1}});
  ExpectJets({"log(1 + x)", "log(x + 1)", "log(1 + k*x/10)", "log10(1 + x)*log(10)"},
             {{x, x, 1, -1}});
  ExpectJets({"1 - cos(x)", "cosh(x) - 1"}, {{x, x * x / 2, x, 1}});
  ExpectJets({"(exp(x) - exp(-x))/2"}, {{x, x, 1, x}});
  EXPECT_NEAR(TypedFormula("1 - erf(x)").At(10)[0] / std::erfc(10), 1, 1e-14);
  EXPECT_NEAR(TypedFormula("k - 10 + exp(x)").At(-50)[0] / std::exp(-50), 1, 1e-14);
}

TEST(Forms, ThatAreZeroOverZeroHaveTheirLimits) {
  const double e = std::exp(-3.0);
  const Jet far = {-10, 3 / (1 - e), (1 - 4 * e) / (1 - e) / (1 - e) / 10,
                   e * (1 + 5 * e) / std::pow(1 - e, 3) / 100};
  ExpectJets(
      {"0.1*(x + 40)/(1 - exp(-(x + 40)/10))", "-0.1*(x + 40)/(exp(-(x + 40)/k) - 1)",
       "(0.1*x + 4)/(1 - exp(-0.1*x - 4))", "(40 + x)/k/(1 - exp(-x/k - 40/k))",
       "1/(1 - exp((-40 - x)/10))*(x + 40)/10", "(x + 40)*(10 - 10*exp(-4 - x/10))^-1",
       "0.1*(x + 40)*exp((x + 40)/10)/(exp((x + 40)/10) - 1)", "(x + 40)/(-k*expm1(-(x + 40)/k))"},
      {{-40, 1, 0.05, 1.0 / 600}, {-40 + 1e-12, 1, 0.05, 1.0 / 600}, far, {9960, 1000, 0.1, 0}});
  // Goldman, Hodgkin and Katz; Planck; Einstein.
  ExpectJets({"x*(3 - exp(-x))/(1 - exp(-x))", "x*(3*exp(x) - 1)/(exp(x) - 1)"},
             {{0, 2, 2, 1.0 / 3}, {-800, -800, 1, 0}, {800, 2400, 3, 0}});
  ExpectJets({"x^3/(exp(x) - 1)"}, {{0, 0, 0, 2}, {1000, 0, 0, 0}});
  ExpectJets({"x^2*exp(x)/(exp(x) - 1)^2", "(x/2/sinh(x/2))^2"},
             {{0, 1, 0, -1.0 / 6}, {1000, 0, 0, 0}});
  ExpectJets({"(1 - exp(-2*x))/x"}, {{0, 2, -2, 8.0 / 3}});
  // Bateman's curve where its two rates meet.
  ExpectJets({"(exp(-x*k) - exp(-k))/(1 - x)*exp(10)"}, {{1, 10, -50, 1000.0 / 3}});
  ExpectJets({"sin(x)/x", "sin(pi*x/pi)/x", "sin(x/k)*k/x + 0.99*(cos(x) - 1)/3"},
             {{0, 1, 0, -1.0 / 3}});
  ExpectJets({"sin(x)/x"}, {{kPi / 2, 2 / kPi, -4 / kPi / kPi, 16 / std::pow(kPi, 3) - 2 / kPi}});
  ExpectJets({"(1 - cos(x))/x^2", "(1 - cos(x))/(x*x)", "(cos(x) - 1)/x/(-x)"},
             {{0, 0.5, 0, -1.0 / 12}, {1e-9, 0.5, -1e-9 / 12, -1.0 / 12}});
  ExpectJets({"tanh(x)/x", "atan(x)/x"}, {{0, 1, 0, -2.0 / 3}});
  ExpectJets({"tan(x)/x", "x/tanh(x)", "x*cosh(x)/sinh(x)"}, {{0, 1, 0, 2.0 / 3}});
  ExpectJets({"sinh(x)/x", "asin(x)/x", "x/sin(x)"}, {{0, 1, 0, 1.0 / 3}});
  ExpectJets({"log(1 + x)/x"}, {{0, 1, -0.5, 2.0 / 3}});
  ExpectJets({"(x - k)/log(x/k)"}, {{10, 10, 0.5, -1.0 / 60}});
}

TEST(Forms, ThatOverflowHaveTheirValues) {
  const double tail = std::exp(-400.0);
  ExpectJets(
      {"exp(x)/(1 + exp(x))", "1/(1 + exp(-x))", "(1 + exp(-x))^-1", "k*exp(x)/(k + k*exp(x))",
       "exp(x + k)/(exp(k) + exp(k + x))", "exp(x/2)/(2*cosh(x/2))", "1/(exp(x) + 1)*exp(x)",
       "exp(x)/(2 + (exp(x) - 1))", "exp(x)/(1 + exp(x) + zero*exp(-k))"},
      {{0, 0.5, 0.25, 0}, {2000, 1, 0, 0}, {-2000, 0, 0, 0}, {-400, tail, tail, tail}});
  ExpectJets({"exp(x)/(exp(x) + exp(2*x - 900) + exp(900))"}, {{900, 1.0 / 3, 0, -2.0 / 9}});
  ExpectJets({"log(1 + exp(x))", "log1p(exp(x))", "log(exp(x + k) + exp(k)) - k"},
             {{0, std::log(2), 0.5, 0.25}, {2000, 2000, 1, 0}});
  ExpectJets({"log(1 + exp(x))"}, {{-400, tail, tail, tail}});
  ExpectJets({"sinh(800*x)/sinh(800)"}, {{1, 1, 800, 640000}});
  ExpectJets({"log(cosh(x))"}, {{-2000, 2000 - std::log(2), -1, 0}});
  ExpectJets(
      {"sinh(x)/cosh(x)", "(exp(x) - exp(-x))/(exp(x) + exp(-x))", "(exp(2*x) - 1)/(exp(2*x) + 1)"},
      {{0, 0, 1, 0}, {2000, 1, 0, 0}, {-2000, -1, 0, 0}});
  ExpectJets({"1/cosh(x)^2", "cosh(x)^-2", "(1/cosh(x))^2", "4*exp(2*x)/(1 + exp(2*x))^2"},
             {{0, 1, 0, -2}, {200, 4 * tail, -8 * tail, 16 * tail}, {-2000, 0, 0, 0}});
  ExpectJets({"cosh(x - 1)/cosh(x)", "2*exp(-x - 1)*sinh(x)"}, {{2000, std::exp(-1), 0, 0}});
}

TEST(Forms, HillTermsTakeAnyPower) {
  ExpectJets(
      {"x^n/(k^n + x^n)", "(x/k)^n/(1 + (x/k)^n)", "1/(1 + (k/x)^n)", "x^200/(10^200 + x^200)"},
      {{0, 0, 0, 0}, {10, 0.5, 5, -0.5}, {-10, 0.5, -5, -0.5}, {1e4, 1, 0, 0}});
  ExpectJets({"1e-9^n/(1e-9^n + x^n)", "1e-9^200/(x^200 + 1e-9^200)"},
             {{0, 1, 0, 0}, {1, 0, 0, 0}});
  ExpectJets({"x^20/(1e-9^20 + x^20)"}, {{1e-9, 0.5, 5e9, -5e18}, {1e30, 1, 0, 0}});
  ExpectJets({"1/(1 + k^x)", "k^-x/(1 + k^-x)"}, {{-2000, 1, 0, 0}, {2000, 0, 0, 0}});
  ExpectJets({"1/(1 + (x/k)^-n)"}, {{0, 0, 0, 0}, {10, 0.5, 5, -0.5}, {1e4, 1, 0, 0}});
  ExpectJets({"1/(1 + (k/x)^(zero + 1))"}, {{0, 0, 0.1, -0.02}});
}

TEST(Forms, AreFoundThroughHelpers) {
  const Sample end = Last(R"yaml(
parameters: {V: -40, z: 900}
equations: |
  u = (V + 40)/10
  e = exp(-u)
  bose = 1/(1 - e)
  trap(a, b) = a/(exp(a/b) - 1)
  big[i] = exp(z*i) for i in 1..2
  share[i] = big[i]/(1 + big[i]) for i in 1..2
  x' = 0
initial: {x: "trap(0, 4)"}
outputs: {a: u*bose, b: "trap(V + 40, 5)", c: "share[2]"}
time: {until: 1}
)yaml");
  EXPECT_THAT(end, testing::IsSupersetOf(Sample{{"a", 1}, {"b", 5}, {"c", 1}, {"x", 4}}));
}

TEST(Forms, KeepThePolesThatAreReal) {
  const std::string start = "initial: {x: 1, y: 0}\ntime: {until: 2}\nequations: [x' = -1, y' = ";
  for (const char* rate : {"1/(1 - exp(-x))", "x/(exp(x) - 1)^2", "exp(x)/(2 - 2.5*exp(-x))"})
    EXPECT_FALSE(Simulate(With(start + rate + "]\n", "dt: 0.03")).status.ok()) << rate;
  EXPECT_NEAR(Last(start + "x/(1 - exp(-x)) - x/(exp(x) - 1) + 1]")["y"], 2, 1e-7);
}

TEST(Forms, HaveTightBoundsAndTheSameBitsCompiled) {
  std::mt19937_64 random(1);
  const auto unit = [&] { return static_cast<double>(random() >> 11) * 0x1p-52 - 1; };
  for (const char* text :
       {"x/(1 - exp(-x/k))", "sin(x)/x", "(1 - cos(x))/x^2", "exp(x)/(1 + exp(x))",
        "log(1 + exp(x))", "sinh(x)/cosh(x)", "1/cosh(x)^2", "(x*x)^n/(k^n + (x*x)^n)", "erf(x)",
        "erfc(x)", "asinh(x)", "expm1(-x*x)", "log(1 + x*x)", "acosh(2 + x*x)",
        "atanh(0.9*tanh(x))", "round(x)", "ceil(x)"}) {
    const TypedFormula formula(text);
    const auto compiled = formula.At(0.7, Engine::kCompiled);
    EXPECT_EQ(compiled, formula.At(0.7)) << text;
    for (int trial = 0; trial < 24; ++trial) {
      const double middle = trial % 4 == 0 ? 0 : unit() * std::pow(10, 1.5 + 2 * unit());
      const double radius = std::pow(10, 0.5 + 3 * unit());
      const std::array bounds = {formula.Over(middle - radius, middle + radius, 0),
                                 formula.Over(middle - radius, middle + radius, 1),
                                 formula.Over(middle - radius, middle + radius, 2)};
      Range seen = {kInfinity, -kInfinity};
      for (int k = -6; k <= 7; ++k) {
        const auto at = formula.At(k == 7 ? std::clamp(0.0, middle - radius, middle + radius)
                                          : middle + radius * k / 6);
        seen = {std::min(seen.low, at[0]), std::max(seen.high, at[0])};
        for (int order = 0; order < 3; ++order) {
          const double slack = 1e-12 * (1 + std::abs(at[order]));
          ASSERT_FALSE(at[order] < bounds[order].low - slack ||
                       at[order] > bounds[order].high + slack)
              << text << ", order " << order << ", around " << middle << " by " << radius;
        }
      }
      const double far = std::max(std::abs(middle) - radius, 1.0);
      const double waves =
          absl::StrContains(text, ")/x") ? std::min(radius * radius, 4.0) / far : 0;
      EXPECT_LE(bounds[0].high - bounds[0].low, 3.01 * (seen.high - seen.low) + waves + 1e-12)
          << text << " around " << middle << " by " << radius;
    }
  }
}

const std::string kDrawing = R"(
discrete: {a: 0, b: 0, total: 0, "v[i]": 0 for i in 0..1}
equations: [x' = 0, kick(size) = size*normal()]
initial: {x: 0}
time: {until: 400, every: 1}
events:
  - {every: 1, set: {a: normal(), b: kick(1), "v[i]": uniform()}}
  - {at: [3, 3], set: {total: uniform() - total}}
)";

TEST(Draws, AreNewAtEachFiringAndPlace) {
  const std::vector<Sample> samples = Samples(kDrawing);
  std::set<double> distinct;
  double squares = 0;
  double products = 0;
  for (const Sample& sample : samples) {
    for (const char* name : {"a", "b", "v[0]", "v[1]"}) distinct.insert(sample.at(name));
    squares += sample.at("a") * sample.at("a") / 401;
    products += sample.at("a") * sample.at("b") / 401;
  }
  EXPECT_EQ(distinct.size(), 4 * 401);
  EXPECT_NEAR(squares, 1, 0.25);
  EXPECT_NEAR(products, 0, 0.2);
  EXPECT_NE(samples.back().at("total"), 0);
  EXPECT_EQ(Last(kDrawing), samples.back());
  EXPECT_NE(Last(kDrawing + "seed: 1").at("a"), samples.back().at("a"));
}

TEST(Draws, GoOnAlikeInARestoredSession) {
  const auto model = ModelOf(kDrawing);
  const auto first = model->StartSession().value();
  Reach(*first, Goal::Time(7.5));
  const auto restored = model->RestoreSession(first->Save()).value();
  Reach(*restored, Goal::Time(400));
  EXPECT_EQ(Present(*restored), Last(kDrawing));
}

TEST(Clocks, AgreeWithTheirTimeOnPaper) {
  const std::string scene = R"yaml(
parameters: {t0: 0, h: 0.1}
discrete: {down: 0, up: 0, rest: 0, late: 0}
tables: {steps: {from: t0, to: t0 + 0.7, y: [0, 1, 2, 3, 4, 5, 6, 7], interpolation: hold}}
equations: [s = t - t0, x' = floor(s/h)]
initial: {x: 0}
outputs:
  n: floor(s/0.1)
  per: floor(10*s)
  c: ceil(s/h)
  m: mod(s, 0.1)
  duty: mod(s, 1) < 0.3
  reached: s >= 3*h
  passed: s > 0.3
  held: steps(t)
events: [{every: h, set: {down: floor(s/h), up: ceil(s/0.1), rest: "mod(s, h)", late: s >= 0.7}}]
time: {start: t0, until: t0 + 30, every: h}
)yaml";
  for (const char* origin : {"t0: 0", "t0: 2460000.5", "t0: -3"}) {
    std::string text = scene;
    const std::vector<Sample> samples = Samples(text.replace(text.find("t0: 0"), 5, origin));
    ASSERT_EQ(samples.size(), 301);
    for (int k = 0; k <= 300; ++k) {
      const auto number = [](auto value) { return static_cast<double>(value); };
      const Sample expected = {{"down", k},
                               {"up", k},
                               {"n", k},
                               {"per", k},
                               {"c", k},
                               {"m", 0},
                               {"rest", 0},
                               {"late", number(k >= 7)},
                               {"duty", number(k % 10 < 3)},
                               {"reached", number(k >= 3)},
                               {"passed", number(k > 3)},
                               {"held", std::min(k, 7)}};
      ASSERT_THAT(samples[k], testing::IsSupersetOf(expected)) << origin << ", tick " << k;
    }
    EXPECT_NEAR(samples.back().at("x"), 0.1 * 299 * 300 / 2, 1e-4);
  }
}

}  // namespace
}  // namespace hooke
