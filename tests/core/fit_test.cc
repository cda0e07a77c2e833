// Fits against regression formulas, and against the parameters that made their data.
#include "absl/strings/str_join.h"
#include "core/base/text.h"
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
