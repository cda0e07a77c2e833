// Strands and their implicit solver, against closed forms and against the other methods.
#include "absl/strings/str_replace.h"
#include "core/integrate/driver/driver.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

constexpr double kG = 9.81;
const std::string kDown = "world: {gravity: [0, -9.81]}\n";
const std::vector<std::string> kOwnMethods = {"method: backward_euler",
                                              "method: linearized_backward_euler"};

std::string Hair(const std::string& keys) { return "strands: [{name: hair, " + keys + "}]\n"; }
std::string Until(double end, const std::string& every = "") {
  return absl::StrCat("time: {until: ", end, every.empty() ? "" : ", every: ", every, "}\n");
}
double At(const Sample& sample, int j, const std::string& field) {
  return sample.at(absl::StrCat("hair[", j, "].", field));
}
double Farthest(const Sample& a, const Sample& b) {
  double most = 0;
  for (const auto& [name, value] : a) {
    if (name != "t") most = std::max(most, std::abs(value - b.at(name)));
  }
  return most;
}

const std::string kSwing =
    kDown + Hair(
                "particles: 12, from: [0, 0], to: [1, 0], mass: 0.01, stretch: 10, bend: 1e-3, "
                "pinned: 2");

TEST(Strands, HangingOneStretchesUnderItsWeight) {
  const std::string scene =
      kDown + Hair("particles: 20, from: [0, 0], to: [0, -1], mass: 0.5, stretch: 50, pinned: 1") +
      "outputs: {length: hair.length}\n" + Until(10);
  for (const std::string& method : kOwnMethods)
    EXPECT_NEAR(Last(With(scene, method)).at("length"), 1 + 0.5 * kG / (2 * 50), 1e-7) << method;
}

TEST(Strands, CantileverSagsLikeABeam) {
  for (const int n : {5, 200}) {
    const Sample end = Last(kDown + Until(2) +
                            Hair(absl::StrCat("particles: ", n,
                                              ", from: [0, 0], to: [1, 0], mass: 0.01, "
                                              "stretch: 1e4, bend: 2, pinned: 2")));
    const double discrete = (1 - 1.0 / (n - 1)) * (1 - 2.0 / (3 * (n - 1)));
    EXPECT_NEAR(-At(end, n - 1, "y") / (0.01 * kG / (8 * 2) * discrete), 1, 3e-4) << n;
  }
}

TEST(Strands, StiffSwingKeepsItsLengthInFewIterations) {
  const Outcome run =
      Simulate(kDown +
               Hair("particles: 200, from: [0, 0], to: [1, 0], mass: 0.01, stretch: 1e6, bend: "
                    "1e-4, pinned: 2") +
               "outputs: {length: hair.length, energy: world.energy}\n" + Until(1, "1/60"));
  ASSERT_EQ(run.samples.size(), 61) << run.status;
  for (size_t k = 1; k < run.samples.size(); ++k) {
    EXPECT_NEAR(run.samples[k].at("length"), 1, 1e-5);
    EXPECT_LE(run.samples[k].at("energy"), run.samples[k - 1].at("energy") + 1e-9);
  }
  EXPECT_LT(At(run.samples.back(), 199, "x"), -0.4);
  EXPECT_EQ(run.stats.solver().name(), "direct");
  EXPECT_LE(run.stats.solver().newton_iterations(), 4);
  EXPECT_EQ(run.warnings, "");
}

// The solver of all equations derives its own Jacobian from the forces, and shares no kernel.
Sample ByTheGeneralSolver(const std::string& yaml) {
  RunRequest request = ModelOf(yaml)->request();
  Definition definition = **request.system;
  definition.points.reset();
  request.system = std::make_shared<const System>(std::move(definition));
  Simulation simulation(Driver::Create(request).value(), request);
  Reach(simulation, Goal::End());
  return Present(simulation);
}

TEST(Strands, StepsAreThoseOfTheGeneralSolver) {
  const std::string tied = kSwing +
                           "particles: [{name: a, position: [1, -0.2], mass: 0.002}]\n"
                           "springs: [{between: [a, 'hair[11]'], stiffness: 3, softening: 0.01}]\n";
  for (const std::string& scene : {kSwing, tied}) {
    for (const std::string& method : kOwnMethods) {
      const std::string yaml = With(scene + Until(0.2), method + ", dt: 0.005");
      EXPECT_LT(Farthest(Last(yaml), ByTheGeneralSolver(yaml)), 1e-6) << yaml;
    }
  }
}

