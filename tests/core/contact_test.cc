// Contact under the methods that leave it to the driver.
#include "absl/strings/str_format.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

const std::vector<std::string> kFixedAndAdaptive = {"dt: 0.01", "method: lie_verlet, dt: 0.01",
                                                    "method: auto"};

// Gravity of 10 is tilted by `slope` from the ground's normal.
std::string OnGround(const std::string& body, const std::string& surface, const std::string& rest,
                     const std::string& slope = "0") {
  return absl::StrCat("bodies:\n  - {name: b, mass: 2, ", body, "}\nworld:\n  gravity: [10*sin(",
                      slope, "), 0, -10*cos(", slope, ")]\n  ground: {normal: [0, 0, 1], ", surface,
                      "}\n", rest, "\n");
}

TEST(Contact, ABallBouncesAsNewtonSaysAndThenRests) {
  for (const std::string& integrator : kFixedAndAdaptive) {
    const std::vector<Sample> samples = Samples(With(R"(
particles: [{name: p, position: [0, 1]}]
world: {gravity: [0, -9.81], ground: {normal: [0, 1], restitution: 0.8}}
time: {until: 6, every: 0.013})",
                                                     integrator));
    for (const Sample& s : samples) {
      EXPECT_GE(s.at("p.y"), -1e-14) << integrator;
      if (s.at("t") < 3.9) {
        EXPECT_NEAR(s.at("p.y"), BallHeight(s.at("t")), 1e-9) << integrator;
      } else if (s.at("t") > 4.1) {
        EXPECT_NEAR(s.at("p.y"), 0, 1e-15) << integrator;
        EXPECT_EQ(s.at("p.vy"), 0) << integrator;
      }
    }
  }
}

TEST(Contact, EveryMethodHoldsABoxStill) {
  for (const std::string& integrator : EveryMethod(0.01)) {
    if (integrator.find("variational") != std::string::npos) continue;
    const std::vector<Sample> samples =
        Samples(With(OnGround("shape: {box: [1, 2, 0.5]}, position: [0, 0, 0.25]", "friction: 0.6",
                              "time: {until: 1}", "0.5"),
                     integrator));
    for (const auto& [name, value] : samples[0]) {
      if (name != "t") {
        EXPECT_EQ(samples.back().at(name), value) << name << " " << integrator;
      }
    }
  }
}

TEST(Contact, ABoxSlidesDownASteepSlope) {
  for (const std::string& integrator : kFixedAndAdaptive) {
    const Sample end = Last(With(OnGround("shape: {box: [1, 1, 0.5]}, position: [0, 0, 0.25]",
                                          "friction: 0.3", "time: {until: 2}", "0.5"),
                                 integrator));
    EXPECT_NEAR(end.at("b.x"), 20 * (std::sin(0.5) - 0.3 * std::cos(0.5)), 1e-7) << integrator;
    EXPECT_NEAR(end.at("b.z"), 0.25, 1e-13) << integrator;
  }
}

TEST(Contact, ASlimPillarStandsOrTopplesByItsBase) {
  const auto height = [](const std::string& slope) {
    return Last(With(OnGround("shape: {box: [0.02, 0.02, 1]}, position: [0, 0, 0.5]", "friction: 1",
                              "time: {until: 5}", slope),
                     "dt: 0.005"))
        .at("b.z");
  };
  EXPECT_EQ(height("0.019"), 0.5);
  EXPECT_NEAR(height("0.021"), 0.01, 1e-12);
}

TEST(Contact, ASlidingBallEndsUpRollingAtFiveSevenths) {
  for (const std::string& integrator : kFixedAndAdaptive) {
    const Sample end =
        Last(With(OnGround("shape: {sphere: 0.5}, position: [0, 0, 0.5], velocity: [7, 0, 0]",
                           "friction: 0.3", "time: {until: 2}"),
                  integrator));
    EXPECT_NEAR(end.at("b.vx"), 5, 1e-9) << integrator;
    EXPECT_NEAR(end.at("b.wy"), 10, 1e-9) << integrator;
    EXPECT_NEAR(end.at("b.x"), 10 + 2.0 / 3, integrator == "method: auto" ? 1e-7 : 1e-4)
        << integrator;
  }
}

TEST(Contact, ABallRollsDownASlope) {
  const Sample end = Last(OnGround("shape: {sphere: 0.5}, position: [0, 0, 0.5]", "friction: 1",
                                   "time: {until: 2}", "0.4"));
  EXPECT_NEAR(end.at("b.x"), 20 * std::sin(0.4) * 5 / 7, 1e-7);
}

TEST(Contact, ABeadLeavesASmoothDomeAtTwoThirdsOfItsHeight) {
  // From there it flies, so its speed across stays what it was.
  const std::string scene = R"(
particles: [{name: p, position: [sin(0.1), cos(0.1)]}]
world: {gravity: [0, -10], spheres: [{center: [0, 0], radius: 1}]}
time: {until: 1.5})";
  const double height = 2 * std::cos(0.1) / 3;
  const double across = std::sqrt(10 * height) * height;
  EXPECT_NEAR(Last(scene).at("p.vx"), across, 1e-6);
  const auto error = [&](const std::string& dt) {
    return std::abs(Last(With(scene, "dt: " + dt)).at("p.vx") - across);
  };
  EXPECT_LT(error("0.01"), 1e-3);
  EXPECT_LT(error("0.001"), 1e-5);
}

