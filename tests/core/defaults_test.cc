// Models that are easy to get wrong, run with default settings.
#include "absl/strings/str_replace.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

double EndOf(const std::string& name, const std::string& equations, const std::string& initial,
             double until, const std::string& more = "") {
  return Last(absl::StrCat("equations: |\n  ", absl::StrReplaceAll(equations, {{"; ", "\n  "}}),
                           "\ninitial: {", initial, "}\ntime: {until: ", until, "}\n", more))
      .at(name);
}

TEST(SmallStates, AreRightBesideLargeOnes) {
  EXPECT_NEAR(EndOf("q", "T' = -0.001*T; q'' = -100*q", "T: 300, q: 1e-12", 10) * 1e12,
              std::cos(100), 1e-5);
  EXPECT_NEAR(EndOf("q", "T' = 0; q' = 1e-15*sin(50*t)", "T: 300, q: 0", 3) * 5e16,
              1 - std::cos(150), 1e-5);
  EXPECT_NEAR(EndOf("x", "u[i]' = 0 for i in 1..3000; x'' = -x", "u: 1, x: 1", 100), std::cos(100),
              1e-6);
  EXPECT_NEAR(EndOf("q[20]", "q[i]'' = -i^2*q[i] for i in 1..20", "\"q[i]\": 10^-i", 10) * 1e20,
              std::cos(200), 1e-5);
}

TEST(SmallStates, ComeBackFromADip) {
  for (const std::string& method : kAdaptive) {
    EXPECT_NEAR(EndOf("n", "n' = r*n", "n: 1", 80,
                      With("parameters: {r: -1}\nevents: [{at: 40, set: {r: 1}}]", method)),
                1, 1e-4)
        << method;
  }
  // A pair that dips together, and a state whose rate another state turns round.
  EXPECT_NEAR(EndOf("x", "r = if(t < 50, -1, 1); x' = r*x + y; y' = r*y - x", "x: 1, y: 0", 100),
              std::cos(100), 1e-4);
  EXPECT_NEAR(EndOf("n", "c' = 1; n' = (c - 10)*n", "c: 0, n: 1", 20), 1, 1e-4);
  // A seed that an event plants far below the state's scale.
  EXPECT_NEAR(EndOf("n", "n' = n", "n: 1", 51, "events: [{at: 1, set: {n: exp(-50)}}]"), 1, 1e-4);
}

TEST(SmallStates, ComeBackWhenASessionTurnsThemRound) {
  const auto session = ModelOf("parameters: {r: -1}\nequations: [n' = r*n]\ninitial: {n: 1}")
                           ->StartSession()
                           .value();
  Reach(*session, Goal::Time(60));
  ASSERT_TRUE(session->Set(std::vector<Change>{{"r", {1}}}).ok());
  Reach(*session, Goal::Time(120));
  EXPECT_NEAR(Present(*session).at("n"), 1, 1e-3);
}

TEST(SmallStates, FailWhenTheyComeBackFromUnderflow) {
  EXPECT_THAT(
      Failure("equations: [\"n' = if(t < 900, -1, 1)*n\"]\ninitial: {n: 1}\ntime: {until: 1800}"),
      AllOf(HasSubstr("`n`"), HasSubstr("logarithm")));
  EXPECT_LT(EndOf("n", "n' = if(t < 900, -1, 1)*n", "n: 1", 1000), 1e-200);
}

TEST(SettledStates, LeaveTheirValueOnTimeOrFail) {
  EXPECT_NEAR(EndOf("n", "n' = (t - 25)/12.5*(n - 1)", "n: 2", 50), 2, 1e-3);
  EXPECT_NEAR(EndOf("n", "n' = r*n*(1 - n)", "n: 0.5", 44,
                    "parameters: {r: 1}\nevents: [{at: 22, set: {r: -1}}]"),
              0.5, 1e-3);
  EXPECT_THAT(Failure("equations: [n' = (t - 40)/20*(n - 1)]\ninitial: {n: 2}\ntime: {until: 80}"),
              HasSubstr("lost in rounding"));
  // A push decides the way out, however closely it had settled.
  EXPECT_NEAR(
      EndOf("n", "n' = if(t < 50, 1 - n, (n - 1)*(3 - n) + if(t < 51, 0.1, 0))", "n: 2", 90), 3,
      1e-6);
}