TEST(Strands, DampedCurlsInWindConvergeAtFirstOrderToTheExplicitRun) {
  const std::string scene =
      "world: {gravity: [0, 0, -9.81], drag: 2, wind: [1 + here.z, t, 0]}\n" + Until(0.2) +
      Hair(
          "particles: 8, points: [0.1*cos(j), 0.1*sin(j), 0.05*j], mass: 0.1, stretch: 5, "
          "bend: 0.01, damping: 0.01, pinned: 2, force: [0, 0.001*j, 0]");
  const Sample exact = Last(With(scene, "method: dop853"));
  for (const std::string& method : kOwnMethods) {
    const auto error = [&](const char* dt) {
      return Farthest(Last(With(scene, method + dt)), exact);
    };
    EXPECT_NEAR(std::log2(error(", dt: 2e-4") / error(", dt: 1e-4")), 1, 0.1) << method;
  }
}

TEST(Strands, CurlsAreAtRestAndSpringBack) {
  for (const std::string points : {"[0.1*cos(j), 0.1*sin(j), 0.02*j]", "[0.1*j, 0.1*sin(j)]"}) {
    const std::string scene = Hair("particles: 10, points: " + points +
                                   ", mass: 0.01, stretch: 100, bend: 0.01, pinned: 3") +
                              "world: {drag: 1}\noutputs: {energy: world.energy}\nevents: [{at: "
                              "0.1, set: {'hair[9].vy': 2}}]\n";
    const std::vector<Sample> samples = Samples(scene + Until(30, "0.15"));
    EXPECT_LT(samples[0].at("energy"), 1e-15);
    EXPECT_GT(Farthest(samples[1], samples[0]), 0.01);
    EXPECT_LT(Farthest(samples.back(), samples[0]), 1e-5) << points;
  }
}

TEST(Strands, ForcesConserveTheirEnergy) {
  const std::vector<Sample> samples = Samples(With(
      "world: {gravity: [0, 0, -9.81]}\noutputs: {energy: world.energy}\n" + Until(0.5) +
          Hair("points: [[0, 0, 0], [0.2, 0, 0], [0.3, 0.1, 0], [0.3, 0.2, 0.2], [0.5, 0.3, 0.2]], "
               "stretch: 100, bend: 0.1, pinned: 1"),
      "method: dop853, rtol: 1e-11, atol: 1e-12"));
  EXPECT_NEAR(samples.back().at("energy"), samples[0].at("energy"), 1e-8);
  EXPECT_LT(At(samples.back(), 4, "z"), -0.1);
}

TEST(Strands, ConjugateGradientsAgreeAndReportTheirWork) {
  const Sample direct = Last(kSwing + Until(0.5));
  for (const std::string solver : {"cg", "pcg"}) {
    const Outcome run = Simulate(With(kSwing + Until(0.5), "solver: " + solver));
    EXPECT_LT(Farthest(run.samples.back(), direct), 1e-5) << solver;
    EXPECT_GT(run.stats.solver().linear_iterations(), 30);
    EXPECT_LE(run.stats.solver().linear_residual(), 1e-6);
    EXPECT_EQ(run.warnings, "");
  }
  const Outcome capped = Simulate(With(
      kSwing + Until(0.1), "method: linearized_backward_euler, solver: pcg, solver_iterations: 2"));
  EXPECT_THAT(capped.warnings, HasSubstr("did not converge"));
  EXPECT_GT(capped.stats.solver().unconverged_solves(), 0);
}

TEST(Strands, AnUprightOneBucklesPastGreenhillsWeight) {
  const auto tip = [](const std::string& bend) {
    return At(
        Last(With(kDown + Until(60) +
                      Hair("particles: 40, from: [0, 0], to: [0.001, 1], mass: 0.01, stretch: 1e4, "
                           "pinned: 2, bend: " +
                           bend),
                  "dt: 0.25")),
        39, "y");
  };
  // Weight * L^2 / EI is 6.5 and 20, either side of 7.84.
  EXPECT_GT(tip("0.015"), 0.999);
  EXPECT_LT(tip("0.005"), 0.2);
}