TEST(Contact, ACurvedSlideIsOfSecondOrder) {
  const std::string scene = OnGround("inertia: [1, 1, 1], velocity: [0, 3, 0]", "friction: 0.4",
                                     "time: {until: 1}", "0.5");
  const double exact = Last(R"(
equations: |
  rub = 4*cos(0.5)/hypot(x', y')
  x'' = 10*sin(0.5) - rub*x'
  y'' = -rub*y'
initial: {x: 0, y: 0, y': 3}
integrator: {rtol: 1e-12}
time: {until: 1})")
                           .at("y");
  const auto error = [&](const std::string& integrator) {
    return std::abs(Last(With(scene, integrator)).at("b.y") - exact);
  };
  EXPECT_NEAR(std::log2(error("dt: 0.02") / error("dt: 0.01")), 2, 0.2);
  EXPECT_LT(error("method: auto"), 1e-6);
}

TEST(Contact, ARisingFloorThrowsWhatIsOnIt) {
  // It loses the particle when it slows faster than gravity does, at sin(5t) = 0.8.
  const Sample end = Last(R"(
particles: [{name: p, position: [0, 0]}]
world: {gravity: [0, -10], ground: {point: [0, 0.5*sin(5*t)], normal: [0, 1]}}
time: {until: 0.5})");
  EXPECT_NEAR(end.at("p.vy"), 1.5 - 10 * (0.5 - std::asin(0.8) / 5), 1e-6);
}

TEST(Contact, DiceLoseEnergyStayInsideAndEndOnAFace) {
  for (const std::string method : {"rk4", "auto"}) {
    v1::Scene scene = SceneOf(ExampleText("dice") + "outputs: {e: world.energy}\n");
    scene.mutable_integrator()->set_method(method);
    scene.mutable_integrator()->set_rtol("1e-4");
    const Outcome outcome = Simulate(*Model::Build(scene).value());
    ASSERT_TRUE(outcome.status.ok()) << outcome.status;
    for (size_t k = 1; k < outcome.samples.size(); ++k)
      EXPECT_LE(outcome.samples[k].at("e"), outcome.samples[k - 1].at("e") + 1e-4) << k;
    for (int i = 0; i < 5; ++i) {
      EXPECT_NEAR(outcome.samples.back().at(absl::StrCat("die[", i, "].z")), 0.04, 1e-12);
      EXPECT_EQ(outcome.samples.back().at(absl::StrCat("die[", i, "].wz")), 0);
    }
  }
}

TEST(Contact, SwitchesAndEventsSeeIt) {
  for (const std::string& integrator : kFixedAndAdaptive) {
    const Outcome outcome =
        Simulate(With(OnGround("inertia: [1, 1, 1], position: [0, 0, 5], velocity: [1, 0, 0], "
                               "forces: [{force: [-b.vx*abs(b.vx), 0, 0]}]",
                               "friction: 0.5, restitution: 0.5",
                               "discrete: {second: 0, n: 0}\nevents: [{when: b.vz > 1, set: {n: n "
                               "+ 1, second: 'if(n < 1.5, t, second)'}},"
                               " {at: 8, set: {b.vz: 0.5}}]\ntime: {until: 10}"),
                      integrator));
    ASSERT_TRUE(outcome.status.ok()) << outcome.status;
    EXPECT_EQ(outcome.samples.back().at("n"), 3) << integrator;
    EXPECT_NEAR(outcome.samples.back().at("second"), 2, 1e-9) << integrator;
    EXPECT_EQ(outcome.samples.back().at("b.vz"), 0) << integrator;
    EXPECT_LT(outcome.stats.steps(), 3000) << integrator;
  }
}

TEST(Contact, GradientsPassThroughBouncesSlidesAndRest) {
  const auto scene = [](const std::array<double, 3>& p, const std::string& integrator) {
    return With(
        OnGround("shape: {box: [1, 0.6, 0.4]}, position: [0, 0, h], velocity: [6, 0, 0], "
                 "orientation: {roll: 0.1, pitch: 0.2}",
                 "friction: mu, restitution: e",
                 absl::StrFormat("parameters: {h: %.17g, mu: %.17g, e: %.17g}\ntime: {until: 3}\n"
                                 "optimize: {vary: [h, mu, e], minimize: b.x + b.y + b.z}",
                                 p[0], p[1], p[2])),
        integrator);
  };
  const std::array<double, 3> at = {1, 0.25, 0.3};
  const v1::Gradient result = GradientOf(scene(at, "dt: 0.002"));
  for (int k = 0; k < 3; ++k) {
    const auto cost = [&](double by) {
      std::array<double, 3> p = at;
      p[k] += by;
      const Sample end = Last(scene(p, "dt: 0.002"));
      return end.at("b.x") + end.at("b.y") + end.at("b.z");
    };
    const double slope = (cost(1e-7) - cost(-1e-7)) / 2e-7;
    EXPECT_NEAR(result.gradient(k).values(0), slope, 0.02 * std::abs(slope) + 2e-3) << k;
  }
}

TEST(Contact, GradientsPassThroughABounceAtTheOrigin) {
  // After a fall of sqrt(h/5) seconds the ball rises for u = 1.7 - sqrt(h/5), to 5*e*2*u - 5*u^2.
  for (const std::string mover :
       {"particles: [{name: p, position: [x, 0, h], velocity: [-x, 0, 0]}]",
        "bodies: [{name: p, mass: 1, shape: {sphere: 0.001}, position: [x, 0, h + 0.001], "
        "velocity: [-x, 0, 0]}]"}) {
    for (const double x : {0, 1000}) {
      for (const std::string method : {"method: auto", "method: rodas", "dt: 0.01", "dt: 0.13"}) {
        const v1::Gradient result = GradientOf(With(
            absl::StrCat("parameters: {h: 5, x: ", x, "}\n", mover,
                         "\nworld: {gravity: [0, 0, -10], ground: {normal: [0, 0, 1], restitution: "
                         "0.5}}\ntime: {until: 1.7}\noptimize: {vary: [h], minimize: p.z}"),
            method));
        EXPECT_NEAR(result.gradient(0).values(0), 0.55, 1e-7) << mover << x << method;
      }
    }
  }
}

TEST(Contact, AFloorThatMovesBrieflyIsNotSteppedOver) {
  const auto end = [](const std::string& height) {
    return Last(
        "tables: {bump: {x: [50, 50.01, 50.02], y: [0, 0.1, 0]}}\nparticles: [{name: p, position: "
        "[0, 0]}]\ntime: {until: 51}\nworld: {gravity: [0, -10], ground: {normal: [0, 1], point: "
        "[0, \"" +
        height + "\"]}}");
  };
  for (const std::string height : {"bump(t)", "max(0, 0.1 - 10*abs(t - 50.01))"})
    EXPECT_NEAR(end(height).at("p.vy"), 10 - 10 * 0.99, 1e-6) << height;
  // It leaves at t = 50.5 + u, where the floor's acceleration is that of gravity.
  double u = -0.44;
  for (int k = 0; k < 50; ++k) u = -std::sqrt(0.5 - std::exp(u * u) / 4);
  const Sample thrown = end("10*exp(-(t - 50.5)^2)");
  EXPECT_NEAR(thrown.at("p.vy"), -20 * u * std::exp(-u * u) - 10 * (0.5 - u), 1e-5);
  // The tail of this one starts above the particle.
  EXPECT_NEAR(end("exp(-(t - 51)^2/50)").at("p.y"), 1, 1e-8);
}

TEST(Contact, RockingAddsNoFriction) {
  // While it slides, the impulse of friction is that of the ground times the coefficient.
  for (const std::string integrator : {"dt: 0.001", "rtol: 1e-6"}) {
    const Sample end =
        Last(With(OnGround("shape: {box: [1, 0.6, 0.4]}, position: [0, 0, 0.3], velocity: [1000, "
                           "0, 0], orientation: {roll: 0.1, pitch: 0.1}",
                           "friction: 0.25, restitution: 0.3", "time: {until: 0.8}"),
                  integrator));
    EXPECT_NEAR(end.at("b.z"), 0.2, 1e-9) << integrator;
    EXPECT_NEAR(end.at("b.vx"), 998, 3e-4) << integrator;
  }
}

TEST(Contact, ASessionResumesExactly) {
  const auto model = ModelOf(ExampleText("dice"));
  const auto first = model->StartSession().value();
  Reach(*first, Goal::Steps(400));
  const auto second = model->RestoreSession(first->Save()).value();
  Reach(*first, Goal::Time(0.9));
  Reach(*second, Goal::Time(0.9));
  EXPECT_EQ(Present(*first), Present(*second));
}

TEST(Contact, WhatCannotBeIsSaid) {
  EXPECT_THAT(
      Refusal(
          OnGround("shape: {sphere: 1}, position: [0, 0, 0.5]", "friction: 0", "time: {until: 1}")),
      testing::AllOf(HasSubstr("s.yaml:2:"), HasSubstr("`b` starts inside the ground, by 0.5")));
  EXPECT_THAT(Refusal(OnGround("shape: {sphere: 1}, position: [0, 0, 2]", "friction: 0",
                               "time: {until: -1}")),
              HasSubstr("backward"));
  EXPECT_THAT(Failure(R"(
bodies: [{name: b, mass: 1, shape: {sphere: 1}}]
world: {walls: {min: [-2, -2, -2], max: [2, 2, 2 - t]}}
integrator: {dt: 0.01}
time: {until: 3})"),
              HasSubstr("`b` is crushed against the wall"));
}

}  // namespace
}  // namespace hooke
