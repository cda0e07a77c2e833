// What events, switches and sessions do to things that rest on an obstacle.
#include "tests/core/support.h"

namespace hooke {
namespace {

// Something happens at t = a = 1 to a particle that rests on the ground.
struct Upset {
  std::string force = "0, 0";
  std::string height = "0";
  std::string set;
  std::string cost = "p.y";
  double until = 1.3;
  double value = 0;
  double slope = 0;  // By a.
};

std::string SceneWith(const Upset& upset, const std::string& trigger) {
  return absl::StrCat(
      "parameters: {a: 1, F: 0, h: 0}\nequations: [s' = 1]\ninitial: {s: 0}\n"
      "particles: [{name: p, mass: 1, position: [0, 0], force: [",
      upset.force, "]}]\nworld: {gravity: [0, -10], ground: {normal: [0, 1], friction: 0.5, ",
      "point: [0, \"", upset.height, "\"]}}\ntime: {until: ", upset.until, "}\n",
      upset.set.empty() ? "" : absl::StrCat("events: [{", trigger, ", set: {", upset.set, "}}]\n"),
      "optimize: {vary: [a], minimize: ", upset.cost, "}");
}

const std::vector<Upset> kUpsets = {
    {.force = "0, \"if(t > a, 20, 0)\"", .value = 0.45, .slope = -3},
    {.force = "0, F", .set = "F: 20", .value = 0.45, .slope = -3},
    {.force = "F, 0", .set = "F: 20", .cost = "p.x", .value = 0.675, .slope = -4.5},
    {.set = "p.vy: 5", .value = 1.05, .slope = -2},
    {.set = "p.y: 1", .value = 0.55, .slope = 3},
    {.height = "h", .set = "h: -1", .value = -0.45, .slope = 3},
    {.height = "if(t > a, -1, 0)", .value = -0.45, .slope = 3},
    {.height = "clamp(t - a, 0, 1)", .until = 2.15, .value = 1.0375, .slope = 0.5}};

TEST(Resting, AParticleIsLetGoAtATimeThatItsGradientFollows) {
  for (const Upset& upset : kUpsets) {
    for (const std::string trigger : {"at: a", "when: s > a"}) {
      for (const std::string method : {"method: auto", "dt: 0.013"}) {
        const std::string scene = With(SceneWith(upset, trigger), method);
        EXPECT_NEAR(Last(scene).at(upset.cost), upset.value, 1e-7) << scene;
        EXPECT_NEAR(GradientOf(scene).gradient(0).values(0), upset.slope, 1e-5) << scene;
      }
    }
  }
}

TEST(Resting, AParticleThatASessionLiftsFalls) {
  const auto session = ModelOf(SceneWith({}, ""))->StartSession().value();
  Reach(*session, Goal::Time(1));
  ASSERT_TRUE(session->Set(std::vector<Change>{{"p.y", {1}}}).ok());
  Reach(*session, Goal::Time(1.3));
  EXPECT_NEAR(Present(*session).at("p.y"), 0.55, 1e-9);
}

// A body on rough ground is shaken by a force too weak to make it slip, until an event at t = a.
double SlopeOfShaken(const std::string& shape, const std::string& action, const std::string& cost) {
  return GradientOf(
             absl::StrCat(
                 "parameters: {a: 0.4, Fx: 0, Fz: 0}\nequations: [s' = 1]\ninitial: {s: 0}\n"
                 "bodies: [{name: b, mass: 1, position: [0, 0, 0.1], shape: ",
                 shape,
                 ", forces: [{force: [Fx + 0.8*cos(5*t), 0, Fz]}]}]\n"
                 "world: {gravity: [0, 0, -10], ground: {normal: [0, 0, 1], friction: 0.3}}\n"
                 "time: {until: 0.9}\nevents: [{",
                 action, "}]\noptimize: {vary: [a], minimize: ", cost, "}"))
      .gradient(0)
      .values(0);
}

TEST(Resting, ABodyThatSticksOrRollsHasTheGradientOfItsRelease) {
  const double shake = 0.8 * std::cos(5 * 0.4);
  const std::string box = "{box: [0.6, 0.6, 0.2]}";
  const std::string ball = "{sphere: 0.1}";
  for (const std::string trigger : {"at: a", "when: s > a"}) {
    SCOPED_TRACE(trigger);
    EXPECT_NEAR(SlopeOfShaken(box, trigger + ", set: {Fx: 12}", "b.vx"), -(12 + shake - 3), 1e-5);
    EXPECT_NEAR(SlopeOfShaken(box, trigger + ", set: {Fz: 14}", "b.z"), -4 * 0.5, 1e-5);
    EXPECT_NEAR(SlopeOfShaken(ball, trigger + ", set: {Fz: 14}", "b.vx"), -shake * 2 / 7, 1e-5);
    EXPECT_NEAR(SlopeOfShaken(ball, trigger + ", stop: true", "b.vx"), shake * 5 / 7, 1e-5);
  }
}

}  // namespace
}  // namespace hooke
