// Fits against regression formulas, and against the parameters that made their data.
#include <random>

#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/optimize/optimization.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

using Series = std::vector<double>;

std::string Data(const std::vector<std::pair<std::string, Series>>& columns) {
  const auto number = [](std::string* out, double x) {
    *out += std::isnan(x) ? "NaN" : ExactText(x);
  };
  const auto column = [&](std::string* out, const auto& each) {
    absl::StrAppend(out, "{name: ", each.first, ", values: [",
                    absl::StrJoin(each.second, ", ", number), "]}");
  };
  return "data: [" + absl::StrJoin(columns, ", ", column) + "]";
}

Series Mapped(Series values, const std::function<double(double)>& function) {
  for (double& value : values) value = function(value);
  return values;
}

const Series kLineTimes = {3, 0.5, 1, 4, 1, 2.5, 0};
const Series kLineValues = {6.8, 2.1, 2.9, 9.05, 3.2, 6.1, 1.2};

std::string LineFit(const std::string& fit, const std::string& optimize = "vary: [speed, start]") {
  return "parameters: {speed: 0, start: 0, wind: 0}\nequations: [x' = speed + wind]\ninitial: {x: "
         "start}\n"
         "optimize: {" +
         optimize + ", fit: {" + fit + "}}";
}

// Weighted least squares for a line: the slope, its standard error, and the cost.
std::array<double, 3> Regression(const Series& sigmas) {
  double w = 0;
  double t = 0;
  double x = 0;
  double tt = 0;
  double tx = 0;
  double xx = 0;
  for (size_t k = 0; k < sigmas.size(); ++k) {
    const double weight = 1 / (sigmas[k] * sigmas[k]);
    w += weight;
    t += weight * kLineTimes[k];
    x += weight * kLineValues[k];
    tt += weight * kLineTimes[k] * kLineTimes[k];
    tx += weight * kLineTimes[k] * kLineValues[k];
    xx += weight * kLineValues[k] * kLineValues[k];
  }
  const double spread = tt - t * t / w;
  const double slope = (tx - t * x / w) / spread;
  const double cost = xx - x * x / w - slope * slope * spread;
  return {slope, std::sqrt(cost / static_cast<double>(sigmas.size() - 2) / spread), cost};
}

TEST(Fits, MatchRegressionOnUnsortedAndRepeatedTimesUnderEveryOptimizer) {
  const auto [slope, error, cost] = Regression(Series(kLineTimes.size(), 1));
  for (const std::string method :
       {"levenberg_marquardt", "lbfgs", "adam", "gradient_descent", "global"}) {
    const v1::Optimum fit = OptimumOf(LineFit(
        Data({{"Time", kLineTimes}, {"X", kLineValues}}),
        "iterations: 1000, vary: {speed: {min: -9, max: 9}, start: {min: -9, max: 9}}, method: " +
            method));
    EXPECT_TRUE(fit.converged()) << method;
    EXPECT_NEAR(fit.parameters(0).values(0), slope, 1e-5) << method;
    EXPECT_NEAR(fit.standard_errors(0).values(0) / error, 1, 1e-6) << method;
    EXPECT_NEAR(fit.cost() / cost, 1, 1e-7) << method;
    ASSERT_EQ(fit.series(0).times_size(), 7);
    EXPECT_EQ(fit.series(0).measured(6), 9.05);
    EXPECT_NEAR(fit.series(0).fitted(6) - fit.series(0).fitted(0), 4 * slope, 1e-4);
  }
}

TEST(Fits, WeighBySigmaOfTheMeasuredValues) {
  const Series sigmas = Mapped(kLineValues, [](double x) { return 0.1 * x + 0.01; });
  const auto [slope, error, cost] = Regression(sigmas);
  for (const std::string sigma : {"0.1*x + 0.01", "{x: sd}", "0.1*measured + 0.01"}) {
    const v1::Optimum fit = OptimumOf(LineFit(
        Data({{"t", kLineTimes}, {"x", kLineValues}, {"sd", sigmas}}) + ", sigma: " + sigma));
    EXPECT_NEAR(fit.parameters(0).values(0), slope, 1e-10) << sigma;
    EXPECT_NEAR(fit.standard_errors(0).values(0), error, 1e-10) << sigma;
    EXPECT_NEAR(fit.cost(), cost, 1e-10) << sigma;
  }
}