TEST(Strands, CollapsedAndFoldedSegmentsStayFinite) {
  for (const std::string set :
       {"'hair[5].x': 'hair[4].x'", "'hair[5].x': 'hair[3].x'", "'hair[j].x': 0"}) {
    for (const std::string method :
         {"", "method: linearized_backward_euler", "method: rk4, dt: 1e-4"}) {
      const Outcome run = Simulate(
          With(absl::StrCat(kSwing, Until(0.1), "events: [{at: 0, set: {", set, "}}]\n"), method));
      EXPECT_TRUE(run.status.ok()) << set << " " << method << " " << run.status;
    }
  }
}

TEST(Strands, OnePinnedAtBothEndsHangsAsACatenary) {
  // y = a cosh(x/a) with a = 1/2, over a span of 1.
  const double length = std::sinh(1.0);
  const Sample end =
      Last(absl::StrCat(kDown,
                        Hair(absl::StrCat("particles: 41, from: [0, 0], to: [", length,
                                          ", 0], mass: 0.01, stretch: 1e3, pinned: 1, pins: [40]")),
                        "events:\n  - {at: 0, set: {'hair[40].vx': 1 - ", length,
                        "}}\n  - {at: 1, set: {'hair[40].vx': 0}}\n", Until(40)));
  EXPECT_NEAR(At(end, 40, "x"), 1, 1e-9);
  EXPECT_NEAR(At(end, 20, "y"), -0.5 * (std::cosh(1.0) - 1), 1e-3);
}

TEST(Strands, ManyGiveTheSameBitsOnAnyThreadsAndMoveAsEachAlone) {
  const std::string world =
      "world: {gravity: [0, 0, -9.81], ground: {point: [0, 0, -0.1], normal: [0, 0, 1], friction: "
      "0.3}}\n";
  const std::string keys =
      "particles: 10, from: [0, 0, 0], to: [0.3, 0, 0.001*i], mass: 0.01, stretch: 100, bend: "
      "1e-4*(1 + i/100), pinned: 2";
  const std::string many = world + Until(0.3) + Hair(keys + ", count: 211");
  const Sample one_thread = Last(With(many, "threads: 1"));
  EXPECT_EQ(Farthest(one_thread, Last(With(many, "threads: 2"))), 0);
  RunRequest request = ModelOf(many)->request();
  Definition definition = **request.system;
  definition.points->solver.in_lanes = false;
  request.system = std::make_shared<const System>(std::move(definition));
  Simulation single(Driver::Create(request).value(), request);
  Reach(single, Goal::End());
  EXPECT_LT(Farthest(one_thread, Present(single)), 1e-9);
  EXPECT_NEAR(one_thread.at("hair[0][9].z"), -0.1, 1e-9);
}

TEST(Strands, GrowEvenlyFromASeed) {
  const auto roots = [](const std::string& grow) {
    return Samples(Hair("count: 400, particles: 2, stretch: 1, grow: {length: 0.5, " + grow + "}") +
                   Until(0))[0];
  };
  const std::string cap = "sphere: {center: [1, 0, 0], radius: 2, axis: [0, 1, 0], angle: pi/2}";
  const Sample scalp = roots(cap);
  const Sample lawn = roots("plane: {size: 2}");
  double height = 0;
  int in_corner = 0;
  for (int i = 0; i < 400; ++i) {
    const auto at = [&](const Sample& s, const char* rest) {
      return s.at(absl::StrCat("hair[", i, rest));
    };
    EXPECT_NEAR(std::hypot(at(scalp, "][1].x") - 1, at(scalp, "][1].y"), at(scalp, "][1].z")), 2.5,
                1e-12);
    EXPECT_EQ(at(lawn, "][1].z"), 0.5);
    height += at(scalp, "][0].y") / 400;
    in_corner += at(lawn, "][0].x") > 0 && at(lawn, "][0].y") > 0 ? 1 : 0;
  }
  EXPECT_NEAR(height, 1, 0.01);  // A hemisphere's centroid is at half its radius.
  EXPECT_NEAR(in_corner, 100, 4);
  EXPECT_EQ(Farthest(scalp, roots(cap)), 0);
  EXPECT_GT(Farthest(scalp, roots(cap + ", seed: 2")), 0.1);
}

