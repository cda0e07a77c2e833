

#include "core/optimize/optimization.h"

#include "core/base/text.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

double Slope(const std::string& scene) { return GradientOf(scene).gradient(0).values(0); }

std::string Tuning(const std::string& model, double p, const std::string& cost) {
  return "parameters: {p: " + ExactText(p) + "}\n" + model + "\noutputs: {cost: " + cost +
         "}\noptimize: {vary: [p], minimize: cost}";
}

double Difference(const std::string& model, double p, const std::string& cost,
                  const std::string& integrator) {
  const auto at = [&](double value) {
    return Last(With(Tuning(model, value, cost), integrator)).at("cost");
  };
  return (at(p + 1e-5) - at(p - 1e-5)) / 2e-5;
}

TEST(Gradients, AreThoseOfTheStepsTakenUnderEveryMethod) {
  const std::string model =
      "lagrangian: (1 + p*x^2)*x'^2/2 + cos(x) + p*x*sin(t)\ninitial: {x: p}\ntime: {until: 2}";
  for (const std::string& method : EveryMethod(0.1)) {
    const std::string integrator = method + ", rtol: 1e-11, atol: 1e-12";
    EXPECT_NEAR(Slope(With(Tuning(model, 0.7, "x*x'"), integrator)),
                Difference(model, 0.7, "x*x'", integrator), 1e-7)
        << method;
  }
}

TEST(Gradients, MeetTheToleranceWhereTheStateDoesNotMove) {
  const std::string scene =
      Tuning("equations: [x' = 1 - x + p*sin(50*t)]\ninitial: {x: 1}\ntime: {until: 10}", 0, "x");
  for (const std::string& method : kAdaptive) {
    EXPECT_NEAR(Slope(With(scene, method)),
                (std::sin(500) - 50 * std::cos(500) + 50 * std::exp(-10)) / 2501, 1e-8)
        << method;
  }
}

TEST(Gradients, StayFiniteWhereADivisorDoesNot) {
  for (const std::string rate : {"1 + 1/(1 + exp(1000*p*x))", "1 - 1/(1 + (p/x)^4)"}) {
    const std::string model = "equations: [x' = " + rate + "]\ninitial: {x: 0}\ntime: {until: 1}";
    EXPECT_NEAR(Slope(Tuning(model, 1, "x")), Difference(model, 1, "x", "rtol: 1e-13, atol: 1e-15"),
                1e-6)
        << rate;
  }
}

TEST(Gradients, FollowInstantsThatMove) {
  const std::string pendulum = "equations: [x'' = -sin(x) + t]\ninitial: {x: 1}\n";
  const std::vector<std::string> models = {
      ("equations: [x'' = -9.81]\ninitial: {x: 1}\nevents: [{when: x < 0, set: {x': "
       "-p*x'}}]\ntime: "
       "{until: 2}"),
      "equations:\n  - x'' = if(t < p, 1, -x)\ninitial: {x: 0}\ntime: {until: 2}",
      "equations:\n  - x'' = if(x < p, 1, -2)\ninitial: {x: 0}\ntime: {until: 2}",
      "equations: [x'' = -x - p*sign(x')/4]\ninitial: {x: 1.1}\ntime: {until: 20}",
      pendulum + "events: [{when: x < p + 0.25, stop: true}]\ntime: {until: 5}",
      pendulum + "events: [{at: p, set: {x': x' + t}}]\ntime: {until: 2}",
      pendulum + "events: [{every: p, set: {x': x'/2}}]\ntime: {until: 2}",
      pendulum + "time: {start: p/2, until: 3*p}",
      ("tables: {u: {from: 0, to: 2*p, y: [0, p, 1], interpolation: hold}}\nequations: [x'' = "
       "u(t)]\ninitial: {x: 0}\ntime: {until: 2}"),
      ("tables: {u: {x: [0, 1, 2, 3], y: [0, p, 1, 0], interpolation: cubic}}\nequations: [x'' = "
       "u(t)]\ninitial: {x: 0}\ntime: {until: 2}"),
      ("particles: [{name: a, position: [p, 0], velocity: [1, 1]}, {name: b, position: [0, 0]}]\n"
       "springs: [{between: [a, b], stiffness: 1}]\nequations: [x' = a.x]\ninitial: {x: 0}\ntime: "
       "{until: 2}")};
  for (const std::string& model : models) {
    for (const std::string integrator : {"rtol: 1e-12, atol: 1e-13", "dt: 0.003"}) {
      EXPECT_NEAR(Slope(With(Tuning(model, 0.7, "x + t"), integrator)),
                  Difference(model, 0.7, "x + t", integrator), 2e-6)
          << model << integrator;
    }
  }
}

