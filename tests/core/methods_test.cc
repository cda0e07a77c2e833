#include "core/integrate/methods.h"

#include "core/base/text.h"
#include "core/integrate/driver/driver.h"
#include "core/model/compare.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

// Nonlinear, coupled, time-dependent and with forces that read velocities. x = sin(t), y =
// exp(-t/2).
const std::string kManufactured = R"(
equations:
  - x'' = -x + x'*y*y - cos(t)*exp(-t) + sin(y') + sin(exp(-t/2)/2)
  - y'' = y/4 + x*x - sin(t)^2 + x'*y' + cos(t)*exp(-t/2)/2
initial: {x: 0, x': 1, y: 1, y': -0.5}
)";

// Over the whole path, with samples between the steps too.
double WorstError(const std::vector<Sample>& samples) {
  double worst = 0;
  for (const Sample& s : samples) {
    const double t = s.at("t");
    worst = std::max({worst, std::abs(s.at("x") - std::sin(t)), std::abs(s.at("x'") - std::cos(t)),
                      std::abs(s.at("y") - std::exp(-t / 2)),
                      std::abs(s.at("y'") + std::exp(-t / 2) / 2)});
  }
  return worst;
}

class EachMethod : public testing::TestWithParam<size_t> {
 protected:
  const Method& method() const { return BuiltInMethods()[GetParam()]; }

  double ErrorWithStep(double dt) const {
    const std::string scene = kManufactured + "time: {until: 4, every: 0.037}";
    if (!method().adaptive)
      return WorstError(
          Samples(With(scene, "method: " + method().name + ", dt: " + ExactText(dt))));
    // The driver would choose the steps, so this takes the stepper by hand.
    const auto model = ModelOf(scene);
    const System& system = *model->request().system;
    const auto stepper = method().make(system, 1e-8);
    std::vector<double> z = {0, 1, 1, -0.5};
    z.resize(z.size() + stepper->memory_size());
    std::vector<double> next = z;
    std::vector<Sample> samples;
    stepper->Start({}, z.data());
    for (double t = 0; t < 4; t += dt) {
      EXPECT_TRUE(stepper->Try({t, dt, t + dt, 1e-9, 1e-9}, z.data(), next.data()).converged);
      z.swap(next);
      samples.push_back({{"t", t + dt}, {"x", z[0]}, {"y", z[1]}, {"x'", z[2]}, {"y'", z[3]}});
    }
    return WorstError(samples);
  }
};

TEST_P(EachMethod, ConvergesAtItsOrder) {
  const double dt = method().order > 5 ? 0.25 : (method().adaptive ? 0.0625 : 0.0125);
  ASSERT_GT(ErrorWithStep(dt / 2), 5e-15) << "rounding hides the slope";
  EXPECT_NEAR(std::log2(ErrorWithStep(dt) / ErrorWithStep(dt / 2)), method().order,
              method().order > 4 ? 0.4 : 0.2);
}

TEST(AdaptiveMethods, MeetTheToleranceAtEverySample) {
  for (const std::string& method : kAdaptive) {
    for (const double tolerance : {1e-5, 1e-8, 1e-11}) {
      const std::string integrator =
          method + ", rtol: " + ExactText(tolerance) + ", atol: " + ExactText(tolerance);
      EXPECT_LT(
          WorstError(Samples(With(kManufactured + "time: {until: 4, every: 0.01}", integrator))),
          30 * tolerance)
          << integrator;
    }
  }
}

TEST_P(EachMethod, GivesTheSameBitsHoweverItIsRunOrSampled) {
  const std::string scene = kManufactured + "events: [{at: 1.005, set: {x: 0}}]\n";
  const std::string integrator = "method: " + method().name + ", dt: 0.01";
  const Sample expected =
      Last(With(scene + "time: {until: 3}", integrator + ", engine: interpreted"));
  EXPECT_EQ(Last(With(scene + "time: {until: 3}", integrator + ", engine: compiled")), expected);
  EXPECT_EQ(Samples(With(scene + "time: {until: 3, every: 0.0037}", integrator)).back(), expected);

  const auto model = ModelOf(With(scene + "time: {until: 3}", integrator));
  auto simulation = model->StartSession().value();
  while (simulation->Advance(Goal::End(), Slice::For(std::chrono::seconds(0)), nullptr).value() ==
         Progress::kUnfinished) {
    simulation = model->RestoreSession(simulation->Save()).value();
  }
  EXPECT_EQ(Present(*simulation), expected);
}

