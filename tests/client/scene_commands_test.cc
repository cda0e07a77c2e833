#include <cmath>
#include <numbers>

#include "tests/client/cli_fixture.h"

namespace hooke::client {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

TEST_F(CliTest, RunStreamsCsv) {
  EXPECT_EQ(Output("hooke run spring.yaml --method euler --dt 0.5 --every 0.5"),
            "t,x,x'\n0,1,0\n0.5,1,-0.5\n1,0.75,-1");
}

TEST_F(CliTest, FlagsChangeTheScene) {
  const std::string last = Output(
      "hooke run - --set k=2^2 --set x=3 --until -2 --rtol 1e-11 --atol 1e-13 --engine compiled "
      "--last --columns x --format json < spring.yaml");
  EXPECT_THAT(last, testing::MatchesRegex(R"(\{"t": -2, "x": [-.0-9]+\})"));
  EXPECT_NEAR(JsonNumber(last, "x"), 3 * std::cos(4), 1e-9);
}

TEST_F(CliTest, MethodReplacesATableau) {
  folder_.Write("own.yaml", ReadFile("spring.yaml") + "integrator: {tableau: {a: [[]], b: [1]}}");
  EXPECT_EQ(Output("hooke run own.yaml --method rk4 --dt 0.1"),
            Output("hooke run spring.yaml --dt 0.1"));
}

TEST_F(CliTest, StatsGoToStandardError) {
  const Outcome outcome = Shell("hooke run spring.yaml --dt 0.125 --last --stats --format json");
  EXPECT_EQ(JsonNumber(outcome.err, "steps"), 8);
  EXPECT_THAT(outcome.out, testing::Not(HasSubstr("steps")));
}

TEST_F(CliTest, CheckDescribesTheModel) {
  EXPECT_THAT(Output("hooke check spring.yaml --format json"),
              testing::AllOf(HasSubstr(R"("states": ["x", "x'"])"), HasSubstr(R"({"k": 1})")));
}

TEST_F(CliTest, CompareFailsOnlyIfEveryMethodDoes) {
  folder_.Write("decay.yaml", "equations: y' = -y\ninitial: {y: 1}\ntime: {until: 1}");
  const std::string report =
      Output("hooke compare decay.yaml --methods heun,verlet --dt 0.01 --format json");
  EXPECT_NEAR(JsonNumber(report, "order"), 2, 0.1);
  EXPECT_THAT(report, HasSubstr(R"("verlet": {"error": null)"));
  ExpectFailure("hooke compare decay.yaml --methods verlet --dt 0.01", 1, "every method failed");
}

TEST_F(CliTest, GradientMatchesTheClosedForm) {
  EXPECT_NEAR(JsonNumber(Output("hooke gradient spring.yaml --format json"), "k"),
              -(std::cos(1) + 0.5) * std::sin(1), 1e-6);
}

TEST_F(CliTest, AGradientIsCheckedAgainstFiniteDifferences) {
  EXPECT_THAT(Output("hooke gradient spring.yaml --check --format json"),
              HasSubstr(R"("check": {"passed": true, "rows": [{"name": "k")"));
  folder_.Write("jump.yaml",
                "parameters: {k: 1}\nequations: x' = floor(k)\ninitial: {x: 0}\ntime: {until: 1}\n"
                "optimize: {vary: [k], minimize: x}");
  const Outcome outcome = Shell("hooke gradient jump.yaml --check");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("do not confirm the derivative by `k`"));
}

TEST_F(CliTest, TheSavedSceneReproducesTheOptimum) {
  const std::string result =
      Output("hooke optimize spring.yaml --dt 0.01 -o tuned.yaml --format json");
  EXPECT_NEAR(JsonNumber(result, "k"), std::pow(2 * std::numbers::pi / 3, 2), 1e-5);
  EXPECT_THAT(ReadFile("tuned.yaml"), HasSubstr("}  # stiffness\n"));
  EXPECT_EQ(JsonNumber(Output("hooke gradient tuned.yaml --format json"), "cost"),
            JsonNumber(result, "cost"));
}

TEST_F(CliTest, ATunedListKeepsItsIndices) {
  folder_.Write("list.yaml",
                "parameters:\n  w[i]: 0 for i in 1..2\n"
                "equations: x' = w[2]\ninitial: {x: 0}\ntime: {until: 1}\n"
                "optimize: {vary: w, minimize: (x - 3)^2}");
  Output("hooke optimize list.yaml -o list.yaml");
  EXPECT_NEAR(JsonNumber(Output("hooke run list.yaml --last --format json"), "x"), 3, 1e-6);
}

TEST_F(CliTest, AFailedOptimizationLeavesTheOutputFileAlone) {
  folder_.Write("tuned.yaml", "precious");
  ExpectFailure("hooke optimize spring.yaml --set k=-1e12 --dt 0.001 -o tuned.yaml", 1, "x");
  EXPECT_EQ(ReadFile("tuned.yaml"), "precious");
  ExpectFailure("hooke optimize spring.yaml -o absent/tuned.yaml", 2, "No such file");
}

TEST_F(CliTest, TheServersComplaintIsShownAtItsPlace) {
  folder_.Write("bad.yaml",
                "parameters: {mass: 1}\nequations: |\n  # θ\n  θ' = -θ/mas\ninitial: {θ: 1}\n");
  const Outcome outcome = Shell("hooke check bad.yaml");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, StartsWith("bad.yaml:4:11: "));
  EXPECT_THAT(outcome.err, testing::EndsWith("`mass`?\n    θ' = -θ/mas\n            ^\n"));
}

TEST_F(CliTest, ABadRowIsShownInItsDataFile) {
  folder_.Write("flow.yaml", "tables: {f: {file: f.csv}}\nequations: v' = f(t)\ninitial: {v: 0}");
  folder_.Write("f.csv", "Flow\nt;f\n0;1\n2;2\n1;3\n3;0\n");
  ExpectFailure("hooke check flow.yaml", 2, "f.csv:5:1: ");
}

TEST_F(CliTest, BadFlagsAreBlamed) {
  ExpectFailure("hooke run spring.yaml --dt 0", 2, "hooke: --dt 0: ");
  ExpectFailure("hooke run spring.yaml --set k=q", 2, "hooke: --set k=q: ");
  ExpectFailure("hooke run spring.yaml --set K=1", 2, "did you mean `k`?");
  ExpectFailure("hooke run spring.yaml --columns z", 2, "`z`");
  ExpectFailure("hooke run spring.yaml --untl 1", 2, "did you mean `--until`?");
  ExpectFailure("hooke optimise spring.yaml", 2, "did you mean `optimize`?");
  ExpectFailure("hooke run absent.yaml", 2, "cannot read absent.yaml");
}

TEST_F(CliTest, ABlowUpFailsAfterTheGoodSamples) {
  folder_.Write("up.yaml", "equations: h' = h^2\ninitial: {h: 1}\ntime: {until: 2, every: 0.25}");
  const Outcome outcome = Shell("hooke run up.yaml");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("\n0.75,"));
  EXPECT_THAT(outcome.err, HasSubstr("`h`"));
}

TEST_F(CliTest, HelpHasExamples) {
  EXPECT_THAT(Output("hooke session step --help"), HasSubstr("hooke session step ID --steps"));
}

}  // namespace
}  // namespace hooke::client