TEST(Fits, NameParametersThatTheDataCannotTellApart) {
  const v1::Optimum fit = OptimumOf(
      LineFit(Data({{"t", kLineTimes}, {"x", kLineValues}}), "vary: [speed, start, wind]"));
  EXPECT_TRUE(fit.converged());
  EXPECT_TRUE(std::isnan(fit.standard_errors(0).values(0)));
  EXPECT_GT(fit.standard_errors(1).values(0), 0);
  EXPECT_TRUE(std::isnan(fit.standard_errors(2).values(0)));
  EXPECT_THAT(fit.warnings(), testing::Contains(HasSubstr("cannot tell `speed` and `wind` apart")));
}

TEST(Fits, RecoverADecayInAnyUnitsThroughAnOutputWithGaps) {
  for (const auto& [second, gram] : {std::pair{1.0, 1.0}, {1e-9, 1e12}, {1e8, 1e-14}}) {
    const Series times =
        Mapped({0.3, 1, 1.7, 2, 4}, [second = second](double t) { return t * second; });
    Series squares = Mapped(times, [second = second, gram = gram](double t) {
      return std::pow(5 * gram * std::exp(-0.7 * t / second), 2);
    });
    squares[2] = kNan;
    const v1::Optimum fit = OptimumOf(absl::StrCat(
        "parameters: {k: ", 3 / second, ", x0: ", gram,
        "}\nequations: [x' = -k*x]\ninitial: {x: x0}\noutputs: {square: x^2}\n",
        "optimize: {vary: [k, x0], fit: {", Data({{"t", times}, {"square", squares}}), "}}"));
    EXPECT_TRUE(fit.converged()) << second << ": " << fit.stop_reason();
    EXPECT_NEAR(fit.parameters(0).values(0) * second, 0.7, 1e-6) << second;
    EXPECT_NEAR(fit.parameters(1).values(0) / gram, 5, 1e-6) << second;
  }
}

TEST(Fits, ShareParametersBetweenExperiments) {
  Series subject;
  Series dose;
  Series times;
  Series values;
  for (const double t : {1, 2, 4}) {
    for (const double s : {7, 3}) {
      subject.push_back(s);
      dose.push_back(10 * s);
      times.push_back(t);
      values.push_back(10 * s / (s + 1) * std::exp(-0.4 * t));
    }
  }
  const v1::Optimum fit = OptimumOf(
      "parameters: {k: 1, volume: 1, dose: 1}\nequations: [c' = -k*c]\ninitial: {c: dose/volume}\n"
      "optimize: {vary: {k: {}, volume: {each: true, log: true}}, fit: {by: subject, " +
      Data({{"subject", subject}, {"dose", dose}, {"t", times}, {"c", values}}) + "}}");
  ASSERT_EQ(fit.parameters_size(), 3);
  EXPECT_NEAR(fit.parameters(0).values(0), 0.4, 1e-7);
  EXPECT_EQ(fit.parameters(1).experiment(), "7");
  EXPECT_NEAR(fit.parameters(1).values(0), 8, 1e-6);
  EXPECT_EQ(fit.parameters(2).experiment(), "3");
  EXPECT_NEAR(fit.parameters(2).values(0), 4, 1e-6);
  std::string given;
  for (const v1::NamedValues& entry : fit.from_data())
    absl::StrAppend(&given, entry.name(), "@", entry.experiment(), "=", entry.values(0), " ");
  EXPECT_EQ(given, "dose@7=70 dose@3=30 ");
}

TEST(Fits, PassThroughBouncesAndLeaveTheStepsAsTheyAre) {
  const Series times = {0.333, 0.777, 1.234, 1.9};
  const std::string scene =
      kBall + "optimize: {vary: [e], fit: {" +
      Data({{"t", times}, {"y", Mapped(times, [](double t) { return BallHeight(t, 0.78); })}}) +
      "}}";
  for (const std::string integrator : {"method: auto", "dt: 0.1"})
    EXPECT_NEAR(OptimumOf(With(scene, integrator)).parameters(0).values(0), 0.78, 1e-8)
        << integrator;
  // One Euler step of 1 ends at 1 - k, whatever is measured inside it.
  const v1::Optimum euler = OptimumOf(
      "parameters: {k: 0.5}\nequations: [x' = -k*x]\ninitial: {x: 1}\n"
      "integrator: {method: euler, dt: 1}\noptimize: {vary: [k], fit: {" +
      Data({{"t", {0.5, 1}}, {"x", {0.7, 0.5}}}) + "}}");
  EXPECT_DOUBLE_EQ(euler.series(0).fitted(1), 1 - euler.parameters(0).values(0));
}