TEST(Strands, RootsFollowTheirBodyUnderEveryKindOfMethod) {
  const std::string hair =
      Hair(
          "particles: 5, from: [1, 0, 0], to: [2, 0, 0], mass: 0.01, stretch: 1, "
          "bend: 0.01, pinned: 2, attach: head") +
      Until(1);
  for (const std::string body :
       {"driven: true, position: [0, 0, t^2], orientation: {yaw: t}",
        "mass: 1, inertia: [1, 1, 1], angular_velocity: [0, 0, 1], forces: [{force: [0, 0, 2]}]"}) {
    for (const auto& [method, error] : {std::pair{"dt: 0.001", 2e-3},
                                        {"method: rk4, dt: 0.001", 1e-9},
                                        {"method: verlet, dt: 0.001", 1e-6}}) {
      const Sample end =
          Last(With(absl::StrCat(hair, "bodies: [{name: head, ", body, "}]\n"), method));
      EXPECT_NEAR(At(end, 1, "x"), 1.25 * std::cos(1.0), error) << body << method;
      EXPECT_NEAR(At(end, 1, "y"), 1.25 * std::sin(1.0), error);
      EXPECT_NEAR(At(end, 1, "z"), end.at("head.z"), 1e-9);
    }
  }
}

TEST(Strands, EquationsAndStrandsReadEachOther) {
  const std::string scene =
      Hair(
          "particles: 4, from: [0, 0], to: [1, 0], stretch: 10, bend: 0.1, pinned: 1, force: [0, "
          "u]") +
      "equations: [\"u' = 1 - hair[3].y\", \"w'' = hair[3].vy\"]\ninitial: {u: 0, w: 0}\n" +
      Until(1, "0.33333");
  const std::vector<Sample> exact = Samples(With(scene, "method: dop853"));
  const auto error = [&](const char* dt) {
    return Farthest(Samples(With(scene, dt))[3], exact[3]);
  };
  EXPECT_NEAR(std::log2(error("dt: 0.002") / error("dt: 0.001")), 1, 0.1);
}

TEST(Strands, StiffSpringToABodyHoldsItsWeight) {
  const Sample end = Last(
      "world: {gravity: [0, 0, -9.81], drag: 5}\nbodies: [{name: b, mass: 0.1, inertia: [1, 1, 1], "
      "position: [0, 0, -1.1]}]\n"
      "springs: [{between: [b, 'hair[4]'], stiffness: 100}]\n" +
      Until(10) +
      Hair("particles: 5, from: [0, 0, 0], to: [0, 0, -1], mass: 1e-3, stretch: 50, pinned: 1"));
  EXPECT_NEAR(end.at("b.z"), -1.1 - 0.1 * kG / 100 - (0.1 + 0.0005) * kG / 50, 1e-6);
}

TEST(Strands, CanBeGrabbedPinnedAndRestoredInASession) {
  const auto model = ModelOf(
      kDown + Hair("particles: 12, from: [0, 0], to: [1, 0], mass: 0.01, stretch: 1e4, pinned: 1"));
  const auto session = model->StartSession().value();
  const auto after = [&](const std::vector<Change>& changes, int steps) {
    EXPECT_TRUE(session->Set(changes).ok());
    Reach(*session, Goal::Steps(session->steps() + steps));
    return Present(*session);
  };
  Sample now =
      after({{"hair[11].grab", {1e4}}, {"world.grab_x", {0.5}}, {"world.grab_y", {0.5}}}, 30);
  EXPECT_NEAR(std::hypot(At(now, 11, "x") - 0.5, At(now, 11, "y") - 0.5), 0, 1e-3);
  now = after({{"hair[11].grab", {0}}}, 10);
  EXPECT_LT(At(now, 11, "vy"), -1);
  const Sample held = after({{"hair[11].pinned", {1}}, {"hair[0].pinned", {0}}}, 20);
  EXPECT_EQ(At(held, 11, "y"), At(now, 11, "y"));
  EXPECT_LT(At(held, 0, "y"), -0.1);
  const auto copy = model->RestoreSession(session->Save()).value();
  Reach(*copy, Goal::Steps(session->steps() + 10));
  EXPECT_EQ(Farthest(after({}, 10), Present(*copy)), 0);
  EXPECT_FALSE(session->Set(std::vector<Change>{{"hair[3].grab", {-1}}}).ok());
}

