#include "tests/core/support.h"

namespace hooke {
namespace {

const std::string kTight = "rtol: 1e-11, atol: 1e-13";

TEST(Equations, OfAnyOrderBecomeStates) {
  const Sample end = Last(With(
      "equations: [x'''' = x]\ninitial: {x: 1, x'': -1}\noutputs: {top: x''''}\ntime: {until: 2}",
      kTight));
  EXPECT_NEAR(end.at("x"), std::cos(2), 1e-10);
  EXPECT_NEAR(end.at("x'''"), std::sin(2), 1e-10);
  EXPECT_NEAR(end.at("top"), std::cos(2), 1e-10);
}

TEST(Equations, MayBeWrittenInManyWays) {
  const std::vector<std::string> forms = {
      "[x'' = -4*x]",
      "[2*x'' + 8*x = 0]",
      "[-4*x = x'']",
      "[x'' = -8*x - x'']",
      "[v = x', v' = -4*x]",
      "[x' = v, v' = pull(x), pull(s) = -k*s, k = 4]",
      "[F = -8*x, F = 2*x'']",
      "[a = x'', a + 4*x = 0]",
      "[x' = v, v' + x' = v - 4*x]",
      "[x″ = −4·x]",
      "|\n  x'' =   # acceleration\n    -x\n    - 3*x\n\n  # done"};
  for (const std::string& form : forms) {
    const bool has_v = form.find("v'") != std::string::npos;
    const Sample end = Last("equations: " + form + "\ninitial: {x: 1" + (has_v ? ", v: 0" : "") +
                            "}\ntime: {until: 1}");
    EXPECT_NEAR(end.at("x"), std::cos(2), 1e-7) << form;
  }
}

TEST(Equations, AMassMatrixIsPivoted) {
  // Its diagonal is zero at the start, and again every half turn.
  const Sample end = Last(With(R"(
equations:
  - sin(t)*x' + cos(t)*y' = 1
  - cos(t)*x' - sin(t)*y' = 0
initial: {x: 0, y: 0}
time: {until: 4})",
                               kTight));
  EXPECT_NEAR(end.at("x"), 1 - std::cos(4), 1e-9);
  EXPECT_NEAR(end.at("y"), std::sin(4), 1e-9);
}

TEST(Equations, FiniteElementsHaveASparseMassMatrix) {
  const std::string scene = R"(
parameters: {n: 50, h: 1/n}
equations:
  - (u[i-1]' + 4*u[i]' + u[i+1]')/6 = (u[i-1] - 2*u[i] + u[i+1])/h^2 for i in 1..n-1
  - u[0] = 0
  - u[n] = 0
initial:
  u[i]: sin(pi*i*h)
time: {until: 0.1})";
  const double c = std::cos(kPi / 50);
  for (const std::string& method : kAdaptive) {
    EXPECT_NEAR(Last(With(scene, method)).at("u[25]"),
                std::exp(-0.1 * 2500 * 6 * (1 - c) / (2 + c)), 1e-7)
        << method;
  }
}

TEST(Lagrangians, GiveTheDoublePendulum) {
  const std::string rest = "\ninitial: {a: 1, b: 0.5}\ntime: {until: 3}";
  const double expected = Last(With(R"(
equations:
  - 2*a'' + b''*cos(a - b) + b'^2*sin(a - b) + 2*9.81*sin(a) = 0
  - b'' + a''*cos(a - b) - a'^2*sin(a - b) + 9.81*sin(b) = 0)" +
                                        rest,
                                    kTight))
                              .at("b");
  const std::vector<std::string> forms = {
      "lagrangian: a'^2 + b'^2/2 + a'*b'*cos(a - b) + 9.81*(2*cos(a) + cos(b))",
      "lagrangian: T - V\nequations: [T = a'^2 + b'^2/2 + a'*b'*cos(a - b), V = -9.81*(2*cos(a) + "
      "cos(b))]",
      "lagrangian: (x1'^2 + y1'^2 + x2'^2 + y2'^2)/2 - 9.81*(y1 + y2)\n"
      "equations: [x1 = sin(a), y1 = -cos(a), x2 = x1 + sin(b), y2 = y1 - cos(b)]"};
  for (const std::string& form : forms)
    EXPECT_NEAR(Last(With(form + rest, kTight)).at("b"), expected, 1e-8) << form;
}

TEST(Lagrangians, MayReadTimeAndOtherStates) {
  // Both are x'' + 2x' + 2x = 0.
  for (const std::string form :
       {"lagrangian: exp(2*t)*(x'^2/2 - x^2)\ninitial: {x: 1, x': -1}",
        "lagrangian: m*(x'^2/2 - x^2)\nequations: [m' = 2*m]\ninitial: {x: 1, x': -1, m: 1}"}) {
    EXPECT_NEAR(Last(With(form + "\ntime: {until: 1}", kTight)).at("x"), std::exp(-1) * std::cos(1),
                1e-9)
        << form;
  }
}

std::string Coasting(const std::string& lagrangian, const std::string& method) {
  return With(
      "tables: {base: {x: [1, 2], y: [0, 1]}}\n"
      "equations:\n  - ramp = max(x - 1, 0)\n  - ride = base(t) + x\n  - s' = 1\n"
      "initial: {x: 0, x': 1, s: 0}\ntime: {until: 3}\nlagrangian: " +
          lagrangian,
      method);
}

TEST(Lagrangians, FailWhereAJumpWouldGiveAnImpulse) {
  for (const std::string method : {"method: auto", "method: implicit_midpoint, dt: 0.007"}) {
    for (const std::string jumps : {"x'^2/2 - if(x > 1, 10, 0)", "(x'^2 + ramp'^2)/2",
                                    "if(t < 1, 2, 1)*x'^2/2", "ride'^2/2"}) {
      EXPECT_THAT(Failure(Coasting(jumps, method)),
                  HasSubstr("at t = 1: the Lagrangian or its momenta jump"))
          << jumps << method;
    }
    for (const std::string smooth :
         {"x'^2/2 - abs(x - 1)", "x'^2/2 - if(x > 1, (x - 1)^2, 0)", "(1 + base(t) + ramp)*x'^2/2",
          "x'^2/2 + if(t > 1, x, 0)", "x'^2/2 + if(s > 1, x, 0)",
          "x'^2/2 - if(x > 1, 10, 0)\nevents: [{when: x > 1, set: {x': -x'}}]"}) {
      EXPECT_EQ(Simulate(Coasting(smooth, method)).status, absl::OkStatus()) << smooth << method;
    }
  }
}

TEST(Lagrangians, KeepTheirMomentaAcrossAJumpInTimeUnderVariational) {
  for (const auto& [lagrangian, x] : {std::pair("if(t < 1, 2, 1)*x'^2/2", 5), {"ride'^2/2", 2}}) {
    const Outcome outcome = Simulate(
        absl::StrCat("tables: {base: {x: [1, 2], y: [0, 1]}}\nequations: [ride = base(t) + x]\n"
                     "initial: {x: 0, x': 1}\ntime: {until: 3}\nlagrangian: ",
                     lagrangian, "\nintegrator: {method: variational, dt: 0.07}"));
    EXPECT_NEAR(outcome.samples.back().at("x"), x, 1e-10) << lagrangian;
    EXPECT_EQ(outcome.warnings, "");
  }
}

TEST(Lagrangians, OfAChainStayLoops) {
  for (const int n : {5, 400}) {
    const Sample end = Last(With("parameters: {n: " + std::to_string(n) + R"(}
lagrangian: sum(q[i]'^2/2 for i in 1..n-1) - n^2*sum((q[i+1] - q[i])^2/2 for i in 0..n-1)
equations:
  - q[0] = 0
  - q[n] = 0
initial:
  q[i]: sin(pi*i/n)
time: {until: 0.3})",
                                 "method: dop853"));
    EXPECT_NEAR(end.at("q[2]"),
                std::sin(2 * kPi / n) * std::cos(0.3 * 2 * n * std::sin(kPi / n / 2)), 1e-7)
        << n;
  }
}

TEST(Arrays, TakeEveryKindOfBoundary) {
  // Each has the mode cos(2 pi (i + 1/2)/n).
  const std::vector<std::string> forms = {
      "u[i]' = u[i-1] - 2*u[i] + u[i+1] for i in 0..n-1\n  - u[-1] = u[n-1]\n  - u[n] = u[0]",
      "u[i]' = u[mod(i-1, n)] - 2*u[i] + u[mod(i+1, n)] for i in 0..n-1",
      "u[i]' = if(i > 0, u[i-1] - u[i], 0) + if(i == n-1, 0, u[i+1] - u[i]) for i in 0..n-1",
      "u[i]' = u[max(i-1, 0)] - 2*u[i] + u[min(i+1, n-1)] for i in 0..n-1",
      ("u[i]' = f[i+1] - f[i] for i in 0..n-1\n  - f[i] = u[i] - u[i-1] for i in 1..n-1\n  - f[0] "
       "= "
       "0\n  - f[n] = 0"),
      ("u[i]' = u[i-1] - 2*u[i] + u[i+1] for i in 1..n-2\n  - u[0]' = u[1] - u[0]\n  - u[n-1]' = "
       "u[n-2] - u[n-1]"),
      "u[i]' = sum(u[j] - u[i] for j in 0..n-1 if abs(i - j) == 1) for i in 0..n-1"};
  for (const int n : {6, 300}) {
    const double expected = std::cos(kPi / n) * std::exp(2 * (std::cos(2 * kPi / n) - 1));
    for (const std::string& form : forms) {
      const std::string scene = "parameters: {n: " + std::to_string(n) + "}\nequations:\n  - " +
                                form +
                                "\ninitial:\n  u[i]: cos(2*pi*(i + 0.5)/n)\ntime: {until: 1}";
      for (const std::string method : {"method: dopri5", "method: rodas"}) {
        EXPECT_NEAR(Last(With(scene, method)).at("u[0]"), expected, 1e-7) << form << n << method;
      }
    }
  }
}

TEST(Arrays, AGridCoolsAtItsFirstRate) {
  const std::string scene = R"(
parameters: {n: 40}
equations:
  - u[i][j]' = n^2*(u[i-1][j] + u[i+1][j] + u[i][j-1] + u[i][j+1] - 4*u[i][j]) for i in 1..n-1 for j in 1..n-1
  - u[0][j] = 0 for j in 0..n
  - u[n][j] = 0 for j in 0..n
  - u[i][0] = 0 for i in 1..n-1
  - u[i][n] = 0 for i in 1..n-1
initial:
  u[i][j]: sin(pi*i/n)*sin(pi*j/n)
time: {until: 0.05})";
  for (const std::string method : {"method: auto, rtol: 1e-6", "method: radau, rtol: 1e-6"}) {
    EXPECT_NEAR(Last(With(scene, method)).at("u[20][20]"),
                std::exp(-0.05 * 6400 * (1 - std::cos(kPi / 40))), 1e-6);
  }
}