// A scene that fits `x` to `truth` at 161 times from 0 to `until`, with noise of this size.
std::string CurveFit(const std::string& model, const std::string& optimize, double until,
                     const std::function<double(double)>& truth, double noise = 0) {
  Series times(161);
  for (size_t k = 0; k < times.size(); ++k) times[k] = until * static_cast<double>(k) / 160;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const Series values = Mapped(
      times, [&](double t) { return truth(t) + noise * std::normal_distribution()(random); });
  return absl::StrCat(model, "\noptimize: {", optimize, ", fit: {",
                      Data({{"t", times}, {"x", values}}), "}}");
}

std::string WaveFit(double guess, const std::string& optimize = "vary: [w, A]", double noise = 0) {
  return CurveFit(
      absl::StrCat("parameters: {w: ", guess,
                   ", A: 1}\nequations: [x'' = -w^2*x]\ninitial: {x: A}"),
      optimize, 40, [](double t) { return 2 * std::cos(1.3 * t); }, noise);
}

const std::string kRelaxation =
    "parameters: {k: 1, a: 1, x0: 1}\nequations: [x' = -k*(x - a)]\ninitial: {x: x0}";

TEST(Fits, FindAFrequencyFromAnotherValley) {
  for (const double guess : {1.2, 0.9, 1.7, 4.0, 0.0}) {
    for (const std::string vary :
         {"[w, A]", "[w, A], method: lbfgs", "{w: {min: 0, max: 9}, A: {log: true}}"}) {
      const v1::Optimum fit = OptimumOf(WaveFit(guess, "vary: " + vary, 0.1));
      EXPECT_TRUE(fit.converged()) << guess << vary;
      EXPECT_NEAR(guess == 0 ? std::abs(fit.parameters(0).values(0)) : fit.parameters(0).values(0),
                  1.3, 1e-3)
          << guess << vary;
      EXPECT_THAT(fit.warnings(), testing::IsEmpty());
    }
  }
}

TEST(Fits, PreferTheAliasNearestTheGuess) {
  for (const int seed : {0, 1, 2}) {
    const v1::Optimum fit = OptimumOf(CurveFit(
        absl::StrCat("seed: ", seed,
                     "\nparameters: {a: 1, b: 1, A: 1, w: 4.4, p: 1}\nequations: [y' = "
                     "b]\ninitial: {y: a}\noutputs: {x: y + A*sin(w*t + p)}"),
        "vary: [w, a, b, A, p]", 20,
        [](double t) { return 315 + 1.5 * t + 3 * std::sin(6.3 * t + 0.4); }, 0.1));
    EXPECT_NEAR(std::abs(fit.parameters(0).values(0)), 6.3, 0.01) << seed;
  }
}

TEST(Fits, FindTheirScalesFromGuessesOfOne) {
  for (const auto& [time, size] : {std::pair{700.0, 1.0}, {1e-4, 1e-6}, {1e5, 1e6}}) {
    const auto truth = [time = time, size = size](double t) {
      return size * (20 + 60 * std::exp(-t / time));
    };
    const v1::Optimum fit = OptimumOf(CurveFit(kRelaxation, "vary: [k, a, x0]", 5 * time, truth));
    EXPECT_TRUE(fit.converged()) << time;
    EXPECT_NEAR(fit.parameters(0).values(0) * time, 1, 1e-5) << time;
  }
}

TEST(Fits, LeaveAStartThatOverflowsOrHasNoEffect) {
  const v1::Optimum growth =
      OptimumOf(CurveFit("parameters: {k: 1}\nequations: [x' = k*x]\ninitial: {x: 1}", "vary: [k]",
                         2000, [](double t) { return std::exp(t / 500); }));
  EXPECT_NEAR(growth.parameters(0).values(0), 0.002, 1e-9);
  const v1::Optimum late = OptimumOf(
      CurveFit("parameters: {T: 50}\nequations: [\"x' = if(t < T, 1, -1)\"]\ninitial: {x: 0}",
               "vary: [T]", 10, [](double t) { return 3.3 - std::abs(t - 3.3); }));
  EXPECT_NEAR(late.parameters(0).values(0), 3.3, 1e-7);
}