TEST(Gradients, TellApartInstantsThatCoincide) {
  const double decay = std::exp(-0.5);
  const std::vector<std::tuple<std::string, double, double>> cases = {
      {"equations:\n  - x' = if(t < a, 1, 0) + if(t < 0.5, 5, 0)\n  - y' = if(t < b, 1, "
       "0)\ninitial: {x: 0, y: 0}\n"
       "events: [{every: 0.1, set: {x: x}}]",
       1, 2},
      {"equations: [x' = -x, y' = -y]\ninitial: {x: 0, y: 0}\nevents: [{at: a, set: {x: 1}}, {at: "
       "b, set: {y: 1}}]",
       decay, 2 * decay},
      {"equations: [x' = u, y' = v, u' = 0, v' = 0]\ninitial: {x: a, y: b, u: -1, v: -1}\n"
       "events: [{when: x < 0, set: {u: 3}}, {when: y < 0, set: {v: 1}}]",
       -3, -2}};
  for (const auto& [model, by_a, by_b] : cases) {
    for (const std::string integrator : {"method: auto", "dt: 0.003"}) {
      const v1::Gradient result =
          GradientOf(With("parameters: {a: 0.5, b: 0.5}\ntime: {until: 1}\noptimize: {vary: [a, "
                          "b], minimize: x + 2*y}\n" +
                              model,
                          integrator));
      EXPECT_NEAR(result.gradient(0).values(0), by_a, 1e-7) << model << integrator;
      EXPECT_NEAR(result.gradient(1).values(0), by_b, 1e-7) << model << integrator;
    }
  }
}

