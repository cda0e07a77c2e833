// Gradients in reverse, beside finite differences of the same runs and beside gradients forward.
#include "core/optimize/adjoint/adjoint_run.h"
#include "core/optimize/evaluate/evaluation.h"
#include "core/optimize/evaluate/gradient_check.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

using testing::Contains;
using testing::IsEmpty;

std::string Varying(const std::string& model, const std::string& cost, const std::string& mode,
                    const std::string& integrator) {
  return With("parameters: {p: 0.7, q: 1.3, r: p*q}\n" + model +
                  "\noptimize: {vary: [p, q], gradient: " + mode + ", minimize: \"" + cost + "\"}",
              integrator);
}

double CostAt(const std::shared_ptr<const Model>& model, const std::vector<double>& point) {
  const auto evaluation = Evaluation::Start(model, point, Need::kValue);
  EXPECT_TRUE(evaluation->Advance({}).ok());
  return evaluation->result().value;
}

// Expects the gradient to be taken in `mode`, and to be that of the cost as it is simulated.
void ExpectExact(const std::string& model, const std::string& cost, const std::string& mode,
                 const std::string& integrator, double error = 2e-7) {
  const std::string scene = Varying(model, cost, mode, integrator);
  SCOPED_TRACE(scene);
  const v1::Gradient gradient = GradientOf(scene);
  EXPECT_EQ(gradient.mode(), mode);
  const auto built = ModelOf(scene);
  for (int k = 0; k < 2; ++k) {
    std::vector<double> up = {0.7, 1.3};
    std::vector<double> down = up;
    up[k] += 1e-5;
    down[k] -= 1e-5;
    EXPECT_NEAR(gradient.gradient(k).values(0), (CostAt(built, up) - CostAt(built, down)) / 2e-5,
                error)
        << k;
  }
}

const std::string kTighter = "rtol: 1e-12, atol: 1e-13";
const std::string kDriven =
    "lagrangian: (1 + p*x^2)*x'^2/2 + cos(x) + r*x*sin(t)\ninitial: {x: q}\ntime: {until: 2.03}";

TEST(Adjoint, ReversesEveryMethod) {
  for (const std::string& method : EveryMethod(0.05))
    ExpectExact(kDriven, "x*x' + q", "adjoint", absl::StrCat(method, ", ", kTighter));
}

TEST(Adjoint, IsExactThroughInstantsThatMove) {
  const std::string pendulum = "equations: [x'' = -q*sin(x) + t]\ninitial: {x: 1}\n";
  const std::vector<std::string> models = {
      ("equations: [x'' = -9*q]\ninitial: {x: 1}\nevents: [{when: x < 0, set: {x': -p*x'}}]\n"
       "time: {until: 1.3}"),
      "equations:\n  - x'' = if(t < r, 1, -x)\ninitial: {x: 0}\ntime: {until: 2}",
      "equations:\n  - x'' = if(x < p, q, -2)\ninitial: {x: 0}\ntime: {until: 2}",
      "equations:\n  - x'' = -q*max(x, p)\ninitial: {x: 1}\ntime: {until: 2}",
      pendulum + "events: [{when: x < p + 0.2, stop: true}]\ntime: {until: 5}",
      pendulum + "events: [{at: p, set: {x': x' + t, q: q*x}}]\ntime: {until: 2}",
      pendulum + "events: [{every: p, set: {x': r*x'/2}}]\ntime: {until: 2}",
      pendulum + "time: {start: p/2, until: 3*q}",
      pendulum + "time: {start: q, until: -p}",
      ("discrete: {u: r}\nequations: [x'' = u]\ninitial: {x: 1}\nevents: [{every: 0.25, from: 0.1, "
       "set: {u: u/2 - p*x}}]\ntime: {until: 2}"),
      ("tables: {u: {from: 0, to: 2*q, y: [0, p, 1], interpolation: hold}}\nequations: [x'' = "
       "u(t)]\ninitial: {x: 0}\ntime: {until: 2}"),
      ("tables: {u: {x: [0, 1, 2, 3], y: [0, p, 1, q], interpolation: cubic}}\nequations: [x'' = "
       "u(t)]\ninitial: {x: 0}\ntime: {until: 2}"),
  };
  for (const std::string& model : models) {
    for (const std::string method : {"semi_implicit_euler", "verlet", "rk4", "implicit_midpoint"})
      ExpectExact(model, "x + x'^2/10 + t", "adjoint", "dt: 0.031, method: " + method, 1e-6);
    for (const std::string method : {"dop853", "radau"})
      ExpectExact(model, "x + x'^2/10 + t", "adjoint", absl::StrCat(kTighter, ", method: ", method),
                  1e-6);
  }
}