TEST_P(EachMethod, RunsBackward) {
  const Sample end =
      Last(With("equations: [x'' = -x + t]\ninitial: {x: 3, x': 1}\ntime: {start: 2, until: -1}",
                "method: " + method().name + ", dt: 0.001"));
  EXPECT_NEAR(end.at("x"), std::cos(3) - 1, method().order == 1 ? 5e-3 : 1e-6);
  EXPECT_EQ(end.at("t"), -1);
}

TEST_P(EachMethod, NeverLooksPastTheEnd) {
  const Sample end =
      Last(With("equations: [x'' = sqrt(0.7 - t)]\ninitial: {x: 0}\ntime: {until: 0.7}",
                "method: " + method().name + ", dt: 0.001"));
  EXPECT_NEAR(end.at("x'"), 2 * std::pow(0.7, 1.5) / 3, 1e-3);
}

TEST_P(EachMethod, StartsQuadraticDragFromRest) {
  const Sample end = Last(With(R"(
equations:
  - x'' = -hypot(x', y')*x'
  - y'' = 1 - hypot(x', y')*y'
initial: {x: 0, y: 0}
time: {until: 2})",
                               "method: " + method().name + ", dt: 0.001"));
  EXPECT_NEAR(end.at("y'"), std::tanh(2), method().order == 1 ? 1e-3 : 1e-6);
}

TEST_P(EachMethod, WorksInSinglePrecision) {
  const std::string integrator = "method: " + method().name + ", dt: 0.01";
  const Sample single = Last(With(kOscillator, integrator + ", precision: float"));
  EXPECT_EQ(single.at("x"), static_cast<float>(single.at("x")));
  EXPECT_NEAR(single.at("x"), Last(With(kOscillator, integrator)).at("x"), 2e-4);
}

TEST_P(EachMethod, AssumesNoUnitOfTime) {
  const auto end = [&](const std::string& unit) {
    return Last(With("parameters: {T: " + unit +
                         "}\nequations: [x'' = -sin(x)/T^2]\ninitial: {x: 1}\ntime: {until: 5*T}",
                     "method: " + method().name + ", dt: T/50"))
        .at("x");
  };
  EXPECT_NEAR(end("1e-15"), end("1"), 1e-6);
  EXPECT_NEAR(end("1e15"), end("1"), 1e-6);
}

INSTANTIATE_TEST_SUITE_P(Methods, EachMethod, testing::Range<size_t>(0, BuiltInMethods().size()),
                         [](const auto& info) { return BuiltInMethods()[info.param].name; });

TEST(Methods, TableausMeetTheirOrderConditions) {
  EXPECT_EQ(OrderOf(HeunTableau()), 2);
  EXPECT_EQ(OrderOf(Rk4Tableau()), 4);
  EXPECT_EQ(OrderOf(Dopri5Tableau().method), 5);
  EXPECT_EQ(OrderOf(Dop853Tableau().method), 8);
}

TEST(Methods, AFifthOrderTableauKeepsItsOrderBetweenSteps) {
  // Butcher's, of 1964.
  const std::string tableau =
      "tableau: {a: [[], [1/4], [1/8, 1/8], [0, -1/2, 1], [3/16, 0, 0, 9/16], "
      "[-3/7, 2/7, 12/7, -12/7, 8/7]], b: [7/90, 0, 32/90, 12/90, 32/90, 7/90]}, dt: ";
  const auto error = [&](const std::string& dt) {
    return WorstError(
        Samples(With(kManufactured + "time: {until: 4, every: 0.037}", tableau + dt)));
  };
  EXPECT_NEAR(std::log2(error("0.05") / error("0.025")), 5, 0.3);
}

TEST(Methods, AStepperOfYourOwnGetsEventsAndSampling) {
  const Method own =
      FunctionMethod("own", 2, [](const RatesFunction& f, double t, double h, auto y, auto next) {
        std::vector<double> k(y.size());
        f(t, y, k);
        for (size_t i = 0; i < y.size(); ++i) next[i] = y[i] + h / 2 * k[i];
        f(t + h / 2, next, k);
        for (size_t i = 0; i < y.size(); ++i) next[i] = y[i] + h * k[i];
      });
  const auto model =
      Model::Build(SceneOf(With(kBall + "time: {until: 2, every: 0.03}", "method: own, dt: 0.1")),
                   {}, {own})
          .value();
  const Outcome outcome = Simulate(*model);
  ASSERT_EQ(outcome.samples.size(), 68);
  for (const Sample& sample : outcome.samples)
    EXPECT_NEAR(sample.at("y"), BallHeight(sample.at("t")), 1e-12);
}