TEST(Arrays, AnElementsValueWinsOverItsArrays) {
  const Sample start = Samples(R"(
equations:
  - u[i]'' = 0 for i in -1..2
initial:
  u[1]: 7
  u[i]: i
  u[i]': 1 for i in 0..1
outputs:
  twice[i]: 2*u[i] for i in 0..1
time: {until: 1})")[0];
  EXPECT_EQ(start, (Sample{{"t", 0},
                           {"u[-1]", -1},
                           {"u[0]", 0},
                           {"u[1]", 7},
                           {"u[2]", 2},
                           {"u[-1]'", 0},
                           {"u[0]'", 1},
                           {"u[1]'", 1},
                           {"u[2]'", 0},
                           {"twice[0]", 0},
                           {"twice[1]", 14}}));
}

TEST(Particles, ASpringRingsAndIsDamped) {
  const Sample end = Last(With(R"(
particles:
  - {name: wall, position: [0, 0, 0], pinned: true}
  - {name: a, position: [0, 0, 1], velocity: [0, 0, 0.1], mass: 2}
springs: [{between: [wall, a], stiffness: 10, damping: 4}]
time: {until: 2})",
                               kTight));
  EXPECT_NEAR(end.at("a.z"), 1 + 0.05 * std::exp(-2) * std::sin(4), 1e-10);
  EXPECT_EQ(end.at("wall.z"), 0);
}