TEST(Adjoint, FollowsAStateThatSlides) {
  const std::string model =
      "equations: [x'' = -q*x - p*sign(x')/4]\ninitial: {x: 1.1}\ntime: {until: 20}";
  ExpectExact(model, "x", "adjoint", kTighter);
  ExpectExact(model, "x", "adjoint", "dt: 0.01", 1e-6);
}

TEST(Adjoint, DifferentiatesTheLengthOfTheSteps) {
  const std::string model = "equations: [x' = -p*x + t]\ninitial: {x: 1}\ntime: {until: q}";
  for (const std::string dt : {"q/10", "p/10", "0.1/(1 + x^2)"})
    ExpectExact(model, "x", "adjoint", "method: euler, dt: " + dt);
}

TEST(Adjoint, MeetsTheToleranceWhereTheStateDoesNotMove) {
  const std::string scene =
      "parameters: {p: 0}\nequations: [x' = 1 - x + p*sin(50*t)]\ninitial: {x: 1}\ntime: {until: "
      "10}\noptimize: {vary: [p], minimize: x, gradient: adjoint}";
  for (const std::string& method : kAdaptive) {
    const v1::Gradient gradient = GradientOf(With(scene, method));
    EXPECT_EQ(gradient.mode(), "adjoint");
    EXPECT_NEAR(gradient.gradient(0).values(0),
                (std::sin(500) - 50 * std::cos(500) + 50 * std::exp(-10)) / 2501, 1e-8)
        << method;
  }
}

TEST(Adjoint, ServesStiffAndLargeModels) {
  ExpectExact(
      "equations: [x' = -1e6*p*(x - cos(q*t)), y' = x*y]\ninitial: {x: 0, y: 1}\ntime: {until: 2}",
      "y", "adjoint", "rtol: 1e-10", 1e-5);
  const std::string heat =
      "equations: |\n  u[i]' = 1e3*p*(u[i-1] - 2*u[i] + u[i+1]) - u[i]^3 for i in 1..399\n  u[0] = "
      "q\n  u[400] = 0\ninitial:\n  u[i]: sin(i/20)\ntime: {until: 0.01}";
  for (const std::string integrator : {"method: rk4, dt: 1e-4", "method: backward_euler, dt: 1e-3"})
    ExpectExact(heat, "u[3]*u[30]", "adjoint", integrator);
}

TEST(Adjoint, RespectsParticlesThatArePinnedOrLetGo) {
  const std::string pair = R"(
particles: [{name: a, position: [0, 0], pinned: true}, {name: b, position: [1, 0]}]
springs: [{between: [a, b], stiffness: q, rest: p}]
time: {until: 2}
)";
  const std::string release = "events: [{at: 1, set: {a.pinned: 0}}]";
  for (const std::string mode : {"adjoint", "forward"}) {
    ExpectExact(pair + release, "a.x + b.x^2", mode, "dt: 0.01");
    EXPECT_NEAR(GradientOf(Varying(pair, "a.x + b.x", mode, "dt: 0.01")).cost(),
                0.7 + 0.3 * std::cos(2 * std::sqrt(1.3)), 1e-9);
    EXPECT_NEAR(GradientOf(Varying(pair + release, "a.x + b.x", mode, "dt: 0.01")).cost(),
                0.7 + 0.3 * (std::cos(std::sqrt(1.3)) - std::sqrt(1.3) * std::sin(std::sqrt(1.3))),
                1e-9);
  }
}

