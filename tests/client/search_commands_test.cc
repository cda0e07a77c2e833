// Fits, sweeps, batches and the optimization of a session, through the real programs.
#include <cmath>

#include "absl/strings/str_split.h"
#include "tests/client/cli_fixture.h"

namespace hooke::client {
namespace {

using testing::HasSubstr;

std::vector<std::string> LinesIn(const std::string& text) {
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

class FitCliTest : public CliTest {
 protected:
  FitCliTest() {
    folder_.Write("line.yaml",
                  "parameters: {speed: 0}\nequations: [x' = speed]\ninitial: {x: 0}\n"
                  "optimize: {vary: [speed], fit: {file: data.csv}}\n");
  }
};

TEST_F(FitCliTest, ReadsDataAsPeopleSaveIt) {
  for (const char* data : {"t,x\n1,2.5\n2,4\n", "\xEF\xBB\xBFTime;X\r\n2;4\r\n1;2,5\r\n",
                           "A cart\n\nt\tx\tremark\n1\t2.5\t7\n3\tNA\tlost\n2\t4\t8\n"}) {
    folder_.Write("data.csv", data);
    EXPECT_NEAR(JsonNumber(Output("hooke optimize line.yaml --format json"), "speed"), 2.1, 1e-9)
        << data;
  }
}

TEST_F(FitCliTest, PlacesABadCellInItsFile) {
  folder_.Write("data.csv", "t,x\n1,2\n2,eleven\n3,6\n");
  ExpectFailure("hooke optimize line.yaml", 2, "data.csv:3:3: `eleven`");
  folder_.Write("data.csv", "t,x\n1,2\n3,6\n2,4\n");
  ExpectFailure("hooke optimize line.yaml --until 2", 2, "data.csv:3:1: the time 3 is outside");
}

TEST_F(FitCliTest, TheDrugExampleFindsWhatMadeItsData) {
  const std::string json = Output("hooke optimize '" HOOKE_EXAMPLES_DIR
                                  "/drug_dose.yaml' --format json --residuals r.csv");
  const std::string errors = json.substr(json.find("standard_errors"));
  for (const auto& [name, truth] :
       {std::pair{"absorption", 1.2}, {"clearance", 0.15}, {"A", 28.0}, {"B", 41.0}, {"C", 33.0}}) {
    EXPECT_NEAR(JsonNumber(json, name), truth, 3 * JsonNumber(errors, name)) << name;
    EXPECT_LT(JsonNumber(errors, name), 0.05 * truth) << name;
  }
  const std::vector<std::string> residuals = LinesIn(Output("cat r.csv"));
  ASSERT_EQ(residuals.size(), 36);
  EXPECT_EQ(residuals[0], "experiment,name,t,measured,fitted,residual,sigma");
  EXPECT_THAT(residuals[1], testing::StartsWith("A,conc,0.25,"));
}

TEST_F(FitCliTest, TheHairExampleRecoversItsStiffness) {
  const std::string json =
      Output("hooke optimize '" HOOKE_EXAMPLES_DIR "/hair_fit.yaml' --format json");
  const std::string errors = json.substr(json.find("standard_errors"));
  for (const auto& [name, truth] : {std::pair{"ei", 2e-5}, {"drag", 1.5}}) {
    EXPECT_NEAR(JsonNumber(json, name), truth, 3 * JsonNumber(errors, name)) << name;
    EXPECT_LT(JsonNumber(errors, name), 0.02 * truth) << name;
  }
}

using SweepCliTest = CliTest;

TEST_F(SweepCliTest, StreamsMembersInOrderWithTheBitsOfSingleRuns) {
  const std::vector<std::string> rows =
      LinesIn(Output("hooke sweep spring.yaml --dt 0.01 --vary k=1:5000:5000 --vary x=1,2"));
  ASSERT_EQ(rows.size(), 10'001);
  EXPECT_EQ(rows[0], "k,initial.x,t,x,x'");
  for (size_t k = 0; k < 10'000; ++k)
    ASSERT_THAT(rows[k + 1],
                testing::StartsWith(std::to_string(k / 2 + 1) + (k % 2 == 0 ? ",1," : ",2,")));
  EXPECT_EQ(rows[2468],
            "1234,2," + LinesIn(Output(
                            "hooke run spring.yaml --dt 0.01 --set k=1234 --set x=2 --last"))[1]);
}

TEST_F(SweepCliTest, AFailedMemberHasAnErrorAndTheOthersRun) {
  const Outcome outcome = Shell("hooke sweep spring.yaml --dt 0.01 --vary k=1,1e7,4 --format json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("1 of the 3 members failed"));
  const std::vector<std::string> rows = LinesIn(outcome.out);
  ASSERT_EQ(rows.size(), 3);
  EXPECT_THAT(rows[1], testing::StartsWith(R"({"k": 1e+07, "error": "at t = )"));
  EXPECT_NEAR(JsonNumber(rows[2], "x"), std::cos(2), 1e-8);
}

TEST_F(SweepCliTest, ABadGridIsRefused) {
  ExpectFailure("hooke sweep spring.yaml --vary k=1:2", 2, "FROM:TO:COUNT");
  ExpectFailure("hooke sweep spring.yaml --vary k=0:1:0.1", 2, "whole number");
  ExpectFailure("hooke sweep spring.yaml --vary K=1,2", 2, "did you mean `k`");
  ExpectFailure("hooke sweep spring.yaml --vary k=1:2:1e12", 2, "limit");
  ExpectFailure("hooke sweep spring.yaml --vary k=1,2 --columns y", 2, "`y`");
}

class SearchServerTest : public CliTest {
 protected:
  void SetUp() override {
    ASSERT_TRUE(Eventually([] { return Shell(Remote("job list")).status == 0; }));
  }

  static std::string Remote(const std::string& arguments) {
    return "exec hooke --server unix:socket " + arguments;
  }

 private:
  Process server_{"exec hooke-server --listen unix:socket --data store"};
};

TEST_F(SearchServerTest, ABatchHasAJobForEachPointWithItsHistory) {
  const std::vector<std::string> ids =
      LinesIn(Output(Remote("job submit spring.yaml --vary x=1:2:2")));
  ASSERT_EQ(ids.size(), 2);
  const std::string result = Output(Remote("job wait --format json " + ids[1]));
  EXPECT_NEAR(JsonNumber(result, "k"), std::pow(std::acos(-0.25), 2), 1e-6);
  EXPECT_THAT(Output(Remote("job list")), HasSubstr("x=2"));
  const std::vector<std::string> history =
      LinesIn(Output(Remote("job watch --format json " + ids[1])));
  EXPECT_NEAR(JsonNumber(history.front(), "cost"), std::pow(2 * std::cos(1) + 0.5, 2), 1e-6);
  EXPECT_EQ(JsonNumber(history.back(), "cost"), JsonNumber(result, "cost"));
  ExpectFailure(Remote("job submit spring.yaml --vary y=1,2"), 2, "--vary y");
  ExpectFailure(Remote("job submit spring.yaml --vary k=1:2:20000"), 2, "limit");
}

TEST_F(SearchServerTest, ASessionIsOptimizedFromWhereItStandsAndTakesTheResult) {
  folder_.Write(
      "cart.yaml",
      "parameters: {speed: 1}\nequations: [x' = speed]\ninitial: {x: 0}\n"
      "events: [{every: 1, set: {x: x + 10}}]\noptimize: {vary: [speed], minimize: (x - 60)^2}\n");
  const std::string id = Output(Remote("session create cart.yaml --dt 0.01"));
  Output(Remote("session step --to 2 " + id));
  // x is 32 after three kicks. One more is ahead, which leaves 18 to cover in 1.5.
  const std::string optimize = "session optimize --format json " + id;
  EXPECT_NEAR(JsonNumber(Output(Remote(optimize + " --by 1.5")), "speed"), 12, 1e-8);
  EXPECT_NEAR(JsonNumber(Output(Remote("session step --to 2.5 --format json " + id)), "x"), 32.5,
              1e-9);
  EXPECT_NEAR(JsonNumber(Output(Remote(optimize + " --to 3.5 --apply")), "speed"), 17.5, 1e-8);
  EXPECT_NEAR(JsonNumber(Output(Remote("session step --to 3.5 --format json " + id)), "x"), 60,
              1e-7);
  ExpectFailure(Remote(optimize), 2, "no `until`");
  ExpectFailure(Remote(optimize + " --to 1"), 2, "must lie ahead");
}

TEST_F(CliTest, EntriesKeepTheirOwnIndices) {
  folder_.Write("w.yaml",
                "parameters: {'w[i]': i for i in 1..2}\n"
                "equations: [\"x' = 3*w[1] + 5*w[2]\"]\ninitial: {x: 0}\n"
                "integrator: {method: euler, dt: 1}\ntime: {until: 1}\n"
                "optimize: {vary: {w: {min: -1, max: 4}}, minimize: x}\n");
  for (const auto& [command, first, second] :
       {std::tuple{"check", R"(parameter w\[1\] +1\s)", R"(parameter w\[2\] +2)"},
        {"gradient", R"(d w\[1\] +3\s)", R"(d w\[2\] +5)"},
        {"optimize", R"(w\[1\] +-1\s)", R"(w\[2\] +-1)"}}) {
    EXPECT_THAT(Output(std::string("hooke ") + command + " w.yaml --format table"),
                testing::AllOf(testing::ContainsRegex(first), testing::ContainsRegex(second)));
  }
}

}  // namespace
}  // namespace hooke::client