TEST(Methods, AStepThatReadsTheStateKeepsTheOrder) {
  for (const std::string name : {"rk4", "abm4"}) {
    const auto error = [&](const std::string& dt) {
      return WorstError(Samples(With(kManufactured + "time: {until: 4}",
                                     absl::StrCat("method: ", name, ", dt: ", dt, "/(1 + x^2)"))));
    };
    EXPECT_NEAR(std::log2(error("0.004") / error("0.002")), 4, 0.25) << name;
  }
}

TEST(Methods, VariationalHoldsEnergyAndMomentumWhereTheMassDependsOnPosition) {
  const std::vector<Sample> samples = Samples(With(R"(
lagrangian: (a'^2 + sin(a)^2*b'^2)/2 + cos(a)
initial: {a: 1, b: 0, b': 0.7}
outputs: {energy: (a'^2 + sin(a)^2*b'^2)/2 - cos(a), spin: sin(a)^2*b'}
time: {until: 5000})",
                                                   "method: variational, dt: 0.1"));
  for (const Sample& sample : samples) {
    EXPECT_NEAR(sample.at("energy"), samples[0].at("energy"), 1e-3);
    EXPECT_NEAR(sample.at("spin"), samples[0].at("spin"), 1e-11);
  }
}

TEST(Methods, CountTheirEvaluations) {
  for (const auto& [name, per_step] : std::map<std::string, int>{
           {"euler", 1}, {"verlet", 1}, {"abm4", 2}, {"yoshida4", 3}, {"rk4", 4}}) {
    EXPECT_NEAR(Simulate(With(kOscillator, "dt: 0.01, method: " + name)).stats.evaluations(),
                1000 * per_step, 10)
        << name;
  }
}

TEST(StiffMethods, SolveRobertsonsProblem) {
  // The reference is from Mazzia and Magherini's test set.
  for (const std::string method : {"rodas", "radau", "auto"}) {
    const Outcome outcome = Simulate(With(R"(
equations: [a' = -0.04*a + 1e4*b*c, b' = 0.04*a - 1e4*b*c - 3e7*b^2, c' = 3e7*b^2]
initial: {a: 1, b: 0, c: 0}
time: {until: 1e11})",
                                          "atol: 1e-20, method: " + method));
    EXPECT_NEAR(outcome.samples.back().at("a") / 2.083340149701255e-8, 1, 1e-7) << method;
    EXPECT_LT(outcome.stats.steps(), 5000) << method;
  }
}

TEST(StiffMethods, SamplesAreAsAccurateAsSteps) {
  const std::string scene =
      "equations: [y' = -1e7*(y - cos(t)) - sin(t)]\ninitial: {y: 1}\ntime: {until: 10, every: "
      "0.013}";
  const std::map<std::string, double> allowed = {{"method: rodas", 1e-7},
                                                 {"method: radau", 1e-7},
                                                 {"method: auto", 1e-7},
                                                 {"method: backward_euler, dt: 0.1", 2e-3},
                                                 {"method: implicit_midpoint, dt: 0.1", 6e-3}};
  for (const auto& [method, error] : allowed) {
    double worst = 0;
    for (const Sample& s : Samples(With(scene, method)))
      worst = std::max(worst, std::abs(s.at("y") - std::cos(s.at("t"))));
    EXPECT_LT(worst, error) << method;
  }
}

TEST(StiffMethods, AutoSwitchesBothWays) {
  const Outcome outcome = Simulate(R"(
equations: [y' = -1e6*exp(-(t - 20)^2)*(y - cos(t)) - sin(t)]
initial: {y: 1}
time: {until: 60})");
  EXPECT_NEAR(outcome.samples.back().at("y"), std::cos(60), 1e-6);
  EXPECT_GE(outcome.stats.method_changes(), 2);
  EXPECT_EQ(outcome.stats.method_changes() % 2, 0);
  EXPECT_LT(outcome.stats.steps(), 5000);
  EXPECT_EQ(Simulate(kOscillator).stats.jacobians(), 0);
}

TEST(StiffMethods, AutoDoesNotFactorADenseJacobianForAShortRun) {
  const Outcome outcome = Simulate(
      "equations:\n  - p[i]' = -1000*(p[i] - sum(p[j] for j in 1..600)/600) for i in "
      "1..600\ninitial:\n  p[i]: i\ntime: {until: 1, every: 1}");
  EXPECT_NEAR(outcome.samples.back().at("p[1]"), 300.5, 1e-4);
  EXPECT_EQ(outcome.stats.jacobians(), 0);
}

TEST(StiffMethods, AutoSurvivesStiffnessThatSetsInAtOnce) {
  EXPECT_NEAR(Last("equations:\n  - y' = if(t > 1, -1e18, 0)*(y - 1) + 0.5\ninitial: {y: "
                   "0.5}\ntime: {until: 2}")
                  .at("y"),
              1, 1e-8);
}

TEST(StiffMethods, FollowATransientTooFastForTheClock) {
  for (const std::string method : {"rodas", "radau", "auto"}) {
    const Sample end =
        Last(With("equations: [x' = -1e9*x, y' = 1e9*x]\ninitial: {x: 0, y: 0}\nevents: [{every: "
                  "1e8, set: {x: x + 1}}]\ntime: {until: 4.5e8}",
                  "method: " + method));
    EXPECT_NEAR(end.at("y"), 5, 1e-7) << method;
  }
}

TEST(AdaptiveMethods, StopShortOfAPoleButPassOneThatCancels) {
  for (const std::string method : {"method: rodas", "method: radau", "method: auto"}) {
    EXPECT_NEAR(
        Last(With("equations: [s' = -10*s/(1e-9 + s)]\ninitial: {s: 1}\ntime: {until: 1}", method))
            .at("s"),
        0, 1e-9)
        << method;
    EXPECT_NEAR(Last(With("equations: [x' = 1, y' = (x - 1)^3/(x - 1)]\ninitial: {x: 0, y: "
                          "0}\ntime: {until: 3}",
                          method))
                    .at("y"),
                3, 1e-7)
        << method;
  }
}

TEST(Methods, PassTheRemovablePolesOfHodgkinAndHuxley) {
  const std::string neuron = R"(
equations: |
  v' = 10 - 120*m^3*h*(v - 50) - 36*n^4*(v + 77) - 0.3*(v + 54.4)
  m' = 0.1*(v + 40)/(1 - exp(-(v + 40)/10))*(1 - m) - 4*exp(-(v + 65)/18)*m
  h' = 0.07*exp(-(v + 65)/20)*(1 - h) - h/(1 + exp(-(v + 35)/10))
  n' = 0.01*(v + 55)/(1 - exp(-(v + 55)/10))*(1 - n) - 0.125*exp(-(v + 65)/80)*n
initial: {v: -65, m: 0.05, h: 0.6, n: 0.32}
time: {until: 1000})";
  const double expected = Last(With(neuron, "dt: 0.002")).at("v");
  for (const std::string& method : kAdaptive)
    EXPECT_NEAR(Last(With(neuron, method)).at("v"), expected, 1e-3) << method;
}

TEST(AdaptiveMethods, FindASmoothPulseAfterAQuietStretch) {
  for (const std::string& method : kAdaptive) {
    EXPECT_NEAR(
        Last(With("equations: [x' = exp(-((t - 50.3)/0.1)^2)]\ninitial: {x: 1}\ntime: {until: 100}",
                  method))
            .at("x"),
        1 + 0.1 * std::sqrt(kPi), 1e-6)
        << method;
  }
}

TEST(Comparison, ReportsErrorOrderDriftAndFailures) {
  for (const std::string exact : {"", "exact: {x: cos(t)}\n"}) {
    const auto comparison =
        MethodComparison::Start(
            SceneOf(With(kOscillator + exact + "conserved: [x^2 + x'^2]", "dt: 0.01")),
            {"euler", "rk4", "dopri5"})
            .value();
    while (!comparison->Advance(Slice::For(std::chrono::seconds(0))).value()) {
    }
    const v1::Comparison result = comparison->Result();
    EXPECT_NEAR(result.methods(0).order(), 1, 0.1);
    EXPECT_NEAR(result.methods(0).drift(), std::pow(1.0001, 1000) - 1, 1e-9);
    EXPECT_NEAR(result.methods(1).order(), 4, 0.1);
    EXPECT_NEAR(result.methods(1).error(), 9e-8 / 120, 1e-10);
    EXPECT_EQ(result.methods(1).evaluations(), 4000);
    EXPECT_NEAR(result.methods(2).order(), 5, 0.7);
  }
  const auto refused =
      MethodComparison::Start(SceneOf("equations: [x' = -x]\ninitial: {x: 1}\ntime: {until: 1}"),
                              {"verlet"})
          .value();
  ASSERT_TRUE(refused->Advance({}).value());
  EXPECT_THAT(refused->Result().methods(0).failure(), HasSubstr("second-order"));
}

}  // namespace
}  // namespace hooke