TEST(Adjoint, TurnsBodies) {
  const std::string model =
      "bodies: [{name: b, mass: 1, inertia: [1, q, 2], orientation: [1, p, 0, 0], "
      "angular_velocity: [1, r, 2],\n"
      "          forces: [{force: [0, 0, p], frame: body, at: [0.1, 0, 0]}]}]\n"
      "events: [{at: p, set: {b.qx: b.qx + q}}]\ntime: {until: 1}";
  for (const std::string method : {"rk4", "lie_rk4", "lie_verlet", "backward_euler", "dopri5"})
    ExpectExact(
        model, "b.qy + b.x + integral(b.wx)", "adjoint",
        absl::StrCat(kTighter, method == "dopri5" ? "" : ", dt: 0.03", ", method: ", method));
}

TEST(Adjoint, IgnoresTheBranchThatIsNotTaken) {
  ExpectExact("equations:\n  - x' = if(x > 0, -p*x, sqrt(-q*x))\ninitial: {x: 3}\ntime: {until: 1}",
              "x", "adjoint", "dt: 0.01");
}

TEST(Adjoint, GivesTheSameFromCheckpointsAndInSlices) {
  const std::string model =
      "discrete: {u: 0}\nequations: [x'' = -q*sin(x) + u]\ninitial: {x: 1}\ntime: {until: 60}\n"
      "events: [{every: 3*p, set: {u: -x'/9}}, {when: x < -0.1, set: {x': p*x'}}]";
  for (const std::string integrator : {"method: verlet, dt: 0.013", "method: dopri5"}) {
    const auto built = ModelOf(Varying(model, "x + highest(x*t)", "adjoint", integrator));
    const RunRequest& request = built->cost_request();
    const auto gradient = [&](size_t bytes, const Slice& slice) {
      AdjointRun run(*request.system, request, std::vector<int64_t>{0, 1}, Guards::kNone, bytes);
      AdjointRun::Status status = AdjointRun::Status::kUnfinished;
      while (status < AdjointRun::Status::kDone) status = run.Advance(slice).value();
      EXPECT_EQ(status, AdjointRun::Status::kDone);
      return run.sweep().by_parameter();
    };
    const std::vector<double> whole = gradient(kTapeBytes, {});
    EXPECT_GT(std::abs(whole[0]), 0.01);
    EXPECT_THAT(gradient(2000, Slice::For({})),
                testing::Pointwise(testing::DoubleNear(1e-11), whole));
  }
}

TEST(Adjoint, IsChosenForManyParameters) {
  const auto mode = [](int count, const std::string& integrator) {
    return GradientOf(
               With(absl::StrCat("parameters:\n  w[i]: 1 for i in 1..", count,
                                 "\nequations: [\"x' = sum(w[i]*sin(i*x) for i in 1..", count,
                                 ")/100\"]\ninitial: {x: 1}\ntime: {until: 1}\noptimize: {vary: "
                                 "[w], minimize: x}"),
                    integrator))
        .mode();
  };
  EXPECT_EQ(mode(1, "dt: 0.1"), "forward");
  EXPECT_EQ(mode(5, "dt: 0.1"), "adjoint");
  EXPECT_EQ(mode(5, "method: auto"), "forward");
  EXPECT_EQ(mode(40, "method: auto"), "adjoint");
}

