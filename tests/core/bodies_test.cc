// Rigid bodies away from obstacles.
#include "absl/strings/str_format.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

std::string OneBody(const std::string& fields, const std::string& rest = "time: {until: 1}") {
  return absl::StrCat("bodies:\n  - {name: b, ", fields, "}\n", rest, "\n");
}

double Apart(const Sample& a, const Sample& b) {
  double worst = 0;
  for (const auto& [name, value] : a) worst = std::max(worst, std::abs(value - b.at(name)));
  return worst;
}

double QuaternionLength(const Sample& s) {
  return std::hypot(std::hypot(s.at("b.qw"), s.at("b.qx")), std::hypot(s.at("b.qy"), s.at("b.qz")));
}

// A full tensor, and loads in both frames that read the time, the orientation and the spin.
const std::string kPushedTop = OneBody(
    "mass: 2, inertia: [[3, -0.5, 0.2], [-0.5, 4, 0.3], [0.2, 0.3, 5]], angular_velocity: [1, 2, "
    "-1], orientation: {roll: 0.3, yaw: 1}, forces: [{force: [0, 1, -3], at: [1, 0, 0.5]}, "
    "{torque: "
    "[sin(t), -0.5*b.wy, 0], force: [-0.3*b.u, 0, 0], frame: body}]",
    "time: {until: 1, every: 0.13}");

TEST(Bodies, EveryMethodKeepsItsOrderAndUnitQuaternions) {
  const Sample exact = Last(With(kPushedTop, "method: dop853, rtol: 1e-13, atol: 1e-14"));
  const std::map<std::string, int> orders = {{"euler", 1},
                                             {"semi_implicit_euler", 1},
                                             {"backward_euler", 1},
                                             {"verlet", 2},
                                             {"lie_verlet", 2},
                                             {"midpoint", 2},
                                             {"implicit_midpoint", 2},
                                             {"rk4", 4},
                                             {"lie_rk4", 4},
                                             {"abm4", 4},
                                             {"yoshida4", 4}};
  for (const auto& [method, order] : orders) {
    const std::vector<Sample> coarse = Samples(With(kPushedTop, "dt: 0.01, method: " + method));
    const Sample fine = Last(With(kPushedTop, "dt: 0.005, method: " + method));
    EXPECT_NEAR(std::log2(Apart(coarse.back(), exact) / Apart(fine, exact)), order, 0.3) << method;
    for (const Sample& s : Samples(With(kPushedTop, "dt: 0.04, method: " + method)))
      EXPECT_NEAR(QuaternionLength(s), 1, 1e-14) << method;
  }
  for (const std::string& method : kAdaptive) {
    const std::vector<Sample> samples = Samples(With(kPushedTop, method));
    EXPECT_LT(Apart(samples.back(), exact), 1e-6) << method;
    for (const Sample& s : samples) EXPECT_NEAR(QuaternionLength(s), 1, 1e-14) << method;
  }
}

TEST(Bodies, ASymmetricTopPrecesses) {
  const Sample end = Last(OneBody("mass: 1, inertia: [2, 2, 1], angular_velocity: [1, 0, 4]"));
  EXPECT_NEAR(end.at("b.wx"), std::cos(2), 1e-7);
  EXPECT_NEAR(end.at("b.wy"), -std::sin(2), 1e-7);
}

TEST(Bodies, LieMethodsAreExactForASteadySpin) {
  for (const std::string method : {"lie_rk4", "lie_verlet"}) {
    const Sample end =
        Last(With(OneBody("mass: 1, inertia: [1, 2, 3], angular_velocity: [0, 0, 40]"),
                  "dt: 0.25, method: " + method));
    EXPECT_NEAR(end.at("b.qz"), std::sin(20), 1e-13) << method;
  }
}

