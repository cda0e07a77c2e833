// A session is the same simulation as a run, and its saved state opens in any build.
#include <random>

#include "hooke/store/v1/checkpoint.pb.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

const std::string kLorenzToForty =
    "equations: [x' = 10*(y - x), y' = x*(28 - z) - y, z' = x*y - 8/3*z]\n"
    "initial: {x: 1, y: 1, z: 1}\ntime: {until: 40, every: 0.37}\n";

const std::string kTossedBox = R"(
world: {gravity: [0, -9.81, 0], ground: {normal: [0, 1, 0], friction: 0.5, restitution: 0.3}}
bodies: [{name: b, mass: 1, shape: {box: [1, 0.5, 0.3]}, position: [0, 1, 0], angular_velocity: [1, 2, 3]}]
time: {until: 2, every: 0.037}
)";

std::string AsOfAnotherBuild(const std::string& saved) {
  store::v1::Checkpoint checkpoint;
  EXPECT_TRUE(checkpoint.ParseFromString(saved));
  checkpoint.set_build("another");
  return checkpoint.SerializeAsString();
}

TEST(Sessions, ShowTheSamplesOfARunHoweverTheyAreSteppedAndRestored) {
  std::mt19937 random(1);
  for (const std::string& scene :
       {kLorenzToForty, With(kLorenzToForty, "dt: 0.01"), With(kLorenzToForty, "method: radau"),
        With(kLorenzToForty, "dt: 0.01, method: abm4"),
        With(kLorenzToForty, "dt: 0.01/(1 + abs(x))"), kBall + "time: {until: 3, every: 0.07}",
        kTossedBox, With(kTossedBox, "dt: 0.01")}) {
    const auto model = ModelOf(scene);
    auto session = model->StartSession().value();
    for (const Sample& sample : Samples(scene)) {
      const double t = sample.at("t");
      Reach(*session, Goal::Pace(std::uniform_real_distribution(session->time(), t)(random)));
      if (random() % 2 == 0) session = model->RestoreSession(session->Save()).value();
      Reach(*session, Goal::Time(t));
      ASSERT_EQ(Present(*session), sample) << scene;
    }
  }
}

TEST(Sessions, AChangeInsideAStepActsOnWhatIsShown) {
  for (const std::string integrator : {"method: auto", "dt: 0.01"}) {
    const auto model = ModelOf(With(kOscillator, integrator));
    const auto session = model->StartSession().value();
    Reach(*session, Goal::Time(1.2345));
    const Sample shown = Present(*session);
    const auto twin = model->RestoreSession(session->Save()).value();
    // One that is refused cuts nothing.
    EXPECT_FALSE(session->Set(std::vector<Change>{{"k", {1, 2}}}).ok());
    for (Simulation* each : {session.get(), twin.get()}) {
      ASSERT_TRUE(each->Set(std::vector<Change>{{"k", {0}}}).ok());
      EXPECT_EQ(Present(*each), shown);
      Reach(*each, Goal::Time(2.2345));
    }
    EXPECT_NEAR(Present(*session).at("x"), std::cos(1.2345) - std::sin(1.2345), 1e-7);
    EXPECT_EQ(Present(*twin), Present(*session));
  }
}

TEST(Sessions, ChangesAtASteadyPaceTakeAStepEach) {
  const auto session =
      ModelOf("parameters: {u: 0}\nequations: [x' = u]\ninitial: {x: 0}")->StartSession().value();
  for (int k = 1; k <= 2000; ++k) {
    ASSERT_TRUE(session->Set(std::vector<Change>{{"u", {1.0 * k}}}).ok());
    Reach(*session, Goal::Time(0.01 * k));
  }
  EXPECT_NEAR(Present(*session).at("x"), 0.01 * 2000 * 2001 / 2, 1e-7);
  EXPECT_LT(session->Stats().steps(), 2100);
}

TEST(Sessions, ContactKeepsUpWithChangesInsideEveryStep) {
  const auto session = ModelOf(R"(
parameters: {f: 0}
world: {gravity: [0, 0, -9.81], ground: {normal: [0, 0, 1], friction: 0.8}}
bodies: [{name: b, mass: 1, shape: {box: [1, 1, 0.2]}, position: [0, 0, 0.1], forces: [{force: [f, 0, 0]}]}]
outputs: {a: b.ax})")
                           ->StartSession()
                           .value();
  for (int k = 1; k <= 50; ++k) {
    ASSERT_TRUE(session->Set(std::vector<Change>{{"f", {3}}}).ok());
    Reach(*session, Goal::Time(0.02 * k));
  }
  EXPECT_NEAR(Present(*session).at("b.x"), 0, 1e-9);
  EXPECT_NEAR(Present(*session).at("a"), 0, 1e-6);
  EXPECT_GE(session->steps(), 49);
}