TEST(Pulses, OfPowersAndMovingWidthsAreFound) {
  EXPECT_NEAR(EndOf("y", "x' = 1; z' = 0; y' = 1e-6/(x^2 + z^2)^3", "x: -37, z: 0.1, y: 1", 100),
              1 + 0.3 * kPi / 8, 1e-6);
  EXPECT_NEAR(EndOf("y", "x' = 0.01; y' = (4*x*(1 - x))^5000", "x: 0, y: 1", 90),
              1 + 50 * std::sqrt(kPi / 5000), 1e-3);
}

TEST(FrictionInAPlane, FailsBeforeItsCreepShows) {
  EXPECT_THAT(Failure("equations: [\"x'' = 0.5 - x'/hypot(x', y')\", \"y'' = -y'/hypot(x', y')\"]\n"
                      "initial: {x: 0, y: 0, x': -3, y': 4}\ntime: {until: 1e8}"),
              HasSubstr("creep"));
}

TEST(SmallStates, KeepTheirSigns) {
  for (const Sample& s : Samples(
           "equations: [a' = -0.04*a + 1e4*b*c, b' = 0.04*a - 1e4*b*c - 3e7*b^2, c' = 3e7*b^2]\n"
           "initial: {a: 1, b: 0, c: 0}\ntime: {until: 1e20}")) {
    EXPECT_GE(s.at("a"), 0);
    EXPECT_NEAR(s.at("a") + s.at("c"), 1, 1e-6);
    if (s.at("t") > 0) {
      EXPECT_LT(s.at("a"), 1e-9);
    }
  }
  EXPECT_NEAR(EndOf("y", "y' = -y", "y: 1", 200) * std::exp(200), 1, 1e-3);
  EXPECT_NEAR(EndOf("y", "y' = -y^2", "y: 1", 1e15) * 1e15, 1, 1e-5);
}

TEST(SmallStates, CostLittleWhereTheyCannotMatter) {
  const auto steps = [](const std::string& scene) {
    const Outcome outcome = Simulate(scene);
    EXPECT_TRUE(outcome.status.ok()) << outcome.status;
    return outcome.stats.steps();
  };
  for (const std::string scene :
       {"equations: [x'' = -x - x']\ninitial: {x: 1}\ntime: {until: 2000}",
        "equations: [x'' = -100*x - 2*x' + exp(-(t - 1)^2)]\ninitial: {x: 0}\ntime: {until: 2000}",
        "equations: [x'' = 1 - x - x']\ninitial: {x: 0}\ntime: {until: 2000}",
        "equations: [a' = -1e3*a*b, b' = -1e3*a*b]\ninitial: {a: 1, b: 2}\ntime: {until: 100}",
        "equations: [x'' = -x, y' = (x + 0.1) - 0.1 - x]\ninitial: {x: 1, y: 0}\ntime: {until: 30}",
        R"(equations: |
  u[i]' = 1e4*(u[i-1] - 2*u[i] + u[i+1]) for i in 1..99
  u[0] = 1
  u[100] = 0
initial: {u: 0}
time: {until: 1})"}) {
    EXPECT_LT(steps(scene), 4 * steps(With(scene, "atol: 1e-10"))) << scene;
  }
}

TEST(Pulses, AreNotSteppedOver) {
  EXPECT_NEAR(EndOf("x", "x' = sin(2*pi*t)^22", "x: 0", 100), 100 * 705432 / std::pow(2, 22), 1e-5);
  EXPECT_NEAR(EndOf("x", "x' = if(t > 5, (t - 5)*exp(-(t - 5)/1e-4), 0)*1e8", "x: 0", 10), 1, 1e-6);
  // A bump at the top of a throw, which the chord of a long step would pass under.
  EXPECT_NEAR(EndOf("a", "x' = 1; y'' = -2; a' = exp(-((x - 1)^2 + (y - 1)^2)/1e-8)",
                    "x: 0, y: 0, y': 2, a: 0", 2) *
                  1e4,
              std::sqrt(kPi), 1e-5);
  // More corners and jumps than a fixed step would locate.
  EXPECT_NEAR(EndOf("a[70]", "x' = 1; a[i]' = max(0, 1 - abs(x - i)/1e-3) for i in 1..70",
                    "x: 0, a: 0", 71),
              1e-3, 1e-8);
  EXPECT_NEAR(EndOf("a[3]", "a[i]' = if(abs(t - i) < 1e-3, 1, 0) for i in 1..5000", "a: 0", 4),
              2e-3, 1e-12);
}