TEST(Bodies, LieVerletKeepsMomentumAndRunsBackward) {
  const auto scene = [](const std::string& start, const std::string& time) {
    return With(OneBody("mass: 1, inertia: [[2, 0.3, 0], [0.3, 3, 0.1], [0, 0.1, 4]], " + start,
                        "outputs: {ly: world.ly, e: world.energy}\ntime: " + time),
                "method: lie_verlet, dt: 0.02");
  };
  for (const Sample& s : Samples(scene("angular_velocity: [0, 5, 0]", "{until: 2000}"))) {
    EXPECT_NEAR(s.at("ly"), 15, 1e-9);
    EXPECT_NEAR(s.at("e"), 37.5, 0.2);
  }
  const Sample end = Last(scene("angular_velocity: [0, 5, 0]", "{until: 2}"));
  const auto list = [&](std::initializer_list<const char*> names) {
    std::string text;
    for (const char* name : names) absl::StrAppendFormat(&text, "%.17g, ", end.at(name));
    return "[" + text + "]";
  };
  const Sample back = Last(scene("angular_velocity: " + list({"b.wx", "b.wy", "b.wz"}) +
                                     ", orientation: " + list({"b.qw", "b.qx", "b.qy", "b.qz"}),
                                 "{start: 2, until: 0}"));
  EXPECT_NEAR(back.at("b.qw"), 1, 1e-12);
  EXPECT_NEAR(back.at("b.wx"), 0, 1e-12);
}

TEST(Bodies, DeriveAnglesAndTheirOwnVelocity) {
  const Sample s = Samples(OneBody(
      "mass: 2, inertia: [1, 1, 1], orientation: {roll: 0.1, pitch: 0.2, yaw: 0.3}, velocity: [1, "
      "0, 0], forces: [{force: [4, 0, 0], frame: body}]",
      "outputs: {roll: b.roll, pitch: b.pitch, yaw: b.yaw, u: b.u, az: b.az}\ntime: {until: 1}"))
      [0];
  EXPECT_NEAR(s.at("roll"), 0.1, 1e-15);
  EXPECT_NEAR(s.at("pitch"), 0.2, 1e-15);
  EXPECT_NEAR(s.at("yaw"), 0.3, 1e-15);
  EXPECT_NEAR(s.at("u"), std::cos(0.2) * std::cos(0.3), 1e-15);
  EXPECT_NEAR(s.at("az"), -2 * std::sin(0.2), 1e-15);
}

TEST(Bodies, SpringsOnPointsKeepEnergyAndMomentum) {
  const std::vector<Sample> samples = Samples(R"(
particles: [{name: p, position: [0, 2, 0], velocity: [0, 0, 1]}]
bodies:
  - {name: a, mass: 1, inertia: [1, 2, 2.5], angular_velocity: [1, 0, 2]}
  - {name: b, mass: 3, shape: {box: [1, 2, 3]}, position: [3, 0, 0]}
springs:
  - {between: [a, b], at: [[0.5, 0, 0], [0, 1, 0]], stiffness: 10, rest: 1}
  - {between: [p, a], at: [[], [0, 0, 1]], stiffness: 5}
outputs: {e: world.energy, lx: world.lx, lz: world.lz}
time: {until: 5})");
  EXPECT_GT(std::abs(samples.back().at("b.wz")), 0.01);
  EXPECT_NEAR(samples[0].at("e"), 6 + 5 * std::pow(std::hypot(2.5, 1) - 1, 2), 1e-12);
  for (const char* total : {"e", "lx", "lz"})
    EXPECT_NEAR(samples.back().at(total), samples[0].at(total), 1e-5) << total;
}

TEST(Bodies, ADrivenOneFollowsItsMotion) {
  const Sample end = Last(OneBody("driven: true, position: [t^3, 0, 0], orientation: {yaw: t^2}",
                                  "outputs: {ax: b.ax}\ntime: {until: 1.5}"));
  EXPECT_NEAR(end.at("b.vx"), 6.75, 1e-14);
  EXPECT_NEAR(end.at("ax"), 9, 1e-14);
  EXPECT_NEAR(end.at("b.wz"), 3, 1e-14);
  EXPECT_NEAR(end.at("b.qz"), std::sin(1.125), 1e-15);
}

TEST(Bodies, ARowMovesAsItsMembersDoAlone) {
  const auto fields = [](const std::string& i) {
    return absl::StrCat("mass: 1 + ", i, ", inertia: [1, 2, 2 + ", i,
                        "/100], angular_velocity: [1, ", i,
                        "/50, 0], forces: [{force: [1, 0, 0], frame: body}]");
  };
  const Sample row = Last(With(OneBody("count: 100, " + fields("i")), "dt: 0.01"));
  for (const auto& [name, value] : Last(With(OneBody(fields("77")), "dt: 0.01"))) {
    if (name != "t") {
      EXPECT_NEAR(row.at("b[77]" + name.substr(1)), value, 1e-13) << name;
    }
  }
}

