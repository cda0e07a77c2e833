#include "tests/core/support.h"

namespace hooke {
namespace {

const std::vector<std::string> kSomeMethods = {"method: auto",          "method: dop853",
                                               "method: rodas",         "method: radau",
                                               "method: rk4, dt: 0.01", "method: abm4, dt: 0.01"};

std::string Counting(const std::string& equation, const std::string& trigger,
                     const std::string& time) {
  return "discrete: {hits: 0}\nequations:\n  - " + equation + "\ninitial: {x: 0}\nevents:\n  - " +
         trigger + "\n    set: {hits: hits + 1}\ntime: " + time;
}

TEST(Events, ABallBouncesUnderEveryMethod) {
  for (const std::string& method : EveryMethod(0.001)) {
    const bool first_order = method.find("euler") != std::string::npos;
    const std::vector<Sample> samples = Samples(With(kBall + "time: {until: 3}", method));
    ASSERT_EQ(samples.size(), 101);
    for (const Sample& sample : samples) {
      ASSERT_NEAR(sample.at("y"), BallHeight(sample.at("t")), first_order ? 0.06 : 1e-9)
          << method << " at " << sample.at("t");
      ASSERT_GT(sample.at("y"), -1e-12) << method;
    }
  }
}

TEST(Events, EndlessBouncingFailsByNameAndNeverFallsThrough) {
  for (const std::string floor : {"0", "1000"}) {
    for (const std::string restitution : {"0.9", "0.5", "0.001", "0"}) {
      for (const std::string method :
           {"method: auto", "method: radau", "dt: 0.01", "method: verlet, dt: 0.01"}) {
        const std::string scene =
            With(absl::StrCat("equations: [y'' = -2]\ninitial: {y: 1 + ", floor,
                              "}\nevents: [{name: bounce, when: y < ", floor, ", set: {y': -",
                              restitution, "*y'}}]\ntime: {until: 30, every: 0.01}"),
                 method);
        SCOPED_TRACE(scene);
        const Outcome outcome = Simulate(scene);
        const double e = std::stod(restitution);
        EXPECT_THAT(outcome.status.message(), HasSubstr("`bounce`"));
        EXPECT_NEAR(outcome.samples.back().at("t"), (1 + e) / (1 - e), 0.011);
        for (const Sample& sample : outcome.samples)
          ASSERT_GT(sample.at("y"), std::stod(floor) - 1e-9);
      }
    }
  }
}

TEST(Events, HopsShorterThanAStepNeverFallThrough) {
  for (const double dt : {0.031, 0.2}) {
    for (const std::string& method : EveryMethod(dt)) {
      for (const std::string drag : {"0", "3"}) {
        const Outcome outcome =
            Simulate(With("equations: [y'' = -11.7 - " + drag +
                              "*y']\ninitial: {y: 1}\nevents: [{name: bounce, "
                              "when: y < 0, set: {y': -0.7*y'}}]\ntime: {until: 5, every: 0.05}",
                          method));
        SCOPED_TRACE(absl::StrCat(method, ", drag ", drag));
        for (const Sample& sample : outcome.samples) ASSERT_GT(sample.at("y"), -1e-9);
        // Only Euler's method feeds the ball enough to keep it going.
        if (!method.starts_with("method: euler")) {
          EXPECT_THAT(outcome.status.message(), HasSubstr("`bounce`"));
        }
      }
    }
  }
}

TEST(Events, AreFoundHoweverBrieflyTheyHold) {
  const std::vector<std::pair<std::string, int>> cases = {
      {"(x - 503)^2 < 1e-6", 1},
      {"abs(x - 503.5) < 1e-7", 1},
      {"x > 500.2 and x < 500.2001", 1},
      {"exp(-1e6*(x - 77.7)^2) > 0.5", 1},
      {"sin(x) > 0.99999", 159},
      {"sin(t) + sin(2*t) > 1.76", 160},
      {"mod(x, 10) < 1e-3", 100},
      {"1/(x - 3.5) > 1e4", 1},
      {"sqrt(x - 10.5) > 1", 1},
      {"floor(x/100) == 3", 1},
      {"tan(x/10) > 100", 32},
      {"atan2(sin(x/10), cos(x/10)) > 3.1", 16},
      {"tanh(atan2(sin(t/10), cos(t/10))/9) < tanh(-3.1/9)", 16}};
  for (const auto& [condition, hits] : cases) {
    for (const std::string method :
         {"method: auto", "method: rodas", "dt: 7", "method: euler, dt: 333"}) {
      EXPECT_EQ(
          Last(With(Counting("x' = 1", "when: " + condition, "{until: 1000}"), method)).at("hits"),
          hits)
          << condition << method;
    }
  }
}

TEST(Events, AtOneInstantRunInOrderAndShowInTheSample) {
  const std::string scene = R"(
discrete: {log: 0}
equations: [x' = 1]
initial: {x: 0}
events:
  - {every: 0.1, from: 0.1, count: 3, set: {log: 10*log + 1}}
  - {when: x > 0.3, set: {log: 10*log + 2}}
  - {at: 0.1 + 0.2, set: {log: 10*log + 3}}
  - {when: t >= 0.3, set: {log: 10*log + 4}}
  - {when: log > 111233, set: {log: 10*log + 5, x: log}}
time: {until: 0.5, every: 0.1})";
  for (const std::string& method : kSomeMethods) {
    const std::vector<Sample> samples = Samples(With(scene, method));
    ASSERT_EQ(samples.size(), 6) << method;
    EXPECT_EQ(samples[2].at("log"), 11) << method;
    EXPECT_EQ(samples[3].at("t"), 0.3) << method;
    EXPECT_EQ(samples[3].at("log"), 1112345) << method;
    EXPECT_EQ(samples[3].at("x"), 111234) << method;
  }
}

TEST(Events, TwoOnOneConditionBothFire) {
  const Sample end = Last(R"(
discrete: {count: 0}
equations: [y'' = -2]
initial: {y: 1}
events: [{when: y < 0, set: {y': -y'}}, {when: y <= 0, set: {count: count + 1}}]
time: {until: 1000.5})");
  EXPECT_EQ(end.at("count"), 500);
  EXPECT_NEAR(end.at("y"), 0.75, 1e-7);
}

TEST(Events, ASwitchJustAfterAClockDoesNotRepeatIt) {
  const Sample end = Last(
      "discrete: {hits: 0}\nequations: [x'' = 0]\ninitial: {x: -1e-30}\n"
      "events: [{at: 1, set: {hits: hits + 1, x': x' + 1e-14}}, {when: x > 1e-30, set: {x': "
      "1}}]\ntime: {until: 2}");
  EXPECT_EQ(end.at("hits"), 1);
  EXPECT_NEAR(end.at("x"), 1, 1e-12);
}

TEST(Events, BothEndsOfTheSpanCount) {
  for (const std::string& method : kSomeMethods) {
    const auto hits = [&](const std::string& trigger, const std::string& time) {
      return Last(With(Counting("x' = 1", trigger, time), method)).at("hits");
    };
    EXPECT_EQ(hits("every: 0.1", "{until: 0.7}"), 8) << method;
    EXPECT_EQ(hits("every: 1/3", "{start: 2, until: -1}"), 10) << method;
    EXPECT_EQ(hits("at: [1, 0, 5, 0.5, 0.5, -1]", "{until: 1}"), 4) << method;
    EXPECT_EQ(hits("when: t >= 1", "{until: 1}"), 1) << method;
    EXPECT_EQ(hits("when: x > 0", "{until: 1}"), 1) << method;
    EXPECT_EQ(hits("when: x < -0.5", "{until: -1}"), 1) << method;
  }
}

TEST(Events, OneThatHoldsAtTheStartWarnsAndWaits) {
  const Outcome outcome = Simulate(Counting("x' = cos(t)", "when: x < 0.5", "{until: 4}"));
  EXPECT_EQ(outcome.samples.back().at("hits"), 1);
  EXPECT_THAT(outcome.warnings, HasSubstr("already true"));
}

TEST(Events, ThatSetEachOtherOffForEverFail) {
  EXPECT_THAT(Failure(R"(
discrete: {side: 0}
equations: [x' = 1]
initial: {x: 0}
events: [{at: 1, set: {side: 1}}, {name: ping, when: side > 0, set: {side: -1}}, {name: pong, when: side < 0, set: {side: 1}}]
time: {until: 2})"),
              testing::AllOf(HasSubstr("t = 1:"), HasSubstr("`ping`")));
}

TEST(Events, StopEndsTheRunWithASampleThere) {
  const std::string scene =
      "equations: [h' = -sqrt(h)]\ninitial: {h: 1}\nevents: [{when: h < 1e-4, stop: true}]\ntime: "
      "{until: 10}";
  for (const std::string& method : kAdaptive)
    EXPECT_NEAR(Samples(With(scene, method)).back().at("t"), 1.98, 1e-6) << method;
  // This step leaves the domain before the event is reached.
  EXPECT_NEAR(Samples(With(scene, "dt: 0.3")).back().at("t"), 1.98, 0.02);
}

TEST(Events, OnTheEdgeOfTheDomainAreReached) {
  for (const std::string& method : kSomeMethods) {
    const Sample end =
        Last(With("equations: [h' = -sqrt(h)]\ninitial: {h: 1}\nevents: [{when: h <= 0, stop: "
                  "true}]\ntime: {until: 5}",
                  method));
    EXPECT_NEAR(end.at("t"), 2, method.find("dt") == std::string::npos ? 1e-4 : 0.01) << method;
  }
}

TEST(Events, FireWhereTheStateComesToRestOnTheirBoundary) {
  for (const std::string rtol : {"1e-4", "1e-5", "1e-6", "1e-7", "1e-8", "1e-9", "1e-10"}) {
    for (const std::string sign : {"", "-"}) {
      const Sample end = Last(
          absl::StrCat("equations: [h' = -(", sign, "1)*sqrt(", sign, "h)]\ninitial: {h: ", sign,
                       "1}\nevents: [{when: ", sign,
                       "h <= 0, stop: true}]\ntime: {until: 5}\nintegrator: {rtol: ", rtol, "}"));
      EXPECT_NEAR(end.at("t"), 2, 0.01) << sign << "h at " << rtol;
    }
  }
}

TEST(Events, DoNotHoldUpADecayTowardTheirBoundary) {
  for (const std::string method :
       {"dt: 0.01", "method: euler, dt: 0.003", "method: dopri5, atol: 0"}) {
    const Outcome outcome =
        Simulate(With("discrete: {n: 0}\nequations: [c' = -100*c]\ninitial: {c: 1}\nevents: "
                      "[{when: c <= 0, set: {n: n + 1}}]\ntime: {until: 10}",
                      method));
    EXPECT_TRUE(outcome.status.ok()) << outcome.status << method;
    EXPECT_EQ(outcome.samples.back().at("t"), 10) << method;
    EXPECT_LT(outcome.stats.steps(), 50'000) << method;
  }
}

TEST(Events, ReadTheColumnsOfASchedule) {
  v1::Scene scene = SceneOf(
      "equations: [c' = -c]\ninitial: {c: 0}\nevents: [{at: 0, set: {c: c + dose}}]\ntime: {until: "
      "3}");
  v1::Schedule& at = *scene.mutable_events(0)->mutable_at();
  at.clear_times();
  for (const auto& [name, values] :
       std::map<std::string, std::vector<double>>{{"Dose", {5, 1, 2}}, {"Time", {2, 0, 2}}}) {
    at.add_data()->set_name(name);
    at.mutable_data()->rbegin()->mutable_values()->Add(values.begin(), values.end());
  }
  EXPECT_NEAR(Simulate(*Model::Build(scene).value()).samples.back().at("c"),
              std::exp(-3) + 7 * std::exp(-1), 1e-7);
}

TEST(Events, SetParametersThatOthersFollowUntilTheyAreSet) {
  const Sample end = Last(R"(
parameters: {a: 1, b: 2*a, next: 0.25}
equations:
  - x' = b
  - u[i]' = 0 for i in 0..2
initial: {x: 0, u: 1}
events:
  - {at: 1, set: {a: 2}}
  - {at: 2, set: {b: 10}}
  - {at: 3, set: {a: 100}}
  - {at: next, set: {next: 2*next, "u[i]": "u[mod(i + 1, 3)] + i"}}
time: {until: 4})");
  EXPECT_NEAR(end.at("x"), 2 + 4 + 10 + 10, 1e-12);
  EXPECT_EQ(end.at("u[0]") + end.at("u[1]") + end.at("u[2]"), 3 + 5 * 3);
}

TEST(Switches, PulsesAreNeverSteppedOver) {
  const std::vector<std::pair<std::string, double>> cases = {
      {"if(t > 500 and t < 500.001, 1000, 0)", 1},
      {"max(0, 1 - 1000*abs(t - 500.3))*1000", 1},
      {"if(mod(t, 10) < 0.001, 10, 0)", 1},
      {"(sign(t - 77.7) - sign(t - 77.701))*500", 1},
      {"spike(t)", 1},
      {"spike(z)", 1},
      {"if(abs(z - 321.5) < 1e-3, 500, 0)", 1},
      {"floor(t/250)/1500", 1}};
  for (const auto& [rate, total] : cases) {
    const std::string scene =
        "tables: {spike: {x: [50.1, 50.2, 50.3], y: [0, 10, 0]}}\nequations:\n  - z' = 1\n  - x' "
        "= " +
        rate + "\ninitial: {x: 0, z: 0}\ntime: {until: 1000}";
    for (const std::string method :
         {"method: auto", "method: dop853", "method: rodas", "method: radau", "dt: 3"}) {
      EXPECT_NEAR(Last(With(scene, method)).at("x"), total, 1e-7) << rate << method;
    }
  }
}

TEST(Switches, NorIsASmoothBumpAlongAState) {
  for (const std::string& method : kAdaptive) {
    const Sample end = Last(With(
        "equations: [x'' = 20*x*exp(-x^2)]\ninitial: {x: -20, x': 1}\ntime: {until: 40}", method));
    EXPECT_NEAR(end.at("x'"), -1, 1e-6) << method;
  }
}

TEST(Switches, AFixedStepKeepsItsOrderAcrossThem) {
  // Half periods of pi and pi/2.
  const std::string scene =
      "equations:\n  - x'' = -x - 3*min(x, 0)\ninitial: {x: 1}\ntime: {until: 3*pi + 1}";
  const auto error = [&](const std::string& dt) {
    return std::abs(Last(With(scene, "dt: " + dt)).at("x") - std::cos(1));
  };
  EXPECT_NEAR(std::log2(error("0.02") / error("0.01")), 4, 0.3);
}

TEST(Switches, DryFrictionComesToRest) {
  for (const std::string friction :
       {"0.1*sign(x')", "0.1*x'/abs(x')", "sqrt(x'^2)/x'/10", "if(x' > 0, 0.1, -0.1)",
        "if(x' > 0, 0.1, if(x' < 0, -0.1, 0))"}) {
    for (const std::string method :
         {"method: auto", "method: rodas", "method: radau", "dt: 0.01", "method: verlet, dt: 0.001",
          "method: implicit_midpoint, dt: 0.001"}) {
      const Outcome outcome = Simulate(
          With("equations:\n  - f = " + friction +
                   "\n  - x'' = -x - f\noutputs: {f: f}\ninitial: {x: 1.05}\ntime: {until: 30}",
               method));
      SCOPED_TRACE(friction + method);
      ASSERT_TRUE(outcome.status.ok()) << outcome.status;
      EXPECT_NEAR(outcome.samples.back().at("x"), -0.05, 1e-5);
      EXPECT_NEAR(outcome.samples.back().at("x'"), 0, 1e-10);
      EXPECT_NEAR(outcome.samples.back().at("f"), 0.05, 1e-5);
      EXPECT_LT(outcome.stats.switches(), 10);
    }
  }
}

TEST(Switches, AStuckBlockBreaksFreeAtItsLimit) {
  for (const std::string& method : kSomeMethods) {
    const std::vector<Sample> samples =
        Samples(With("equations: [v' = t - sign(v)]\ninitial: {v: 0}\ntime: {until: 3}", method));
    for (const Sample& s : samples)
      ASSERT_NEAR(s.at("v"), std::pow(std::max(s.at("t") - 1, 0.0), 2) / 2, 1e-9) << method;
  }
}

TEST(Switches, StackedBlocksSlideAndStickTogether) {
  // The upper block drags the lower one along until t = 1/3, and both stop at t = 1.
  const std::string scene = R"(
equations: [u' = -2*sign(u - v), v' = 2*sign(u - v) - sign(v)]
initial: {u: 1, v: 0}
time: {until: 2, every: 0.5})";
  for (const std::string& method : kSomeMethods) {
    const std::vector<Sample> samples = Samples(With(scene, method));
    EXPECT_NEAR(samples[1].at("u"), 0.25, 1e-10) << method;
    EXPECT_NEAR(samples[1].at("v"), 0.25, 1e-10) << method;
    EXPECT_NEAR(std::hypot(samples[4].at("u"), samples[4].at("v")), 0, 1e-10) << method;
  }
}

TEST(Switches, OneThatReadsASlidingOneSeesItsValue) {
  for (const std::string& method : kSomeMethods) {
    const Sample end =
        Last(With("equations: [x' = 0.5 - sign(x), z' = abs(sign(x))]\ninitial: {x: 0, z: "
                  "0}\ntime: {until: 1}",
                  method));
    EXPECT_NEAR(end.at("z"), 0.5, 1e-12) << method;
  }
}

TEST(Switches, EachElementOfAnArraySticks) {
  const Sample end = Last(
      "equations:\n  - v[i]' = 0.5*sin(t) - sign(v[i]) for i in 1..100\ninitial:\n  v[i]: i/20 - "
      "2\ntime: {until: 10}");
  for (const auto& [name, value] : end) EXPECT_NEAR(value, name == "t" ? 10 : 0, 1e-9) << name;
}

TEST(Switches, BranchesWithNoValuePastTheirSwitchAreFine) {
  for (const std::string rate :
       {"-sqrt(max(h, 0))", "if(h > 0, -sqrt(h), 0)", "-sign(h)*sqrt(abs(h))"}) {
    for (const std::string& method : kSomeMethods) {
      for (const Sample& s : Samples(With(
               "equations:\n  - h' = " + rate + "\ninitial: {h: 1}\ntime: {until: 5}", method))) {
        ASSERT_NEAR(s.at("h"), std::pow(std::max(1 - s.at("t") / 2, 0.0), 2), 2e-5)
            << rate << method << s.at("t");
      }
    }
  }
}

TEST(Switches, ARelayHoldsItsLevel) {
  for (const std::string rate : {"if(x < 1, 1, 0)", "if(x < 1, 1, -2)", "0.5 - floor(x)"}) {
    for (const std::string& method : kSomeMethods) {
      EXPECT_NEAR(Last(With("equations:\n  - x' = " + rate + "\ninitial: {x: 0}\ntime: {until: 50}",
                            method))
                      .at("x"),
                  1, 1e-12)
          << rate << method;
    }
  }
}

TEST(Switches, EverFasterChatterFailsOrFallsBackToTheFixedStep) {
  const std::string scene = "equations: [x'' = -sign(x) - x']\ninitial: {x: 1}\ntime: {until: 100}";
  EXPECT_THAT(Failure(scene), HasSubstr("`sign(x)`"));
  EXPECT_NEAR(Last(With(scene, "dt: 0.01")).at("x"), 0, 1e-3);
}

}  // namespace
}  // namespace hooke