TEST(Costs, ReadTheWholePath) {
  const std::string model = "equations: [x'' = -q^2*x]\ninitial: {x: 0, x': p}\ntime: {until: 4}";
  const double size = 0.7 / 1.3;
  const std::vector<std::pair<std::string, double>> costs = {
      {"integral(x)", size * (1 - std::cos(5.2)) / 1.3},
      {"at(0, x') + at(4, x) + at(q, x)", 0.7 + size * (std::sin(5.2) + std::sin(1.69))},
      {"sum(at(i/2, x) for i in 1..3)", size * (std::sin(0.65) + std::sin(1.3) + std::sin(1.95))},
      {"highest(x) - 2*lowest(x)", 3 * size},
      {"highest(t*p) + lowest(t + q)", 4.1},
  };
  for (const auto& [cost, value] : costs) {
    for (const std::string& integrator :
         {kTighter, std::string("dt: 0.003"), std::string("method: yoshida4, dt: 0.003")}) {
      EXPECT_NEAR(GradientOf(Varying(model, cost, "auto", integrator)).cost(), value, 1e-9)
          << cost << integrator;
      for (const std::string mode : {"forward", "adjoint"})
        ExpectExact(model, cost, mode, integrator, 1e-6);
    }
  }
}

TEST(Costs, IntegrateUnderEveryMethodWithoutChangingTheMotion) {
  for (const std::string& method : EveryMethod(0.002)) {
    const std::string scene = Varying(kDriven, "integral(x') + q - x", "auto", method);
    EXPECT_NEAR(GradientOf(scene).cost(), 0, 2e-3) << method;
    EXPECT_NEAR(GradientOf(Varying(kDriven, "x + 1e-30*integral(x')", "auto", method)).cost(),
                Last(scene).at("x"), 1e-7)
        << method;
    EXPECT_EQ(Last(scene).size(), 3);
  }
}

TEST(Costs, FollowAPeakOnAnInstantThatMoves) {
  const std::string cutoff =
      "equations:\n  - x' = if(t < p, q, -x)\ninitial: {x: 0}\ntime: {until: 2}";
  const std::string dose =
      "equations: [x' = -x]\ninitial: {x: 1}\nevents: [{at: p, set: {x: x + q}}]\ntime: {until: 2}";
  for (const std::string mode : {"forward", "adjoint"}) {
    for (const std::string& integrator : {kTighter, std::string("dt: 0.003")}) {
      ExpectExact(cutoff, "highest(x)", mode, integrator);
      ExpectExact(dose, "highest(x) + 2*lowest(x)", mode, integrator);
    }
  }
}

TEST(Costs, AreRefusedWhereTheyMeanNothing) {
  const std::string model = "equations: [x' = -p*x]\ninitial: {x: 1}\ntime: {until: 1}";
  EXPECT_THAT(Refusal(model + "\nparameters: {p: 1}\noutputs: {a: integral(x)}"),
              HasSubstr("only in the cost"));
  EXPECT_THAT(Refusal(Varying(model, "integral(highest(x))", "auto", "")), HasSubstr("inside"));
  EXPECT_THAT(Refusal(Varying(model, "at(x, x)", "auto", "")), HasSubstr("not `t` or a state"));
  EXPECT_THAT(Refusal(Varying(model, "x", "reverse", "")), HasSubstr("`adjoint`"));
  const auto late = ModelOf(Varying(model, "at(2, x)", "auto", ""));
  EXPECT_THAT(
      std::string(
          Evaluation::Start(late, {0.7, 1.3}, Need::kGradient)->Advance({}).status().message()),
      HasSubstr("without passing the time in `at(2, x)`"));
}