TEST(Sessions, ARefusedChangeLeavesNoEventWaiting) {
  const auto session = ModelOf(R"(
parameters: {p: 0, q: 0}
discrete: {a: 0, n: 0}
equations: [x' = q]
initial: {x: 0}
events: [{when: p > 1, set: {a: sqrt(1 - p)}}, {when: p > 1.5, set: {n: n + 1}}])")
                           ->StartSession()
                           .value();
  EXPECT_FALSE(session->Set(std::vector<Change>{{"p", {2}}}).ok());
  ASSERT_TRUE(session->Set(std::vector<Change>{{"q", {1}}}).ok());
  EXPECT_EQ(Present(*session).at("n"), 0);
}

TEST(Sessions, ABallThatFailedAtZenoBehaviourDoesNotFallThroughAfterAChange) {
  const auto session = ModelOf(kBall)->StartSession().value();
  ASSERT_FALSE(session->Advance(Goal::Time(20), {}, nullptr).ok());
  ASSERT_TRUE(session->Set(std::vector<Change>{{"e", {0.8}}}).ok());
  EXPECT_FALSE(session->Advance(Goal::Time(20), {}, nullptr).ok());
  EXPECT_NEAR(Present(*session).at("y"), 0, 1e-9);
}

TEST(Sessions, WithNoEndSeeAPulseAndStillGetFar) {
  const auto session = ModelOf("equations: [x' = 20*exp(-(20*(t - 300))^2)]\ninitial: {x: 0}")
                           ->StartSession()
                           .value();
  Reach(*session, Goal::Time(1e9));
  EXPECT_NEAR(Present(*session).at("x"), std::sqrt(kPi), 1e-6);
  EXPECT_LT(session->Stats().steps(), 20000);
}

TEST(AnotherBuild, ShowsTheSameStateOfEveryKindOfModelAndGoesOn) {
  for (const std::string name : {"double_pendulum", "triangle", "hair", "dice", "rocket"}) {
    const auto model = ModelOf(ExampleText(name));
    const auto session = model->StartSession().value();
    const double time = 0.0731 * session->until().value();
    Reach(*session, Goal::Time(time));
    const std::string saved = AsOfAnotherBuild(session->Save());
    EXPECT_TRUE(Simulation::SavedByThisBuild(session->Save()));
    EXPECT_FALSE(Simulation::SavedByThisBuild(saved));
    const auto moved = model->RestoreSession(saved).value();
    EXPECT_EQ(Present(*moved), Present(*session)) << name;
    EXPECT_EQ(moved->steps(), session->steps()) << name;
    Reach(*session, Goal::Time(1.2 * time));
    Reach(*moved, Goal::Time(1.2 * time));
    const Sample wanted = Present(*session);
    // The hair's steps are of first order, and one of them is now in two parts.
    for (const auto& [column, value] : Present(*moved)) {
      EXPECT_NEAR(value, wanted.at(column), (name == "hair" ? 0.1 : 1e-5) * (1 + std::abs(value)))
          << name << " " << column;
    }
  }
}

TEST(AnotherBuild, FindsValuesByTheirNames) {
  const auto session =
      ModelOf(
          "parameters: {k: 1, w: 2*k, v: 3*k}\ndiscrete: {n: 0}\nequations: [x' = w, y' = v]\n"
          "initial: {x: 0, y: 0}\nevents: [{when: x > 1, set: {n: n + 1}}]")
          ->StartSession()
          .value();
  ASSERT_TRUE(session->Set(std::vector<Change>{{"w", {5}}}).ok());
  Reach(*session, Goal::Time(1));
  const auto moved =
      ModelOf(
          "parameters: {v: 3*k, w: 2*k, k: 1}\ndiscrete: {n: 0}\nequations: [y' = v, x' = w]\n"
          "initial: {x: 0, y: 0}\nevents: [{when: x > 1, set: {n: n + 1}}]")
          ->RestoreSession(AsOfAnotherBuild(session->Save()))
          .value();
  ASSERT_TRUE(moved->Set(std::vector<Change>{{"k", {10}}}).ok());
  Reach(*moved, Goal::Time(2));
  EXPECT_NEAR(Present(*moved).at("x"), 10, 1e-12);
  EXPECT_NEAR(Present(*moved).at("y"), 33, 1e-12);
  EXPECT_EQ(Present(*moved).at("n"), 1);
}

TEST(AnotherBuild, NeitherRepeatsNorMissesAnEventAtAnyStep) {
  for (const std::string integrator : {"method: auto", "dt: 0.05"}) {
    const auto model = ModelOf(With(kBall, integrator));
    auto session = model->StartSession().value();
    // Steps end on the bounces. The first is also approached to the last few bits.
    for (const double short_by : {1e-9, 1e-14, 1e-15, 0.0}) {
      Reach(*session, Goal::Time(std::sqrt(2 / 9.81) - short_by));
      session = model->RestoreSession(AsOfAnotherBuild(session->Save())).value();
    }
    while (session->time() < 3) {
      EXPECT_NEAR(Present(*session).at("y"), BallHeight(session->time()), 1e-9);
      Reach(*session, Goal::Pace(std::min(3.0, session->time() + 0.03)));
      session = model->RestoreSession(AsOfAnotherBuild(session->Save())).value();
    }
  }
}

}  // namespace
}  // namespace hooke
