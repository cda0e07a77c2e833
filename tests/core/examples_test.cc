// Each example does what its comment says.
#include "tests/core/support.h"

namespace hooke {
namespace {

Outcome SimulateExample(const std::string& name, const std::string& method = "",
                        const std::string& dt = "") {
  v1::Scene scene = SceneOf(ExampleText(name));
  if (!method.empty()) scene.mutable_integrator()->set_method(method);
  if (!dt.empty()) scene.mutable_integrator()->set_dt(dt);
  return Simulate(*Model::Build(scene).value());
}

TEST(ExampleScenes, TheOscillatorFollowsItsCosineUnderSixMethods) {
  const std::map<std::string, double> errors = {{"euler", 0.61},      {"euler_cromer", 0.053},
                                                {"midpoint", 0.0133}, {"verlet", 0.0033},
                                                {"rk4", 6.7e-6},      {"abm4", 2.3e-5}};
  for (const auto& [method, error] : errors) {
    double worst = 0;
    for (const Sample& s : SimulateExample("oscillator", method, "0.1").samples)
      worst = std::max(worst, std::abs(s.at("x") - s.at("cosine")));
    EXPECT_NEAR(worst / error, 1, 0.05) << method;
  }
}

TEST(ExampleScenes, ThePendulumDriftsOnlyAtTheBadStep) {
  EXPECT_EQ(SimulateExample("pendulum").warnings, "");
  EXPECT_THAT(SimulateExample("pendulum", "rk4", "0.3").warnings, HasSubstr("drift"));
}

TEST(ExampleScenes, TheWaveReturnsAndHasItsCflLimit) {
  const std::vector<Sample> samples = SimulateExample("wave").samples;
  EXPECT_NEAR(samples.back().at("u[60]"), 1, 2e-3);
  EXPECT_THAT(SimulateExample("wave", "verlet", "0.006").status.message(),
              HasSubstr("largest stable dt is about 0.005"));
}

TEST(ExampleScenes, EndWhereTheyShould) {
  const auto end = [](const std::string& name, const std::string& column) {
    const Outcome outcome = SimulateExample(name);
    EXPECT_TRUE(outcome.status.ok()) << name;
    EXPECT_EQ(outcome.warnings, "") << name;
    return outcome.samples.back().at(column);
  };
  EXPECT_NEAR(end("double_pendulum", "energy"), -9.81 * (2 * std::cos(2) + std::cos(2.5)), 1e-4);
  // The height falls by 0.64 at each bounce, and is first below 1e-6 after 31.
  EXPECT_EQ(end("bouncing_ball", "bounces"), 31);
  // Hairer and Wanner's value.
  EXPECT_NEAR(end("chemistry", "a"), 0.7158270687, 1e-8);
  EXPECT_NEAR(end("orbit", "x"), 0.4, 1e-7);
  EXPECT_NEAR(end("friction", "x"), -0.05, 1e-7);
  EXPECT_NEAR(end("own_tableau", "y"), 0.2, 2e-7);
  EXPECT_NEAR(end("third_order", "x"),
              SimulateExample("third_order", "rk4", "0.001").samples.back().at("x"), 1e-7);
}

}  // namespace
}  // namespace hooke