TEST(Trust, WarnsOfChaosButNotOfGrowth) {
  const auto warnings = [](const std::string& model, const std::string& cost,
                           const std::string& mode, const std::string& integrator) {
    return GradientOf(Varying(model, cost, mode, integrator)).warnings();
  };
  const std::string lorenz =
      "equations: [x' = 10*(y - x), y' = x*(40*p - z) - y, z' = x*y - 2*q*z]\ninitial: {x: 1, y: "
      "1, z: 1}\n";
  for (const std::string mode : {"forward", "adjoint"}) {
    for (const std::string integrator : {"dt: 0.005", "method: dopri5"}) {
      EXPECT_THAT(warnings(lorenz + "time: {until: 50}", "x", mode, integrator),
                  Contains(HasSubstr("chaotic")))
          << mode << integrator;
      EXPECT_THAT(warnings(lorenz + "time: {until: 3}", "x", mode, integrator), IsEmpty());
      EXPECT_THAT(warnings("equations: [x' = p*x]\ninitial: {x: q}\ntime: {until: 50}", "x", mode,
                           integrator),
                  IsEmpty());
      EXPECT_THAT(warnings("equations: [x' = -p*x]\ninitial: {x: 1}\ntime: {until: 50}",
                           "integral((x - exp(-0.7*t))^2)", mode, integrator),
                  IsEmpty());
    }
  }
}

TEST(Gradients, PassTheWrapOfAnAngle) {
  // The angle is 2.5 + q*t until it wraps at t = (pi - 2.5)/q. The run ends at 1.
  const double wrap = (std::numbers::pi - 2.5) / 1.3;
  const std::vector<std::pair<std::string, double>> slopes = {
      {"a", 0.5 - 2 * std::numbers::pi * wrap / 1.3},
      {"if(a > 0, 1, 2)", wrap / 1.3},
      {"mod(a, 2*pi)", 0.5}};
  for (const std::string angle :
       {"equations: [\"a = atan2(sin(s), cos(s))\", s' = q]\ninitial: {s: 2.5}",
        "equations: [a = b.yaw]\nbodies: [{name: b, mass: 1, inertia: [1, 1, 1], orientation: "
        "{yaw: 2.5}, angular_velocity: [0, 0, q]}]"}) {
    for (const auto& [rate, slope] : slopes) {
      for (const std::string mode : {"forward", "adjoint"}) {
        for (const std::string method : {"method: auto", "dt: 0.03"}) {
          const v1::Gradient result = GradientOf(
              Varying(angle + "\ntime: {until: 1}", "integral(" + rate + ")", mode, method));
          EXPECT_NEAR(result.gradient(1).values(0), slope, 1e-6) << angle << rate << mode << method;
        }
      }
    }
  }
}

TEST(Gradients, PassTheWrapsOfManyAngles) {
  const v1::Gradient result = GradientOf(Varying(
      "equations: [\"s[i]' = q for i in 0..99\"]\ninitial: {\"s[i]\": 2 + i/100}\n"
      "time: {until: 1}",
      "integral(sum(atan2(sin(s[i]), cos(s[i])) for i in 0..99))", "forward", "method: auto"));
  EXPECT_NEAR(result.gradient(1).values(0), 100 * (0.5 - 2 * kPi * (kPi - 2.495) / 1.69), 1e-5);
}

TEST(Gradients, FollowAHeadingThatSettlesAtTheWrap) {
  for (const std::string mode : {"forward", "adjoint"}) {
    for (const std::string method : {"method: auto", "method: rodas", "dt: 0.03"}) {
      const v1::Gradient result = GradientOf(
          Varying("equations: [\"s' = pi + p - 0.7 - mod(atan2(sin(s), cos(s)), 2*pi)\"]\n"
                  "initial: {s: 2.5}\ntime: {until: 120}",
                  "s", mode, method));
      EXPECT_NEAR(result.gradient(0).values(0), 1, 1e-6) << mode << method;
    }
  }
}

TEST(Trust, WarnsOfASurfaceThatIsOnlyGrazed) {
  for (const std::string mode : {"forward", "adjoint"}) {
    const auto warnings = [&](const std::string& ceiling) {
      return GradientOf(Varying("equations: [y'' = -1]\ninitial: {y: 0, y': p}\ntime: {until: "
                                "1}\nevents: [{when: y > " +
                                    ceiling + ", set: {y': -y'}}]",
                                "y", mode, "dt: 0.01"))
          .warnings();
    };
    EXPECT_THAT(warnings("0.244999"), Contains(HasSubstr("grazing `y > 0.244999`")));
    EXPECT_THAT(warnings("0.2"), IsEmpty());
  }
}

