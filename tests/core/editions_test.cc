// What the second edition of the methods gains over the first, and that it loses no accuracy.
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

TEST(Editions, TheSecondForeseesStepsThatShrink) {
  const Outcome first = Simulate(With(kComet, "method: dop853, rtol: 1e-9, edition: 1"));
  const Outcome second = Simulate(With(kComet, "method: dop853, rtol: 1e-9"));
  EXPECT_LT(second.stats.rejections(), first.stats.rejections() / 2);
  EXPECT_LT(second.stats.evaluations(), first.stats.evaluations());
  EXPECT_NEAR(second.samples.back().at("x"), 1.9, 1e-7);
  EXPECT_NEAR(second.samples.back().at("y"), 0, 1e-6);
}

TEST(Editions, TheSecondDoesNotSwingWhereStabilityLimitsTheStep) {
  for (const std::string method : {"dopri5", "dop853"}) {
    const auto evaluations = [&](const std::string& edition) {
      return Simulate(With("equations: [y' = -1000*(y - z), z' = -z]\ninitial: {y: 1, z: 1}\n"
                           "time: {until: 5}",
                           absl::StrCat("rtol: 1e-4, method: ", method, ", edition: ", edition)))
          .stats.evaluations();
    };
    EXPECT_LT(evaluations("2"), 1.1 * evaluations("1")) << method;
  }
}

TEST(Editions, FixedStepsDifferOnlyByRounding) {
  const std::string lorenz =
      "equations: [x' = 10*(y - x), y' = x*(28 - z) - y, z' = x*y - 8/3*z]\n"
      "initial: {x: 1, y: 1, z: 1}\ntime: {until: 2}";
  const Sample first = Last(With(lorenz, "dt: 0.001, edition: 1"));
  const Sample second = Last(With(lorenz, "dt: 0.001, edition: 2"));
  EXPECT_NE(first, second);
  for (const auto& [name, value] : first) EXPECT_NEAR(second.at(name), value, 1e-12) << name;
}

TEST(Editions, AnEquilibriumStaysExact) {
  for (const std::string method : {"rk4", "heun", "verlet", "dopri5"}) {
    const Sample end =
        Last(With("equations: [x'' = 7*(x - 0.3)]\ninitial: {x: 0.3}\n"
                  "time: {until: 50}",
                  "dt: 0.01, method: " + method));
    EXPECT_EQ(end.at("x"), 0.3) << method;
  }
}

TEST(Editions, NoFixedStepJumpsOverAPoleInAProductOrAPower) {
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

TEST(Editions, APoleOfHigherOrderThatCancelsIsPassed) {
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

TEST(Editions, AnUnknownOneIsRefused) {
  EXPECT_THAT(Refusal(With(kOscillator, "edition: 3")), HasSubstr("must be one of 1, 2"));
}

}  // namespace
}  // namespace hooke
