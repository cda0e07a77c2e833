// Each example of a control learns what its comment says, and a plain run replays it.
#include "scene_file/overrides.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

std::vector<Sample> Trained(const std::string& name) {
  const std::string text = ExampleText(name);
  v1::Scene scene = SceneOf(text);
  const v1::Optimum optimum = OptimumOf(text);
  for (const v1::NamedValues& tuned : optimum.parameters())
    EXPECT_TRUE(client::ApplySetting(client::SettingOf(tuned), scene).ok());
  const Outcome outcome = Simulate(*Model::Build(scene).value());
  EXPECT_TRUE(outcome.status.ok()) << outcome.status;
  return outcome.samples;
}

TEST(ControlExamples, TheTriangleReachesItsAreaWithARestLengthForEachStep) {
  const std::vector<Sample> samples = Trained("triangle_steps");
  EXPECT_NEAR(samples.back().at("area"), 0.2, 1e-3);
  // A pull in the last step comes too late to be worth its effort.
  EXPECT_LT(samples.back().at("effort"), samples[50].at("effort") / 100);
}

TEST(ControlExamples, TheTrianglesNetworkFollowsItsTarget) {
  for (const Sample& sample : Trained("triangle_network"))
    EXPECT_NEAR(sample.at("area"), sample.at("target"), 0.004) << sample.at("t");
}

TEST(ControlExamples, ThePendulumSwingsUpWithinItsMotorsLimit) {
  const std::vector<Sample> samples = Trained("swing_up");
  double furthest_back = 0;
  for (const Sample& sample : samples) {
    EXPECT_LE(std::abs(sample.at("torque")), 4 + 1e-12);
    furthest_back = std::min(furthest_back, sample.at("theta"));
  }
  EXPECT_LT(furthest_back, -0.5);
  EXPECT_NEAR(samples.back().at("theta"), kPi, 0.03);
  EXPECT_NEAR(samples.back().at("theta'"), 0, 0.1);
}

TEST(ControlExamples, TheRobotLearnsToWalkTwiceItsLengthUpright) {
  EXPECT_NEAR(Last(ExampleText("walker")).at("distance"), 0, 0.01);
  const std::vector<Sample> samples = Trained("walker");
  EXPECT_GT(samples.back().at("distance"), 0.8);
  for (const Sample& sample : samples) EXPECT_GT(sample.at("e.y"), sample.at("b.y"));
}

}  // namespace
}  // namespace hooke