TEST(Strands, PinningStopsAParticleUnderExplicitMethodsToo) {
  const Sample end = Last(kDown +
                          "particles: [{name: a, position: [0, 0]}]\n"
                          "events: [{at: 1, set: {a.pinned: 1}}, {at: 2, set: {a.pinned: 0}}]\n" +
                          Until(3));
  EXPECT_NEAR(end.at("a.y"), -kG, 1e-9);
}

std::string OnSlope(double angle, const std::string& surface, const std::string& what) {
  return absl::StrCat("world: {gravity: [9.81*sin(", angle, "), -9.81*cos(", angle,
                      ")], ground: {normal: [0, 1], ", surface, "}}\n", what);
}

TEST(ImplicitContact, FrictionHoldsOrSlipsAsCoulombSays) {
  const std::string lying =
      Hair("particles: 6, from: [0, 0.1], to: [1, 0.1], radius: 0.1, stretch: 1e3, bend: 0.1") +
      Until(1);
  for (const std::string method :
       {"solver: direct", "solver: pcg", "method: linearized_backward_euler"}) {
    EXPECT_NEAR(At(Last(With(OnSlope(0.4, "friction: 0.5", lying), method)), 0, "x"), 0, 1e-6)
        << method;
    const Sample end = Last(With(OnSlope(0.6, "friction: 0.5", lying), method));
    EXPECT_NEAR(At(end, 0, "vx"), kG * (std::sin(0.6) - 0.5 * std::cos(0.6)), 1e-4) << method;
    EXPECT_NEAR(At(end, 0, "y"), 0.1, 1e-12);
  }
}

TEST(ImplicitContact, BouncesLoseHeightByRestitutionAndEndInRest) {
  const std::vector<Sample> samples =
      Samples(With(OnSlope(0, "restitution: 0.5",
                           "particles: [{name: a, position: [0, 1]}]\n" + Until(2, "0.001")),
                   "method: backward_euler, dt: 0.001"));
  double top = 0;
  for (const Sample& s : samples) {
    EXPECT_GE(s.at("a.y"), -1e-12);
    if (s.at("t") > 0.46) top = std::max(top, s.at("a.y"));
  }
  EXPECT_NEAR(top, 0.25, 0.005);
  EXPECT_NEAR(samples.back().at("a.vy"), 0, 1e-9);
}

TEST(ImplicitContact, RopeOverAPostHoldsWhatTheCapstanEquationAllows) {
  // Half a turn with a friction of 0.3 holds a ratio of exp(0.3 pi) = 2.57.
  const auto slip = [](double ratio) {
    const std::vector<Sample> samples = Samples(absl::StrCat(
        "world: {drag: 1, spheres: [{center: [0, 0], radius: 1, friction: 0.3}]}\n", Until(3, "1"),
        Hair(absl::StrCat(
            "particles: 41, mass: 0.1, stretch: 1e4, points: ['cos(clamp(j - 5, 0, 30)*pi/30)', "
            "'sin(clamp(j - 5, 0, 30)*pi/30) - 0.1*max(abs(j - 20) - 15, 0)'], force: [0, "
            "'-min(t, 1)*0.1*if(j == 0, ",
            ratio, ", if(j == 40, 1, 0))']"))));
    return At(samples[1], 0, "y") - At(samples[2], 0, "y");
  };
  EXPECT_NEAR(slip(2.4), 0, 1e-4);
  EXPECT_GT(slip(2.75), 0.01);
}

TEST(ImplicitContact, AMovingFloorCarriesWhatLiesOnIt) {
  const Sample end = Last(
      "world: {gravity: [0, -9.81], ground: {point: [t, 0.1*t], normal: [0, 1], friction: 0.5}}\n" +
      Hair("particles: 3, from: [0, 0], to: [1, 0], stretch: 100") + Until(1));
  EXPECT_NEAR(At(end, 2, "vx"), 1, 1e-6);
  EXPECT_NEAR(At(end, 2, "y"), 0.1, 1e-12);
}