TEST(Pulses, BetweenTwoSwitchesAreNotMeasuredAgainstWhatLiesBeyond) {
  for (const std::string bump : {"max(0, 1 - v^2)", "if(abs(v) < 1, 1 - v^2, 0)"}) {
    EXPECT_NEAR(
        EndOf("b", "x'' = -9.81; v = (x - 20)/1e-6; b' = -0.75e6*x'*" + bump, "x: 100, b: 0", 4.5),
        1, 1e-5)
        << bump;
  }
}

TEST(Extinction, InAFiniteTimeEndsAtZero) {
  for (const std::string power : {"(1/3)", "0.5", "0.8"})
    EXPECT_EQ(EndOf("a", "a' = -0.1*a^" + power, "a: 1", 60), 0) << power;
  // The surface of a polytrope of index 1 is at pi.
  EXPECT_NEAR(EndOf("t", "m' = t^2*sqrt(p); p' = -2*m*sqrt(p)/t^2", "m: 0, p: 1", 5,
                    "events: [{when: p <= 0, stop: true}]"),
              kPi, 1e-6);
}

TEST(Gradients, PassTwinsAndTheEndOfAHertzianContact) {
  const v1::Gradient heater = GradientOf(R"yaml(
parameters: {Ts: 20, P: 30}
equations: ["1000*T' = if(T < Ts, P, 0) - (T - 5)"]
initial: {T: 5}
time: {until: 3000}
optimize: {vary: [Ts, P], minimize: "integral(if(T + 273.15 < Ts + 273.15, P, 0))"})yaml");
  EXPECT_NEAR(heater.gradient(0).values(0), 4000 - 1000 * std::numbers::ln2, 1e-3);
  EXPECT_NEAR(heater.gradient(1).values(0), 1000 * std::numbers::ln2 - 500, 1e-3);
  // The time of contact goes as the speed to the power -1/5.
  const v1::Gradient contact = GradientOf(R"(
parameters: {v: 1}
equations: ["0.033*y'' = 1.5e10*max(-y, 0)^1.5"]
initial: {y: 0.01, y': -v}
discrete: {t1: 0, t2: 0}
events: [{when: y < 0, set: {t1: t}}, {when: y > 0, set: {t2: t}}]
time: {until: 0.02}
optimize: {vary: [v], minimize: t2 - t1})");
  EXPECT_NEAR(contact.gradient(0).values(0) / contact.cost(), -0.2, 1e-5);
}

TEST(FrictionInAPlane, ReportsTheForceThatHolds) {
  EXPECT_NEAR(EndOf("f", "u' = 1 - 3*(u - 1)/hypot(u - 1, v); v' = -3*v/hypot(u - 1, v)",
                    "u: 0, v: 1", 10, "outputs: {f: \"u' - 1\"}"),
              -1, 1e-3);
}

TEST(LateStarts, LoseNoDigits) {
  for (const std::string start : {"2460000.5", "1.7e9"}) {
    const Sample end = Last("parameters: {t0: " + start +
                            "}\nequations: [x'' = -1e4*x + 1e4*sin(200*(t - t0))]\n"
                            "initial: {x: 0}\ntime: {start: t0, until: t0 + 1}");
    EXPECT_NEAR(end.at("x"), 2 * std::sin(100) / 3 - std::sin(200) / 3, 1e-6) << start;
  }
}

TEST(SingularStarts, AreLeftWhereTheSolutionIs) {
  EXPECT_NEAR(EndOf("y", "y'' + 2/t*y' + y^5 = 0", "y: 1", 3), 0.5, 1e-7);
  EXPECT_NEAR(EndOf("y", "y'' + y'/t + y = 0", "y: 1", 5), std::cyl_bessel_j(0, 5.0), 1e-7);
  EXPECT_NEAR(EndOf("y", "y' = 1/sqrt(t)", "y: 0", 4), 4, 1e-6);
  EXPECT_NEAR(EndOf("a", "a' = 1/sqrt(a)", "a: 0", 18), 9, 1e-6);
  EXPECT_NEAR(EndOf("r", "r' = 1/r", "r: 0", 2), 2, 1e-6);
  for (const std::string rate : {"1/t", "2*y/t - 1", "-1/y", "sqrt(-1 - y)"})
    EXPECT_THAT(Failure("equations: [y' = " + rate + "]\ninitial: {y: 0}\ntime: {until: 1}"),
                HasSubstr("`y`"))
        << rate;
}

TEST(TwoSpellings, SlideTogether) {
  for (const std::string other :
       {"T + 273.15 < 293.15", "not (1.8*T + 32 > 68)", "T^2 < 400", "T + 273.15 < K"}) {
    for (const std::string& integrator : std::vector<std::string>{"method: auto", "dt: 0.01"}) {
      const std::string more = With("parameters: {K: 293.15}", integrator);
      EXPECT_NEAR(
          EndOf("used", "T' = -0.1*(T - 10) + if(T < 20, 3, 0); used' = if(" + other + ", 3, 0)",
                "T: 20, used: 0", 10, more),
          10, 1e-6)
          << other;
      // Neither heater could hold the temperature alone. They reach it at t = 1.
      EXPECT_NEAR(
          EndOf("used", "b = if(" + other + ", 1, 0); T' = -1.5 + if(T < 20, 1, 0) + b; used' = b",
                "T: 19.5, used: 0", 5, more),
          4, 1e-6)
          << other;
    }
  }
}

TEST(FrictionInAPlane, StopsHoldsAndLetsGo) {
  const std::string slide = "v = sqrt(x'^2 + y'^2); x'' = push - x'/v; y'' = -y'/v; push = ";
  EXPECT_NEAR(EndOf("x", slide + "0", "x: 0, y: 0, x': 1, y': 1", 3), std::sqrt(0.5), 1e-7);
  EXPECT_NEAR(EndOf("x", slide + "0.5", "x: 0, y: 0", 3), 0, 1e-7);
  EXPECT_NEAR(EndOf("x", slide + "t", "x: 0, y: 0", 3), 8.0 / 6, 1e-6);
  // Thrown across a slope with a pull of a, it gets 2v²/(4 - a²) across.
  EXPECT_NEAR(EndOf("y", slide + "0.5", "x: 0, y: 0, y': 1", 5), 2 / 3.75, 1e-6);
  // On a belt.
  EXPECT_NEAR(
      EndOf("x'", "v = hypot(x' - 2, y'); x'' = -(x' - 2)/v; y'' = -y'/v", "x: 0, y: 0, y': 1", 5),
      2, 1e-6);
}

TEST(SmoothContactLaws, PassABlowAlongARow) {
  EXPECT_NEAR(EndOf("x[5]'",
                    "f[i] = 1e6*max(x[i] - x[i+1], 0)^1.5 for i in 1..4; f[0] = 0; f[5] = 0; "
                    "x[i]'' = f[i-1] - f[i] for i in 1..5",
                    "\"x[i]\": 0, \"x[1]\": -0.1, \"x[1]'\": 1", 1),
              0.98878, 1e-5);
}

TEST(AdaptiveSteps, StopAtAPoleThatChangesItsSign) {
  for (const std::string& method : kAdaptive) {
    for (const std::string pole : {"0.2231", "0.5", "1e-3"}) {
      const Outcome outcome = Simulate(With("equations: [x' = -1, y' = (1 + x)/(x - " + pole +
                                                ")]\ninitial: {x: 1, y: 0}\ntime: {until: 2}",
                                            method));
      EXPECT_THAT(outcome.status.message(), HasSubstr("`y`")) << method << pole;
    }
  }
}

TEST(FixedSteps, JumpNoPoleOfAStateEvenIfItComesBack) {
  for (const std::string scene : {"equations: [x' = -1, y' = 1/x^2]\ninitial: {x: 1, y: 0}",
                                  "equations: [x' = -1, y' = 1/abs(x)]\ninitial: {x: 1, y: 0}",
                                  "equations: [y' = 1/cos(t)^2]\ninitial: {y: 0}",
                                  "equations: [y' = 1/((t - 20)^2 - 0.01)]\ninitial: {y: 0}"}) {
    EXPECT_THAT(Failure(With(scene + "\ntime: {until: 30, every: 30}", "dt: 0.03")),
                HasSubstr("division by zero"))
        << scene;
  }
}

TEST(EventsThatOnlyLook, LeaveEveryStepAsItIs) {
  const std::string plain =
      "equations: [x'' = -x]\ninitial: {x: 1}\ndiscrete: {seen: 0, n: 0, m: 0}\ntime: {until: 50, "
      "every: 0.35}\n";
  const std::string events =
      "events: [{when: x < 0.5, set: {seen: t}}, {every: 0.07, set: {n: n + 1}}, {when: sin(9*t) < "
      "0, set: {m: m + 1}}]";
  for (const std::string integrator :
       {"method: verlet, dt: 0.1", "method: abm4, dt: 0.1", "method: auto"}) {
    const std::vector<Sample> alone = Samples(With(plain, integrator));
    const std::vector<Sample> watched = Samples(With(plain + events, integrator));
    const auto model = ModelOf(With(plain + events, integrator));
    auto session = model->StartSession().value();
    for (size_t k = 0; k + 1 < alone.size(); ++k) {
      ASSERT_EQ(watched[k].at("x"), alone[k].at("x")) << integrator << k;
      ASSERT_EQ(watched[k].at("n"), 5 * k + 1) << integrator;
      Reach(*session, Goal::Time(watched[k].at("t")));
      session = model->RestoreSession(session->Save()).value();
      ASSERT_EQ(Present(*session), watched[k]) << integrator << k;
    }
    EXPECT_NEAR(watched.back().at("seen"), 14 * kPi + kPi / 3, 0.03);
    EXPECT_EQ(watched.back().at("m"), 72);
  }
}

TEST(EventsThatOnlyLook, CanSetOffOneThatActs) {
  EXPECT_NEAR(EndOf("x", "x' = v", "x: 0", 10,
                    "discrete: {n: 0, v: 1}\nevents: [{every: 1.5, set: {n: n + 1}}, {when: n > "
                    "2.5, set: {v: 0}}]"),
              3, 1e-12);
}

TEST(Gradients, ByASwitchTimeOnTheStartAreThoseOfALaterOne) {
  for (const std::string condition : {"t >= on", "t > on"}) {
    for (const std::string integrator : {"method: auto", "dt: 0.01"}) {
      for (const std::string mode : {"forward", "adjoint"}) {
        const std::string scene =
            absl::StrCat("parameters: {on: 0}\nequations: [\"x' = -x + if(", condition,
                         ", 1, 0)\"]\ninitial: {x: 0}\ntime: {until: 1}\noptimize: {vary: "
                         "[on], minimize: x, gradient: ",
                         mode, "}");
        EXPECT_NEAR(GradientOf(With(scene, integrator)).gradient(0).values(0), -std::exp(-1), 1e-7)
            << scene << integrator;
      }
    }
  }
}

TEST(Costs, ThatAreZeroButForTheErrorAreNotChased) {
  const std::string scene =
      "parameters: {w: 13}\nequations: [x'' = -w^2*x]\ninitial: {x: 1}\ntime: {until: 5}\n"
      "optimize: {vary: [w], minimize: integral((x - cos(13*t))^2)}";
  EXPECT_NEAR(GradientOf(scene).cost(), 0, 1e-8);
}

TEST(Advice, OnAStableStepCanBeFollowed) {
  const std::string scene =
      "equations: [a' = -0.04*a + 1e4*b*c, b' = 0.04*a - 1e4*b*c - 3e7*b^2, c' = 3e7*b^2]\n"
      "initial: {a: 1, b: 0, c: 0}\ntime: {until: 1}";
  const std::string message = Failure(With(scene, "method: euler, dt: 0.1"));
  const std::string_view before = "stable dt is about ";
  ASSERT_THAT(message, HasSubstr(std::string(before)));
  const double dt = std::stod(message.substr(message.find(before) + before.size()));
  EXPECT_GT(dt, 1e-4);
  EXPECT_NEAR(Last(With(scene, absl::StrCat("method: euler, dt: ", 0.8 * dt))).at("a"), 0.96646,
              1e-4);
}

}  // namespace
}  // namespace hooke