TEST(Gradients, OfALongListComeInBatches) {
  const v1::Gradient result = GradientOf(R"(
parameters:
  knots[i]: i for i in 0..40
tables: {u: {from: 0, to: 1, y: knots}}
equations: [x' = u(t)]
initial: {x: 0}
time: {until: 1}
optimize: {vary: [knots], minimize: x})");
  EXPECT_NEAR(result.cost(), 20, 1e-12);
  ASSERT_EQ(result.gradient(0).values_size(), 41);
  for (int k = 0; k <= 40; ++k)
    EXPECT_NEAR(result.gradient(0).values(k), k % 40 == 0 ? 0.0125 : 0.025, 1e-12) << k;
}

TEST(Optimization, TheTriangleReachesItsAreaInAFewEvaluations) {
  const v1::Optimum optimum = OptimumOf(ExampleText("triangle"));
  EXPECT_TRUE(optimum.converged());
  EXPECT_LE(optimum.evaluations(), 40);
  EXPECT_LT(std::sqrt(optimum.cost()), 1e-6);
}

TEST(Optimization, CopesWithAnyUnits) {
  for (const std::string unit : {"1", "1e-9", "1e12"}) {
    const v1::Optimum optimum = OptimumOf("parameters: {u: " + unit + R"(, a: -1.2*u, b: 1/u}
equations: [x' = a/u, y' = b*u]
initial: {x: 0, y: 0}
time: {until: 1}
optimize: {vary: [a, b], minimize: u*(100*(y - x^2)^2 + (1 - x)^2)})");
    EXPECT_TRUE(optimum.converged()) << unit << optimum.stop_reason();
    EXPECT_NEAR(optimum.parameters(0).values(0) / std::stod(unit), 1, 1e-6) << unit;
  }
}

TEST(Optimization, KeepsBoundsAndMaximizes) {
  const std::string throwing = R"(
parameters: {angle: 0.3}
equations: [x'' = 0, y'' = -10]
initial: {x: 0, y: 5, x': 10*cos(angle), y': 10*sin(angle)}
events: [{when: y < 0, stop: true}]
time: {until: 100}
optimize: {maximize: x, vary: {angle: {min: 0, max: )";
  const v1::Optimum free = OptimumOf(throwing + "1.5}}}");
  EXPECT_TRUE(free.converged());
  EXPECT_NEAR(free.parameters(0).values(0), std::atan(1 / std::sqrt(2)), 1e-6);
  EXPECT_NEAR(free.cost(), 10 * std::sqrt(2), 1e-9);
  const v1::Optimum held = OptimumOf(throwing + "0.55}}}");
  EXPECT_TRUE(held.converged());
  EXPECT_EQ(held.parameters(0).values(0), 0.55);
}

TEST(Optimization, StepsBackFromATrialThatBlowsUp) {
  const v1::Optimum optimum = OptimumOf(
      Tuning("equations: [x' = p*x^2]\ninitial: {x: 1}\ntime: {until: 1}", 0.1, "(x - 50)^2"));
  EXPECT_TRUE(optimum.converged()) << optimum.stop_reason();
  EXPECT_NEAR(optimum.parameters(0).values(0), 0.98, 1e-6);
}

TEST(Optimization, AdmitsWhenItHasNotConverged) {
  const std::string model =
      "parameters: {p: 1}\nequations: [x' = p]\ninitial: {x: 0}\ntime: {until: 1}\n";
  for (const std::string goal : {"minimize: (x - 30)^4, iterations: 2", "minimize: x"}) {
    const v1::Optimum optimum = OptimumOf(absl::StrCat(model, "optimize: {vary: [p], ", goal, "}"));
    EXPECT_FALSE(optimum.converged()) << goal << optimum.stop_reason();
    EXPECT_THAT(optimum.warnings(), testing::Contains(HasSubstr("did not converge")));
  }
  EXPECT_THROW(OptimumOf(model + "optimize: {vary: [p], minimize: log(-x)}"), std::runtime_error);
}

TEST(Optimization, BlamesTheStateThatBlowsUpAndNotItsGradient) {
  const auto failures = [](const std::string& yaml) {
    std::vector<std::string> messages;
    const auto finish = [&](const auto& work) {
      absl::StatusOr<bool> done = false;
      while (done.ok() && !*done) done = work->Advance({});
      messages.emplace_back(done.status().message());
    };
    finish(GradientRun::Start(ModelOf(yaml)).value());
    finish(Optimization::Start(ModelOf(yaml)).value());
    return messages;
  };
  // x is 1/(1 - t), and no other p lets it reach t = 2.
  const std::string model =
      "parameters: {p: 1}\nequations: [x' = (3 + p^2)*x^2/4]\ninitial: {x: 1}\ntime: {until: 2}\n";
  for (const std::string goal :
       {"minimize: x", "fit: {data: [{name: t, values: [0, 2]}, {name: x, values: [1, 3]}]}"}) {
    EXPECT_THAT(
        failures(absl::StrCat(model, "optimize: {vary: [p], ", goal, "}")),
        testing::Each(testing::AllOf(HasSubstr("`x`"), testing::Not(HasSubstr("gradient")))));
  }
  // Here only the derivative is at fault.
  EXPECT_THAT(failures("parameters: {p: 0}\nequations: [x' = 0]\ninitial: {x: sqrt(p)}\n"
                       "time: {until: 1}\noptimize: {vary: [p], minimize: x}"),
              testing::Each(HasSubstr("the gradient of `x`")));
}

}  // namespace
}  // namespace hooke