bool Confirms(const std::function<double(double)>& f, double x, double slope) {
  GradientChecker checker({x}, f(x), {slope}, 1e-14, [](size_t /*entry*/) { return "x"; });
  while (!checker.done()) checker.Supply(f(checker.Wanted()[0]));
  return checker.result().passed();
}

TEST(GradientCheck, ConfirmsOnlyTheRightSlope) {
  const auto wave = [](double x) { return std::sin(1e9 * x); };
  EXPECT_TRUE(Confirms(wave, 1e-9, 1e9 * std::cos(1)));
  EXPECT_FALSE(Confirms(wave, 1e-9, 1.0001e9 * std::cos(1)));
  EXPECT_FALSE(Confirms(wave, 1, 0));
  EXPECT_TRUE(Confirms([](double x) { return (x - 2) * (x - 2); }, 2, 0));
  EXPECT_TRUE(Confirms([](double x) { return x < 0 ? kNan : std::exp(x); }, 0, 1));
  EXPECT_FALSE(Confirms([](double x) { return std::floor(x); }, 1, 0));
}

TEST(Networks, ComputeTheirLayersFromTheListedWeights) {
  const std::string scene =
      "networks: {n: {inputs: [x, t], layers: [2, 2], weights: [1, 2, 3, 4, 5, -6, 7, 8, 9, 10, "
      "11, 12]}}\n"
      "equations: [x' = 0]\ninitial: {x: 0.5}\noutputs: {a: \"n[0]\", b: \"n[1]\"}\ntime: {until: "
      "1}";
  const Sample end = Last(scene);
  EXPECT_NEAR(end.at("a"), 7 * std::tanh(8.5) + 9 * std::tanh(-1) + 11, 1e-14);
  EXPECT_NEAR(end.at("b"), 8 * std::tanh(8.5) + 10 * std::tanh(-1) + 12, 1e-14);
}

TEST(Networks, HaveTheSameGradientBothWays) {
  const auto gradient = [](const std::string& mode) {
    return GradientOf(
        "networks: {n: {inputs: [x, x', t], layers: [20, 9, 1], seed: 3}}\nequations: [x'' = n - "
        "x]\ninitial: {x: 1}\n"
        "integrator: {dt: 0.1}\ntime: {until: 1}\noptimize: {vary: [n], minimize: integral(n^2) + "
        "x, gradient: " +
        mode + "}");
  };
  const v1::Gradient adjoint = gradient("adjoint");
  EXPECT_EQ(adjoint.mode(), "adjoint");
  ASSERT_EQ(adjoint.gradient(0).values_size(), 4 * 20 + 21 * 9 + 10);
  EXPECT_THAT(
      adjoint.gradient(0).values(),
      testing::Pointwise(testing::DoubleNear(1e-13), gradient("forward").gradient(0).values()));
}

TEST(Networks, NameTheirMistakes) {
  const auto refusal = [](const std::string& network, const std::string& use = "n[0]") {
    return Refusal("networks: {n: {" + network + "}}\nequations: [\"x' = " + use +
                   "\"]\ninitial: {x: 1}");
  };
  EXPECT_THAT(refusal("layers: [1]"), HasSubstr("needs `inputs`"));
  EXPECT_THAT(refusal("inputs: [x], layers: [2.5]"), HasSubstr("whole number"));
  EXPECT_THAT(refusal("inputs: [x], layers: [1e9]"), HasSubstr("limit"));
  EXPECT_THAT(refusal("inputs: [x], layers: [1], weights: [1]"), HasSubstr("2 weights"));
  EXPECT_THAT(refusal("inputs: [n], layers: [1]"), HasSubstr("in terms of itself"));
  EXPECT_THAT(refusal("inputs: [x], layers: [2]", "n[2]"), HasSubstr("s.yaml:2:"));
}

}  // namespace
}  // namespace hooke