TEST(RepeatedSprings, AreTheSameAsListedOnes) {
  const std::string rows =
      kDown + Until(0.3) +
      Hair("count: 2, particles: 3, from: [0, i], to: [1, i], stretch: 10, pinned: 1");
  const std::string repeated = rows +
                               "springs: [{between: ['hair[0][a]', 'hair[1][b]'], for: [a in 1..2, "
                               "b in a..2], stiffness: 10*a + b, rest: 0.9}]\n";
  const std::string listed = rows + R"(springs:
  - {between: ['hair[0][1]', 'hair[1][1]'], stiffness: 11, rest: 0.9}
  - {between: ['hair[0][1]', 'hair[1][2]'], stiffness: 12, rest: 0.9}
  - {between: ['hair[0][2]', 'hair[1][2]'], stiffness: 22, rest: 0.9}
)";
  for (const std::string method : {"", "solver: pcg", "method: rk4, dt: 0.01"})
    EXPECT_LT(Farthest(Last(With(repeated, method)), Last(With(listed, method))), 1e-12) << method;
  EXPECT_THAT(Refusal(absl::StrReplaceAll(repeated, {{"a..2", "a..3"}})),
              HasSubstr("out of range"));
  EXPECT_THAT(Refusal(absl::StrReplaceAll(repeated, {{"a..2", "a.."}})), HasSubstr("s.yaml:4:"));
}

TEST(StrandGradients, MatchFiniteDifferences) {
  const std::string swing = Hair(
      "particles: 8, from: [0, 0], to: [p, 0], mass: 0.01/p, stretch: 10*p, bend: 1e-3*p, damping: "
      "0.01*p, pinned: 2");
  for (const std::string& scene :
       {With(kDown + swing, "method: backward_euler"),
        With(kDown + swing, "method: linearized_backward_euler"),
        "world: {gravity: [0, -9.81], ground: {point: [0, -0.2*p], normal: [0, 1], friction: "
        "0.1*p}}\n" +
            swing,
        kDown + swing +
            "particles: [{name: a, position: [1, -0.2], mass: 0.002, force: [u, 0]}]\n"
            "springs: [{between: [a, 'hair[7]'], stiffness: p}]\nequations: [\"u' = "
            "0.1*p*a.y\"]\ninitial: {u: 0}\n"}) {
    const auto with = [&](double p) {
      return absl::StrCat("parameters: {p: ", p,
                          "}\noutputs: {cost: 'hair[7].x + hair[3].vy'}\n"
                          "optimize: {vary: [p], minimize: cost}\n",
                          Until(0.3), scene);
    };
    const double slope = (Last(with(1.0001)).at("cost") - Last(with(0.9999)).at("cost")) / 2e-4;
    EXPECT_NEAR(GradientOf(with(1)).gradient(0).values(0) / slope, 1, 2e-3) << scene;
  }
}

TEST(Strands, ImpossibleOnesAreRefusedByName) {
  const std::string good = "particles: 5, from: [0, 1], to: [1, 1], stretch: 1";
  for (const auto& [from, to, cause] : std::vector<std::array<std::string, 3>>{
           {"particles: 5", "particles: 1", "at least 2"},
           {"particles: 5", "particles: 2.5", "whole number"},
           {"to: [1, 1]", "to: [0, 1]", "positive length"},
           {"to: [1, 1]", "to: [1, -1]", "the ground"},
           {"from: [0, 1], to: [1, 1]", "points: [0, 1]", "between its points 0 and 1"},
           {"from: [0, 1], ", "", "needs one shape"},
           {"stretch: 1", "stretch: -1", "`stretch`"},
           {"stretch: 1", "stretch: 1, count: 3, bend: 1 - i", "`bend`"},
           {"stretch: 1", "stretch: 1, mass: 0", "`mass`"},
           {"stretch: 1", "stretch: 1, pinned: 6", "`pinned`"},
           {"stretch: 1", "stretch: 1, pins: [5]", "from 0 to 4"}}) {
    EXPECT_THAT(Refusal(Hair(absl::StrReplaceAll(good, {{from, to}})) +
                        "world: {ground: {normal: [0, 1]}}"),
                testing::AllOf(HasSubstr("s.yaml:1:"), HasSubstr("hair"), HasSubstr(cause)));
  }
  EXPECT_THAT(Refusal(Hair(good + ", count: 1e12")), HasSubstr("limit"));
  EXPECT_THAT(Refusal(With(Hair(good), "solver: lu")), HasSubstr("direct, cg, pcg"));
}

}  // namespace
}  // namespace hooke