TEST(Bodies, GradientsPassThroughThem) {
  for (const std::string method : {"rk4", "lie_rk4", "lie_verlet", "auto"}) {
    const v1::Gradient result = GradientOf(With(
        OneBody("mass: 1, inertia: [1, 1, J], forces: [{torque: [0, 0, 3]}]",
                "parameters: {J: 2}\ntime: {until: 1}\noptimize: {vary: [J], minimize: b.yaw}"),
        "dt: 0.01, method: " + method));
    EXPECT_NEAR(result.gradient(0).values(0), -0.375, 1e-7) << method;
  }
}

std::string TwoRates(const std::string& pull_on_slow, const std::string& integrator) {
  return With(absl::StrCat(R"(
bodies:
  - {name: fast, mass: 1, inertia: [1, 2, 3], position: [1, 0, 0], angular_velocity: [3, 1, 2],
     substeps: 40, forces: [{force: [25*(slow.x - fast.x), 0, 0]}]}
  - {name: slow, mass: 50, inertia: [1, 2, 3], velocity: [1, 0, 0], angular_velocity: [0.1, 0.2, 0],
     forces: [{force: [-50*slow.x + )",
                           pull_on_slow, R"(, 0, 0]}]}
time: {until: 2, every: 0.07})"),
              integrator);
}

TEST(Substeps, CoupleAtThirdOrderOrBetter) {
  for (const auto& [pull, order] :
       std::map<std::string, double>{{"0", 4}, {"25*(fast.x - slow.x)", 3}}) {
    const std::vector<Sample> exact =
        Samples(TwoRates(pull, "method: dop853, rtol: 1e-13, atol: 1e-14"));
    const auto error = [&, &pull = pull](const std::string& dt) {
      const std::vector<Sample> samples = Samples(TwoRates(pull, "dt: " + dt));
      double worst = 0;
      for (size_t k = 0; k < exact.size(); ++k)
        worst = std::max(worst, Apart(samples.at(k), exact[k]));
      return worst;
    };
    EXPECT_GT(std::log2(error("0.05") / error("0.025")), order - 0.3) << pull;
    EXPECT_LT(error("0.025"), 1e-5) << pull;
  }
}

TEST(Substeps, LeaveTheSlowBodyItsOwnSteps) {
  const std::string alone = R"(
bodies:
  - {name: slow, mass: 50, inertia: [1, 2, 3], velocity: [1, 0, 0], forces: [{force: [-50*slow.x, 0, 0]}]}
time: {until: 2})";
  for (const std::string method : {"rk4", "lie_verlet", "semi_implicit_euler"}) {
    const std::string integrator = "dt: 0.3, method: " + method;
    const double own = Last(With(alone, integrator)).at("slow.x");
    EXPECT_GT(std::abs(own - std::sin(2)), 1e-5);
    EXPECT_NEAR(Last(TwoRates("0", integrator)).at("slow.x"), own, 1e-13) << method;
  }
}

TEST(Substeps, KeepTheForcesOnSlowBodiesAndTheStrandsThatAreCarried) {
  const std::string scene = R"(
bodies:
  - {name: fast, mass: 1, inertia: [1, 1, 1], substeps: 4, forces: [{force: [0, 0, 6]}]}
  - {name: slow, mass: 1, inertia: [1, 1, 1], forces: [{force: [0, 0, 2]}]}
time: {until: 1}
strands:
  - {name: h, particles: 3, from: [1, 0, 0], to: [2, 0, 0], mass: 0.01, stretch: 1, pinned: 1,
     attach: )";
  for (const auto& [carrier, height] : {std::pair{"fast", 3.0}, {"slow", 1.0}}) {
    for (const auto& [method, error] :
         {std::pair{"rk4", 1e-11}, {"lie_verlet", 1e-11}, {"backward_euler", 0.02}}) {
      SCOPED_TRACE(absl::StrCat(carrier, " ", method));
      const Sample end =
          Last(With(absl::StrCat(scene, carrier, "}"), absl::StrCat("dt: 0.01, method: ", method)));
      EXPECT_NEAR(end.at("fast.z"), 3, error);
      EXPECT_NEAR(end.at("slow.z"), 1, error);
      EXPECT_NEAR(end.at("h[0].z"), height, error);
    }
  }
}

TEST(Substeps, CountAsOneStepAndResumeExactly) {
  const auto model = ModelOf(TwoRates("fast.x", "dt: 0.1"));
  const auto first = model->StartSession().value();
  Reach(*first, Goal::Steps(3));
  EXPECT_NEAR(Present(*first).at("t"), 0.3, 1e-15);
  Reach(*first, Goal::Time(0.35));
  const auto second = model->RestoreSession(first->Save()).value();
  Reach(*first, Goal::Time(1));
  Reach(*second, Goal::Time(1));
  EXPECT_EQ(Present(*first), Present(*second));
}

TEST(Bodies, MayAllBeDriven) {
  for (const std::string& method : EveryMethod(0.01)) {
    const auto simulation =
        ModelOf(With("bodies: [{name: d, driven: true, position: [t, 0, 0]}]\ntime: {until: 1}",
                     method))
            ->StartRun()
            .value();
    Reach(*simulation, Goal::End());
    EXPECT_NEAR(Present(*simulation).at("d.x"), 1, 1e-12) << method;
  }
}

TEST(Bodies, EnergyDriftIsAWarningWhereNothingFeedsIt) {
  const std::string top = "mass: 1, inertia: [1, 2, 3], angular_velocity: [1, 2, 3]";
  const auto warnings = [](const std::string& fields, const std::string& integrator) {
    return Simulate(With(OneBody(fields, "time: {until: 10}"), integrator)).warnings;
  };
  EXPECT_THAT(warnings(top, "method: euler, dt: 0.01"), HasSubstr("`world.energy` has a drift"));
  EXPECT_EQ(warnings(top, "method: rk4, dt: 0.01"), "");
  EXPECT_EQ(warnings(top + ", forces: [{torque: [1, 0, 0]}]", "method: rk4, dt: 0.01"), "");
}

TEST(Bodies, FailuresNameTheBody) {
  for (const std::string integrator : {"method: auto", "dt: 0.03"}) {
    const auto failure = [&](const std::string& fields) {
      return Failure(
          With(OneBody(fields, "equations: [fuel' = -1]\ninitial: {fuel: 1}\ntime: {until: 2}"),
               integrator));
    };
    EXPECT_THAT(failure("mass: fuel, inertia: [1, 1, 1], forces: [{force: [1, 0, 0]}]"),
                HasSubstr("the mass of the body `b` is no longer positive"));
    EXPECT_THAT(failure("mass: 1, inertia: [1, 1, fuel]"),
                HasSubstr("the inertia of the body `b`"));
    EXPECT_THAT(failure("mass: 1, inertia: [1, 1, 1], forces: [{force: [sqrt(fuel), 0, 0]}]"),
                HasSubstr("on the body `b`"));
  }
  EXPECT_THAT(Failure(OneBody("mass: 1, inertia: [1, 1, 1]",
                              "events: [{at: 0.5, set: {b.qw: 0}}]\ntime: {until: 1}")),
              HasSubstr("the body `b` is a quaternion of length 0"));
}

TEST(Bodies, ImpossibleOnesAreRefusedAtTheirPlace) {
  const std::map<std::string, std::string> cases = {
      {"mass: 1, inertia: [[1, 2, 0], [2, 1, 0], [0, 0, 1]]", "`b` must be positive definite"},
      {"mass: 1, inertia: [[2, 1, 0], [0, 2, 0], [0, 0, 2]]", "`b` must be symmetric"},
      {"mass: -1, inertia: [1, 1, 1]", "the mass of the body `b` is -1"},
      {"mass: 1, inertia: [1, 1, 1], orientation: [0, 0, 0, 0]", "`b` is a quaternion of length 0"},
      {"mass: 1", "needs an `inertia`"},
      {"mass: 1, inertia: [1, 1, 1], position: [1, 2]", "need 3"},
      {"mass: 1, inertia: [1, 1, 1], substeps: 1.5", "whole number"},
      {"mass: 1, inertia: [1, 1, 1], forces: [{force: [b.ax, 0, 0]}]", "in terms of itself"},
      {"driven: true, velocity: [1, 0, 0]", "is driven"}};
  for (const auto& [fields, cause] : cases) {
    EXPECT_THAT(Refusal(OneBody(fields)), testing::AllOf(HasSubstr("s.yaml:2:"), HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace hooke
