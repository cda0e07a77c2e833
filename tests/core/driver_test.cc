#include "tests/core/support.h"

namespace hooke {
namespace {

using testing::AllOf;
using testing::Not;

const std::string kWave = R"(
parameters: {n: 500, dx: 1/n}
equations:
  - u[i]'' = (u[i-1] - 2*u[i] + u[i+1])/dx^2 for i in 1..n-1
  - u[0] = 0
  - u[n] = 0
initial:
  u[i]: sin(pi*i*dx)
)";

std::vector<double> Times(const std::string& time, const std::string& integrator) {
  std::vector<double> times;
  for (const Sample& sample :
       Samples(With("equations: [x' = 1]\ninitial: {x: 0}\ntime: " + time, integrator)))
    times.push_back(sample.at("t"));
  return times;
}

TEST(Sampling, CoversBothEndsAtTheInstantsAsWritten) {
  EXPECT_EQ(Times("{until: 0.4, every: 0.1}", "dt: 0.1"),
            (std::vector<double>{0, 0.1, 0.2, 0.3, 0.4}));
  EXPECT_EQ(Times("{until: 1, every: 0.4}", "dt: 0.3"), (std::vector<double>{0, 0.4, 0.8, 1}));
  EXPECT_EQ(Times("{start: 0.3, until: -0.1, every: 0.1}", ""),
            (std::vector<double>{0.3, 0.2, 0.1, 0, -0.1}));
  EXPECT_EQ(Times("{start: 2, until: 2}", ""), (std::vector<double>{2}));
  EXPECT_EQ(Times("{until: 1, every: 5}", "dt: 7"), (std::vector<double>{0, 1}));
  EXPECT_EQ(Times("{until: 1}", "dt: 0.25").size(), 5);
  EXPECT_EQ(Times("{start: 1e9, until: 1e9 + 1}", "").size(), 101);
  EXPECT_EQ(Times("{until: pi}", "").size(), 101);
}

TEST(Sampling, ABoundedBufferLosesNothing) {
  const auto model =
      ModelOf("equations: [x' = 1]\ninitial: {x: 0}\ntime: {until: 100, every: 0.01}");
  const auto simulation = model->StartRun().value();
  std::vector<double> all;
  for (Progress progress = Progress::kUnfinished; progress == Progress::kUnfinished;) {
    std::vector<double> rows;
    progress = simulation->Advance(Goal::End(), {.max_values = 50}, &rows).value();
    ASSERT_LE(rows.size(), 54);
    all.insert(all.end(), rows.begin(), rows.end());
  }
  ASSERT_EQ(all.size(), 2 * 10'001);
  for (size_t k = 0; k <= 10'000; ++k) ASSERT_EQ(all[2 * k], static_cast<double>(k) / 100);
}

TEST(Sessions, SplittingAFixedStepRunChangesNoBit) {
  for (const std::string method : {"rk4", "abm4", "verlet"}) {
    const std::string scene =
        With("equations: [x'' = -sin(x) + cos(t)]\ninitial: {x: 1}\ntime: {until: 10}",
             "dt: 0.1, method: " + method);
    const auto session = ModelOf(scene)->StartSession().value();
    Reach(*session, Goal::Time(0.3));
    EXPECT_EQ(session->time(), 0.3);
    Reach(*session, Goal::Steps(40));
    Reach(*session, Goal::Pace(7.77));
    EXPECT_EQ(session->steps(), 77);
    EXPECT_EQ(Reach(*session, Goal::Pace(99)), Progress::kEnded);
    EXPECT_EQ(Present(*session), Last(scene)) << method;
  }
}

TEST(Sessions, ALargeSystemGivesTheSameBitsInPlaceAsStepByStep) {
  const std::string integrator = "method: verlet, dt: dx/2";
  const Sample end = Last(With(kWave + "time: {until: 0.25}", integrator));
  EXPECT_EQ(Samples(With(kWave + "time: {until: 0.25, every: dx/2}", integrator)).back(), end);
  EXPECT_NEAR(end.at("u[250]"), std::cos(kPi / 4), 1e-5);
}

TEST(Sessions, TakeAllOfAChangeOrNone) {
  const auto session =
      ModelOf(
          "parameters: {k: 1, w: sqrt(k), n: 1, list: [1, 2]}\nequations:\n  - x'' = -w^2*x\n"
          "  - u[i]' = list[i] for i in 0..n\ninitial: {x: 1, u: 0}\noutputs: {o: w}")
          ->StartSession()
          .value();
  const auto set = [&](std::vector<Change> changes) {
    return std::string(session->Set(changes).message());
  };
  EXPECT_THAT(set({{"k", {9}}, {"kk", {1}}}), HasSubstr("did you mean `k`"));
  EXPECT_THAT(set({{"x", {5}}, {"k", {-1}}}), HasSubstr("`w`"));
  EXPECT_THAT(set({{"n", {0}}}), HasSubstr("size"));
  EXPECT_THAT(set({{"o", {0}}}), HasSubstr("output"));
  EXPECT_THAT(set({{"list", {0}}}), HasSubstr("2 values"));
  EXPECT_EQ(set({{"k", {4}}, {"list", {3, 4}}, {"u[1]", {10}}}), "");
  Reach(*session, Goal::Time(1));
  EXPECT_NEAR(Present(*session).at("x"), std::cos(2), 1e-7);
  EXPECT_NEAR(Present(*session).at("u[1]"), 14, 1e-12);
  EXPECT_EQ(set({{"w", {7}}}) + set({{"k", {100}}}), "");
  EXPECT_EQ(Present(*session).at("o"), 7);
  EXPECT_FALSE(session->Advance(Goal::Time(0.5), {}, nullptr).ok());
}

TEST(Sessions, RestoreWhileSlidingAndRefuseDamage) {
  const auto model =
      ModelOf("equations:\n  - x'' = -x - 0.3*sign(x') + if(t > 20, 1, 0)\ninitial: {x: 1}");
  const auto session = model->StartSession().value();
  Reach(*session, Goal::Time(15));
  std::string saved = session->Save();
  const auto restored = model->RestoreSession(saved).value();
  Reach(*session, Goal::Time(22));
  Reach(*restored, Goal::Time(22));
  EXPECT_EQ(Present(*restored), Present(*session));
  EXPECT_TRUE(absl::IsDataLoss(ModelOf(kOscillator)->RestoreSession(saved).status()));
  saved[saved.size() / 2] ^= 1;
  EXPECT_TRUE(absl::IsDataLoss(model->RestoreSession(saved).status()));
}

TEST(Failures, ABlowUpNamesTheTimeAndTheVariableAfterTheGoodSamples) {
  for (const std::string method :
       {"", "method: rodas", "method: radau", "dt: 0.01", "method: backward_euler, dt: 0.001"}) {
    const Outcome outcome = Simulate(With(
        "equations: [calm' = -calm, wild' = wild^2]\ninitial: {calm: 1, wild: 1}\ntime: {until: 2}",
        method));
    EXPECT_THAT(outcome.status.message(), AllOf(HasSubstr("at t = "), HasSubstr("`wild`")))
        << method;
    EXPECT_NEAR(outcome.samples.back().at("t"), 1, 0.05) << method;
    EXPECT_TRUE(std::isfinite(outcome.samples.back().at("wild")));
  }
}

TEST(Failures, LeavingTheDomainIsNamed) {
  for (const std::string method :
       {"", "method: rodas", "dt: 0.01", "method: backward_euler, dt: 0.01"}) {
    EXPECT_THAT(
        Failure(
            With("equations: [a' = 1, b' = sqrt(1 - a)]\ninitial: {a: 0, b: 0}\ntime: {until: 2}",
                 method)),
        AllOf(testing::ContainsRegex("at t = (1|0.99)"), HasSubstr("`b`")))
        << method;
    EXPECT_THAT(
        Failure(With("equations: [b' = log(b)]\ninitial: {b: -1}\ntime: {until: 2}", method)),
        HasSubstr("`b` is not a number"))
        << method;
  }
  EXPECT_THAT(Failure("equations: [x' = 1]\ninitial: {x: 0}\nevents: [{at: 1, set: {x: "
                      "log(-x)}}]\ntime: {until: 2}"),
              HasSubstr("sets `x`"));
}

TEST(Failures, AnUnstableStepIsToldTheLargestStableOne) {
  const std::string decay =
      "equations: [y' = -1000*(y - cos(t))]\ninitial: {y: 0}\ntime: {until: 10}";
  EXPECT_THAT(Failure(With(decay, "method: euler, dt: 0.01")),
              HasSubstr("largest stable dt is about 0.002,"));
  EXPECT_THAT(Failure(With(decay, "method: rk4, dt: 0.003")),
              HasSubstr("largest stable dt is about 0.0027"));
  // This one ends long before it would overflow.
  EXPECT_THAT(Failure(With(kWave + "time: {until: 0.12}", "method: verlet, dt: 1.5*dx")),
              HasSubstr("largest stable dt is about 0.002,"));
  EXPECT_EQ(Simulate(With(kWave + "time: {until: 2}", "method: verlet, dt: dx")).warnings, "");
}

TEST(Failures, StepsThatCrawlEndTheRun) {
  EXPECT_THAT(Failure("equations: [u' = -1e13*(u - cos(t))]\ninitial: {u: 1}\ntime: {until: "
                      "20}\nintegrator: {method: dopri5}"),
              HasSubstr("the step has shrunk"));
}

TEST(Warnings, AnUnstableStepIsNoticedInAShortRun) {
  EXPECT_THAT(
      Simulate("equations: [x' = -x]\ninitial: {x: 1}\ntime: {until: 30}\nintegrator: {dt: 3}")
          .warnings,
      HasSubstr("largest stable dt is about 2.7"));
}

TEST(Tolerances, TheDefaultFollowsSmallData) {
  for (const std::string& method : kAdaptive) {
    const auto end = [&](const std::string& scene) { return Last(With(scene, method)).at("x"); };
    EXPECT_NEAR(end("equations: [x' = -x]\ninitial: {x: 1e-12}\ntime: {until: 10}") / 1e-12,
                std::exp(-10), 1e-8)
        << method;
    EXPECT_NEAR(
        end("equations: [x' = 1e-15*cos(10*t)]\ninitial: {x: 0}\ntime: {until: 100}") / 1e-16,
        std::sin(1000), 1e-5)
        << method;
    EXPECT_NEAR(end("equations: [x' = 1e-20*t^12]\ninitial: {x: 0}\ntime: {until: 1}") / 1e-20,
                1.0 / 13, 1e-8)
        << method;
    EXPECT_NEAR(
        end("equations: [x' = sin(t)^2 + cos(t)^2 - 1]\ninitial: {x: 0}\ntime: {until: 10}"), 0,
        1e-12)
        << method;
  }
}

TEST(Failures, AFixedStepDoesNotJumpAPoleUnlessItCancels) {
  EXPECT_THAT(Failure("equations: [s' = -10*s/(1e-4 + s)]\ninitial: {s: 1}\ntime: {until: "
                      "1}\nintegrator: {method: backward_euler, dt: 0.03}"),
              HasSubstr("`(1e-4 + s)` is 0"));
  const std::string rest =
      "]\ninitial: {x: 0}\ntime: {until: 2, every: 2}\nintegrator: {dt: 0.003}";
  EXPECT_THAT(Failure("equations: [x' = 1/(1 - t)" + rest),
              AllOf(HasSubstr("at t = 0.999:"), HasSubstr("dt")));
  EXPECT_THAT(Failure("equations: [(1 - t)*x' = 1" + rest), HasSubstr("mass matrix"));
  EXPECT_NEAR(Last("equations: [x' = (1 - t^2)/(1 - t)" + rest).at("x"), 4, 1e-10);
}

TEST(Warnings, AnImplicitStepThatTurnsGrowthIntoDecayIsNoticed) {
  const std::string logistic =
      "equations: [x' = 50*x*(1 - x)]\ninitial: {x: 0.01}\ntime: {until: 1}";
  EXPECT_THAT(Simulate(With(logistic, "method: backward_euler, dt: 0.1")).warnings,
              HasSubstr("against its own derivative"));
  EXPECT_EQ(Simulate(With(logistic, "method: backward_euler, dt: 0.005")).warnings, "");
  EXPECT_THAT(Simulate("equations: [x' = x^2]\ninitial: {x: 1}\ntime: {until: 2}\nintegrator: "
                       "{method: linearized_backward_euler, dt: 0.013}")
                  .warnings,
              HasSubstr("against its own derivative"));
  EXPECT_EQ(Simulate(With(kOscillator, "method: backward_euler, dt: 2")).warnings, "");
}

TEST(Failures, TrueGrowthIsNotBlamedOnTheStep) {
  const Outcome outcome =
      Simulate(With("equations: [y' = y]\ninitial: {y: 1}\ntime: {until: 100}", "dt: 0.01"));
  EXPECT_NEAR(outcome.samples.back().at("y") / std::exp(100), 1, 1e-7);
  EXPECT_EQ(outcome.warnings, "");
}

TEST(Warnings, DriftIsReportedInAnyUnitsAndFromZero) {
  for (const std::string conserved : {"x^2 + x'^2", "1e-30*(x^2 + x'^2)", "x^2 + x'^2 - 1"}) {
    const std::string scene = absl::StrCat(kOscillator, "conserved: [", conserved, "]");
    EXPECT_THAT(Simulate(With(scene, "method: euler, dt: 0.01")).warnings, HasSubstr("drift"))
        << conserved;
    EXPECT_THAT(Simulate(With(scene, "method: verlet, dt: 0.01")).warnings, Not(HasSubstr("drift")))
        << conserved;
  }
}

}  // namespace
}  // namespace hooke