TEST(Fits, StopAfterOneDescentThatLeavesOnlyNoise) {
  EXPECT_LT(OptimumOf(WaveFit(1.29, "vary: [w, A]", 0.1)).evaluations(), 15);
}

TEST(Fits, ShareGivenIterationsBetweenTheirAttempts) {
  for (const int iterations : {2, 30})
    EXPECT_LE(OptimumOf(WaveFit(0.9, absl::StrCat("vary: [w, A], iterations: ", iterations)))
                  .iterations(),
              iterations);
}

TEST(Fits, SayWhenTheyExplainNothingOrEndOnAPlateau) {
  const v1::Optimum wrong = OptimumOf(WaveFit(3, "vary: {w: {min: 2, max: 4}, A: {}}"));
  EXPECT_THAT(wrong.warnings(), testing::Contains(HasSubstr("explains almost nothing")));
  const v1::Optimum flat = OptimumOf(CurveFit(kRelaxation, "vary: {k: {min: 1}, a: {}, x0: {}}",
                                              16000, [](double t) { return std::exp(-t / 100); }));
  EXPECT_THAT(flat.warnings(),
              testing::Contains(HasSubstr("plateau: the data does not determine `k`")));
  for (const v1::Optimum& fit : {wrong, flat})
    EXPECT_THAT(fit.stop_reason(), testing::Not(HasSubstr("corner")));
}

TEST(Fits, GiveTheSameBitsInAnySlicesAndFromASaveInAnyAttempt) {
  const std::string scene = WaveFit(0.02);
  const std::shared_ptr<const Model> model = ModelOf(scene);
  std::unique_ptr<Optimization> optimization = Optimization::Start(model).value();
  for (int64_t evaluations = 0; !optimization->Advance(Slice::For({})).value();) {
    if (optimization->Best().evaluations() == evaluations) continue;
    evaluations = optimization->Best().evaluations();
    const std::string saved = optimization->Save();
    optimization = Optimization::Start(model).value();
    ASSERT_TRUE(optimization->Restore(saved).ok());
  }
  EXPECT_NEAR(std::abs(optimization->Best().parameters(0).values(0)), 1.3, 1e-6);
  EXPECT_EQ(optimization->Best().DebugString(), OptimumOf(scene).DebugString());
}

TEST(Fits, WarnOfAnEmptyColumn) {
  const std::string scene = LineFit(Data({{"t", {1, 2}}, {"x", {3, 5}}, {"twice", {kNan, kNan}}}));
  EXPECT_THAT(OptimumOf(scene + "\noutputs: {twice: 2*x}").warnings(),
              testing::Contains(HasSubstr("`twice` has no values")));
}

TEST(Fits, HaveAGradient) {
  const v1::Gradient gradient = GradientOf(LineFit(Data({{"t", {1, 2}}, {"x", {3, 5}}})));
  EXPECT_NEAR(gradient.cost(), 34, 1e-12);
  EXPECT_NEAR(gradient.gradient(0).values(0), -26, 1e-10);
  EXPECT_NEAR(gradient.gradient(1).values(0), -16, 1e-10);
}

TEST(Fits, RefuseDataThatTheyCannotUse) {
  const std::string good = Data({{"t", {1, 2}}, {"x", {3, 0}}});
  for (const auto& [fit, words] : std::map<std::string, std::string>{
           {Data({{"year", {1}}, {"x", {3}}}), "no column `t`, `time` or `date`"},
           {Data({{"t", {1}}, {"y", {3}}}), "no values of a state or an output"},
           {Data({{"t", {-1, 1}}, {"x", {3, 4}}}), "outside the run"},
           {good + ", sigma: 0.1*x", "must be finite and positive"},
           {good + ", sigma: speed", "which is varied"},
           {good + ", by: subject", "no column `subject`"},
           {good + ", columns: {z: x}", "`z` is not `t`"}}) {
    EXPECT_THAT(Refusal(LineFit(fit)), HasSubstr(words));
  }
}

}  // namespace
}  // namespace hooke
