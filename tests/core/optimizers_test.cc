// Each optimizer against optima in closed form, in any units, and across a save.
#include <dlfcn.h>

#include "absl/strings/escaping.h"
#include "core/base/text.h"
#include "core/optimize/optimization.h"
#include "core/optimize/optimizers/lbfgs_driver.h"
#include "tests/core/support.h"

namespace hooke {
namespace {

// A cost of the parameters alone.
std::string Plain(const std::string& parameters, const std::string& optimize) {
  return absl::StrCat("parameters: {", parameters, "}\nequations: [x' = 0]\ninitial: {x: 0}\n",
                      "integrator: {dt: 1}\ntime: {until: 1}\noptimize: {", optimize, "}");
}

double Found(const v1::Optimum& optimum, int parameter = 0) {
  return optimum.parameters(parameter).values(0);
}

TEST(Optimizers, FindTheSameOptimumInAnyUnits) {
  for (const std::string method : {"lbfgs", "adam", "gradient_descent"}) {
    for (const auto& [a, b, cost] :
         {std::array{1.0, 1.0, 1.0}, {1e-9, 1e7, 1e-20}, {1e12, 1e-6, 1e15}}) {
      const v1::Optimum optimum = OptimumOf(Plain(
          absl::StrCat("a: ", a, ", b: ", b),
          absl::StrCat("vary: [a, b], iterations: 3000, method: ", method, ", minimize: ", cost,
                       "*(1 + (a/", a, " - 2)^2 + 3*(b/", b, " - a/", a, " - 1)^2)")));
      EXPECT_TRUE(optimum.converged()) << method << " " << a << ": " << optimum.stop_reason();
      EXPECT_NEAR(Found(optimum, 0) / a, 2, 1e-4) << method << " " << a;
      EXPECT_NEAR(Found(optimum, 1) / b, 3, 1e-4) << method << " " << a;
    }
  }
}

TEST(Optimizers, StopOnABound) {
  for (const std::string method : {"lbfgs", "adam", "gradient_descent", "global"}) {
    const v1::Optimum optimum = OptimumOf(
        Plain("a: 1", "vary: {a: {min: 0.3, max: 2.5}}, maximize: a^2, method: " + method));
    EXPECT_TRUE(optimum.converged()) << method;
    EXPECT_EQ(Found(optimum), 2.5) << method;
    EXPECT_EQ(optimum.cost(), 6.25) << method;
  }
}

TEST(Optimizers, TakeTheStepsThatARateStates) {
  const std::string rest = ", vary: [a], minimize: (a - 1)^2, rate: 0.1, iterations: ";
  const v1::Optimum plain = OptimumOf(Plain("a: 0", "method: gradient_descent" + rest + "3"));
  EXPECT_NEAR(Found(plain), 1 - std::pow(0.8, 3), 1e-15);
  EXPECT_FALSE(plain.converged());
  EXPECT_THAT(plain.stop_reason(), HasSubstr("ran out of its 3 iterations"));
  // Adam's first step is as long as its rate. The second follows from the gradients -2 and -1.8.
  const double mean = (0.09 * 2 + 0.1 * 1.8) / 0.19;
  const double square = (0.000999 * 4 + 0.001 * 3.24) / 0.001999;
  EXPECT_NEAR(Found(OptimumOf(Plain("a: 0", "method: adam" + rest + "2"))),
              0.1 + 0.1 * mean / std::sqrt(square), 1e-8);
}

TEST(Optimizers, NeverClaimToHaveConvergedOnASlope) {
  for (const std::string method : {"lbfgs", "adam", "gradient_descent"}) {
    EXPECT_FALSE(OptimumOf(Plain("a: 1", "vary: [a], minimize: -a, method: " + method)).converged())
        << method;
    // Past 2 there is no value.
    EXPECT_FALSE(OptimumOf(Plain("a: 1", "vary: [a], minimize: sqrt(2 - a) - a, method: " + method))
                     .converged())
        << method;
  }
  EXPECT_FALSE(
      OptimumOf(
          Plain("a: 1", "vary: [a], minimize: (a - 5)^2, method: gradient_descent, rate: 1e-18"))
          .converged());
}

TEST(Optimizers, CrossManyDecadesOnALogarithmicScale) {
  const v1::Optimum optimum =
      OptimumOf(Plain("a: 1000", "vary: {a: {log: true}}, minimize: (log(a/3e-9))^2"));
  EXPECT_TRUE(optimum.converged());
  EXPECT_NEAR(Found(optimum) / 3e-9, 1, 1e-8);
  EXPECT_THAT(Refusal(Plain("a: 0", "vary: {a: {log: true}}, minimize: a")),
              HasSubstr("`log` needs a positive value"));
}

// Rastrigin's function, moved off the middle of the box.
const std::string kRastrigin =
    Plain("a: 4, b: -3",
          "vary: {a: {min: -5, max: 5}, b: {min: -5, max: 5}}, method: global, minimize: "
          "21 + (a - 1.3)^2 + (b - 0.7)^2 - 10*cos(2*pi*(a - 1.3)) - 10*cos(2*pi*(b - 0.7))");

TEST(Optimizers, TheGlobalOneFindsTheDeepestOfAHundredWellsAndRepeatsItself) {
  const v1::Optimum optimum = OptimumOf(kRastrigin);
  EXPECT_TRUE(optimum.converged());
  EXPECT_NEAR(Found(optimum, 0), 1.3, 1e-6);
  EXPECT_NEAR(Found(optimum, 1), 0.7, 1e-6);
  EXPECT_EQ(OptimumOf(kRastrigin).SerializeAsString(), optimum.SerializeAsString());
}

TEST(Optimizers, TheGlobalOneLeavesAStartThatFails) {
  const std::string scene =
      Plain("a: -1", "vary: {a: {min: -4, max: 9}}, method: global, minimize: (sqrt(a) - 2)^2");
  EXPECT_NEAR(Found(OptimumOf(scene)), 4, 1e-6);
}

TEST(Optimizers, RefuseOptionsThatDoNotSuitThem) {
  for (const auto& [options, words] : std::map<std::string, std::string>{
           {"vary: [a], method: adm", "did you mean `adam`"},
           {"vary: [a], method: global", "needs a `min` and a `max`"},
           {"vary: [a], method: levenberg_marquardt", "residuals of a `fit`"},
           {"vary: [a], rate: 0.1", "`rate` belongs with"},
           {"vary: [a], method: adam, rate: -1", "finite and positive"},
           {"vary: {a: {each: true}}", "needs a `fit` with `by`"}}) {
    EXPECT_THAT(Refusal(Plain("a: 1", options + ", minimize: a^2")), HasSubstr(words));
  }
}

TEST(Optimizers, GoOnBitForBitFromEverySave) {
  std::vector<std::string> scenes = {kRastrigin};
  scenes[0].insert(scenes[0].find("method:"), "iterations: 30, ");
  for (const std::string method : {"lbfgs", "adam", "gradient_descent"})
    scenes.push_back(Plain(
        "a: -1.2, b: 1",
        "vary: [a, b], iterations: 40, minimize: 100*(b - a^2)^2 + (1 - a)^2, method: " + method));
  scenes.emplace_back(
      "parameters: {k: 5}\nequations: [x' = -k*x]\ninitial: {x: 1}\noptimize: {vary: [k], fit: "
      "{data: "
      "[{name: t, values: [1, 2, 3]}, {name: x, values: [0.6, 0.4, 0.2]}]}}");
  for (const std::string& scene : scenes) {
    const std::shared_ptr<const Model> model = ModelOf(scene);
    std::unique_ptr<Optimization> optimization = Optimization::Start(model).value();
    while (!optimization->Advance({}).value()) {
      const std::string saved = optimization->Save();
      optimization = Optimization::Start(model).value();
      ASSERT_TRUE(optimization->Restore(saved).ok());
    }
    EXPECT_GT(optimization->Best().iterations(), 3) << scene;
    EXPECT_EQ(optimization->Best().DebugString(), OptimumOf(scene).DebugString()) << scene;
  }
}

// Release 0.2.0 saved each of these after two iterations.
TEST(Optimizers, GoOnFromProgressInFormat1) {
  const std::map<std::string, std::string> saves = {
      {"fit: {data: [{name: t, values: [1, 2, 3]}, {name: x, values: [0.5, 0.25, 0.125]}]}",
       "0400000000000000000000000000000001000000000000000000000000000040010000000000000055347f"
       "2faa1de63f0200000000000000000000000000000000010100000000000000124c4e93dcabe43fd72cf487"
       "d87d593f0100000000000000f868191626a4b1bf0200000000000000fc89bdbf4531a43fe1397081e90747"
       "3f020000000000000085ac227bf6f4ebbf0000000000000000851e15b98e54e23f010000000000000085ac"
       "227bf6f4eb3f67ef3368cb37e43f0000000000000000fc89bdbf4531a43f00ddf8c034d8e53de9"},
      {"minimize: (x - 0.125)^2, method: adam",
       "0300000000000000000000000000000001000000000000000000000000000040010000000000000016db8e"
       "3c3da4f63f0200000000000000000000000000000000010100000000000000a463a88906adf93f4be749f6"
       "0ffb8b3f0100000000000000ffca3df98b4e773f0000000000000000000000000000000000000000000000"
       "00b763b91fdbda6d3f00000000000000009a9999999999b93f0100000000000000a463a88906adf93f4be7"
       "49f60ffb8b3f0100000000000000280cdd6b338e503f010000000000000017f265da19e1683ef0d24d6210"
       "58d13f089afea82a8d683f0000000000000000000000000000000075b7fcaf4411e740"}};
  for (const auto& [goal, saved] : saves) {
    const auto optimization =
        Optimization::Start(ModelOf("parameters: {k: 2}\nequations: [x' = -k*x]\ninitial: {x: 1}\n"
                                    "time: {until: 3}\noptimize: {vary: [k], " +
                                    goal + "}"))
            .value();
    ASSERT_TRUE(optimization->Restore(absl::HexStringToBytes(saved)).ok()) << goal;
    EXPECT_EQ(optimization->Best().iterations(), 2);
    EXPECT_LT(Found(optimization->Best()), 1.7);
    while (!optimization->Advance({}).value()) {
    }
    EXPECT_NEAR(Found(optimization->Best()), std::log(2), 1e-3) << goal;
  }
}

TEST(Optimizers, LeaveAStartWhoseSlopeIsZeroBySymmetry) {
  for (const std::string cost : {"(a^2 - 4)^2 + b^2", "(a^2 - 4)^2 + (b - 1)^2"}) {
    const v1::Optimum optimum = OptimumOf(Plain("a: 0, b: 0", "vary: [a, b], minimize: " + cost));
    EXPECT_TRUE(optimum.converged()) << cost;
    EXPECT_NEAR(std::abs(Found(optimum)), 2, 1e-6) << cost;
  }
  const v1::Optimum bottom = OptimumOf(Plain("a: 0", "vary: [a], minimize: a^2"));
  EXPECT_EQ(Found(bottom), 0);
  EXPECT_THAT(bottom.warnings(), testing::Contains(HasSubstr("nothing was changed")));
}

TEST(Optimizers, RefuseProgressThatIsNotTheirOwn) {
  const auto start = [](const std::string& a) {
    return Optimization::Start(ModelOf(Plain("a: " + a, "vary: [a], minimize: cosh(a)"))).value();
  };
  const std::unique_ptr<Optimization> first = start("1");
  ASSERT_FALSE(first->Advance({}).value());
  std::string saved = first->Save();
  EXPECT_TRUE(absl::IsDataLoss(start("2")->Restore(saved)));
  EXPECT_TRUE(absl::IsDataLoss(start("1")->Restore("")));
  saved[saved.size() / 2] ^= 1;
  const std::unique_ptr<Optimization> second = start("1");
  EXPECT_TRUE(absl::IsDataLoss(second->Restore(saved)));
  EXPECT_EQ(second->Best().evaluations(), 0);
}

// The library remarks on a direction that does not descend, and Fortran flushes at the exit.
TEST(OptimizersDeathTest, LbfgsbPrintsNothing) {
  const auto run = [] {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    Lbfgs lbfgs({1}, {-kInfinity}, {kInfinity});
    while (lbfgs.Next() != Lbfgs::Request::kStuck) lbfgs.Supply(1, {1e-200});
    std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), testing::Eq(""));
}

TEST(Optimizers, LeaveFortransOutputToTheRestOfTheProcess) {
  Dl_info owner;
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "_gfortran_st_write"), &owner), 0);
  EXPECT_THAT(owner.dli_fname, HasSubstr("libgfortran"));
}

}  // namespace
}  // namespace hooke