TEST(Particles, KeepEnergyAndAngularMomentum) {
  const std::vector<Sample> samples = Samples(With(R"(
world: {gravity: [0, 0, -1]}
particles:
  - {name: a, position: [0, 0, 1], velocity: [0, -1, 0]}
  - {name: b, position: [1, 0, 0], velocity: [0, 1, 0], mass: 3}
  - {name: c, position: [0, 2, 0]}
springs:
  - {between: [a, b], stiffness: 10, rest: 1, softening: 0.1}
  - {between: [b, c], stiffness: 5}
  - {between: [c, a], stiffness: 1, rest: 0}
outputs: {energy: world.energy, spin: world.lz}
time: {until: 5})",
                                                   kTight));
  for (const Sample& sample : samples) {
    EXPECT_NEAR(sample.at("energy"), samples[0].at("energy"), 1e-8);
    EXPECT_NEAR(sample.at("spin"), 3, 1e-8);
  }
}

TEST(Particles, FeelDragWindAndOtherStates) {
  const std::string scene = R"(
world: {gravity: [0, -6], drag: 2, wind: [here.y*0 + 1, 0]}
equations: [push' = 0]
initial: {push: 4}
particles: [{name: a, position: [0, 0], mass: 2, force: [0, push]}]
time: {until: 1})";
  const Sample end = Last(scene);
  EXPECT_NEAR(end.at("a.vx"), 1 - std::exp(-2), 1e-8);
  EXPECT_NEAR(end.at("a.vy"), -2 * (1 - std::exp(-2)), 1e-8);
  const Sample kicked = Last(With(scene, "method: semi_implicit_euler, dt: 0.5"));
  EXPECT_NEAR(kicked.at("a.vx"), 1 - std::exp(-2), 1e-15);
  EXPECT_NEAR(kicked.at("a.vy"), -2 * (1 + std::exp(-1)), 1e-15);
}

TEST(Particles, AThousandSpringsRingInTheirFirstMode) {
  const int n = 1000;
  std::string particles = "particles:\n";
  std::string springs = "springs:\n";
  for (int i = 0; i <= n; ++i) {
    absl::StrAppend(&particles, "  - {name: p", i, ", position: [", i, ", sin(pi*", i, "/1000)]",
                    i % n == 0 ? ", pinned: true}\n" : "}\n");
    if (i > 0)
      absl::StrAppend(&springs, "  - {between: [p", i - 1, ", p", i, "], stiffness: k, rest: 0}\n");
  }
  const Sample end = Last(With("parameters: {k: 100}\ntime: {until: 20}\n" + particles + springs,
                               "method: yoshida4, dt: 0.02"));
  EXPECT_NEAR(end.at("p500.y"), std::cos(20 * 20 * std::sin(kPi / n / 2)), 1e-8);
}

}  // namespace
}  // namespace hooke
