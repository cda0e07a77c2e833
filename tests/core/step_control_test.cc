// How steps are chosen, and what they must not jump over.
#include "tests/core/support.h"

namespace hooke {
namespace {

// An orbit with an eccentricity of 0.9, which is back at its start after each 2 pi.
const std::string kComet = R"(
equations: |
  x'' = -x/hypot(x, y)^3
  y'' = -y/hypot(x, y)^3
initial: {x: 1.9, y: 0, y': sqrt(0.1/1.9)}
time: {until: 10*pi, every: 10*pi}
)";

TEST(StepControl, ForeseesStepsThatShrink) {
  const Outcome outcome = Simulate(With(kComet, "method: dop853, rtol: 1e-9"));
  // A controller that only looks back has every third try rejected on the way in.
  EXPECT_LT(outcome.stats.rejections(), outcome.stats.steps() / 5);
  EXPECT_NEAR(outcome.samples.back().at("x"), 1.9, 1e-7);
  EXPECT_NEAR(outcome.samples.back().at("y"), 0, 1e-6);
}

TEST(StepControl, DoesNotSwingWhereStabilityLimitsTheStep) {
  // The stability region reaches about this far along the negative axis.
  for (const auto& [method, reach] : {std::pair{"dopri5", 3.3}, {"dop853", 6.3}}) {
    const Outcome outcome = Simulate(
        With("equations: [y' = -1000*(y - z), z' = -z]\ninitial: {y: 1, z: 1}\ntime: {until: 5}",
             absl::StrCat("rtol: 1e-4, method: ", method)));
    EXPECT_LT(outcome.stats.steps() + outcome.stats.rejections(), 1.2 * 5 * 1000 / reach) << method;
  }
}

TEST(StepControl, AnEquilibriumStaysExact) {
  for (const std::string method : {"rk4", "heun", "verlet", "dopri5"}) {
    const Sample end =
        Last(With("equations: [x'' = 7*(x - 0.3)]\ninitial: {x: 0.3}\n"
                  "time: {until: 50}",
                  "dt: 0.01, method: " + method));
    EXPECT_EQ(end.at("x"), 0.3) << method;
  }
}

TEST(StepControl, NoFixedStepJumpsOverAPoleInAProductOrAPower) {
  for (const std::string rate : {"1/(1 - t)^2", "(1 - t)^-2", "1/((2 + t)*(t - 1))", "1/(t - 1)",
                                 "1/(3*(1 - t)^4)", "1/(x - 1)^2", "1/(1 - x)"}) {
    const Outcome outcome =
        Simulate("equations: [x' = 1, y' = " + rate +
                 "]\ninitial: {x: 0, y: 0}\ntime: {until: 2, every: 0.03}\nintegrator: {dt: 0.03}");
    EXPECT_THAT(outcome.status.message(), HasSubstr("division by zero")) << rate;
    EXPECT_NEAR(outcome.samples.back().at("t"), 0.99, 1e-12) << rate;
  }
  EXPECT_NEAR(Last("equations: [y' = (1 - t)^4/(1 - t)^2]\ninitial: {y: 0}\ntime: {until: "
                   "2}\nintegrator: {dt: 0.03}")
                  .at("y"),
              2.0 / 3, 1e-12);
}

TEST(StepControl, APoleOfHigherOrderThatCancelsIsPassed) {
  // Each rate is 1, and loses all its digits next to u = 0.
  for (const std::string rate : {"(x^2 - 2*a*x + a^2)/(x - a)^2", "(t^2 - 2*a*t + a^2)*(t - a)^-2",
                                 "(exp(2*(x - a)) - 2*exp(x - a) + 1)/(1 - exp(x - a))^2",
                                 "(x^3 - 3*a*x^2 + 3*a^2*x - a^3)/(x - a)^3"}) {
    for (const double a : {0.003, 0.1, 0.777}) {
      for (const std::string integrator : {"dt: 0.013", "rtol: 1e-6"}) {
        const std::string scene =
            absl::StrCat("parameters: {a: ", a, "}\nequations: [x' = 1, y' = ", rate,
                         "]\ninitial: {x: 0, y: 0}\ntime: {until: 1}");
        EXPECT_NEAR(Last(With(scene, integrator)).at("y"), 1, 1e-5) << scene << integrator;
      }
    }
  }
}

}  // namespace
}  // namespace hooke
