#include <cmath>
#include <csignal>

#include "tests/client/cli_fixture.h"

namespace hooke::client {
namespace {

using testing::HasSubstr;

class ServerCliTest : public CliTest {
 protected:
  void SetUp() override {
    ASSERT_TRUE(Eventually([] { return Shell(Hooke("job list")).status == 0; }));
  }

  static std::string Hooke(const std::string& arguments) {
    return "exec hooke --server unix:socket " + arguments;
  }

  static std::string Json(const std::string& arguments) {
    return Output(Hooke(arguments + " --format json"));
  }

 private:
  Process server_{"exec hooke-server --listen unix:socket --data store"};
};

TEST_F(ServerCliTest, ASessionIsSteppedChangedForkedAndRewound) {
  const std::string id = Output(Hooke("session create spring.yaml --dt 0.001"));
  EXPECT_NEAR(JsonNumber(Json("session step " + id + " --steps 1000"), "x"), std::cos(1), 1e-10);
  const std::string twin = Output(Hooke("session fork " + id));

  Output(Hooke("session set " + id + " k=0 x=5"));
  EXPECT_NEAR(JsonNumber(Json("session step " + id + " --set \"x'=2\" --by 0.5"), "x"), 6, 1e-10);
  Output(Hooke("session rewind " + id + " --to 0.5"));
  EXPECT_EQ(Json("session step " + id + " --to 1"), Json("session show " + twin));

  EXPECT_THAT(Output(Hooke("session list")), HasSubstr("\n" + twin + ",paused,1,1000,"));
  Output(Hooke("session delete " + id));
  ExpectFailure(Hooke("session show " + id), 2, id);
}

TEST_F(ServerCliTest, BadChangesAreRefused) {
  const std::string id = Output(Hooke("session create spring.yaml"));
  ExpectFailure(Hooke("session set " + id + " k=two"), 2, "k=two: ");
  ExpectFailure(Hooke("session set " + id + " K=2"), 2, "`k`");
  ExpectFailure(Hooke("session step " + id), 2, "exactly one of");
}

TEST_F(ServerCliTest, AnErrorNamesWhatWasTyped) {
  const std::string id = " " + Output(Hooke("session create spring.yaml --request-id used"));
  for (const auto& [command, start] : std::vector<std::pair<std::string, std::string>>{
           {"session play --speed 0" + id, "--speed: it is 0"},
           {"session step --steps -1" + id, "--steps: it is -1"},
           {"session step --by -1" + id, "--by: it is -1"},
           {"session rewind --to 5" + id, "--to: "},
           {"session show --columns y" + id, "--columns: "},
           {"session pause --request-id used" + id, "--request-id: `used`"},
           {"session step --by 1 --set K=2" + id, "--set K=2: "},
           {"session set" + id + " x=1 K=2", "x=1 K=2: "},
           {"compare spring.yaml --methods rk5", "--methods: "},
           {"sweep spring.yaml --vary q=1,2", "--vary: `q`"}}) {
    ExpectFailure(Hooke(command), 2, "hooke: " + start);
  }
}

TEST_F(ServerCliTest, AFailedSessionIsNeverShownAsASuccess) {
  folder_.Write("up.yaml", "equations: h' = h^2\ninitial: {h: 1}");
  const std::string id = Output(Hooke("session create up.yaml"));
  ExpectFailure(Hooke("session step " + id + " --to 2"), 1, "`h`");
  ExpectFailure(Hooke("session show " + id), 1, "`h`");
}

TEST_F(ServerCliTest, AWatcherGetsEachLineAsItComes) {
  const std::string id = Output(Hooke("session create spring.yaml --until 1e6 --every 0.01"));
  Process watcher(Hooke("session watch " + id + " --format json"));
  EXPECT_EQ(watcher.ReadLine(), R"({"t": 0, "x": 1, "x'": 0})");
  Output(Hooke("session play " + id + " --speed 2"));
  EXPECT_GT(JsonNumber(watcher.ReadLine(), "t"), 0);
  Output(Hooke("session pause " + id));
  EXPECT_THAT(Json("session list"), HasSubstr(R"("state": "paused")"));
  kill(watcher.pid(), SIGINT);
  EXPECT_EQ(watcher.Finish().status, 130);
}

TEST_F(ServerCliTest, AJobGivesWhatOptimizeDoes) {
  const std::string id = Output(Hooke("job submit spring.yaml"));
  EXPECT_EQ(Json("job wait " + id), Json("optimize spring.yaml"));
  EXPECT_THAT(Json("job show " + id), HasSubstr(R"("state": "succeeded")"));
  EXPECT_THAT(Output(Hooke("job list")), HasSubstr("\n" + id + ",succeeded,"));
  Output(Hooke("job delete " + id));
  ExpectFailure(Hooke("job wait " + id), 2, id);
}

TEST_F(ServerCliTest, ACancelledJobIsNoSuccess) {
  const std::string id = Output(Hooke("job submit spring.yaml --until 1e9"));
  Output(Hooke("job cancel " + id));
  ExpectFailure(Hooke("job wait " + id), 1, "cancelled");
}

TEST_F(ServerCliTest, ABatchNamesItsBadFileAndQueuesNothing) {
  folder_.Write("bad.yaml", ReadFile("spring.yaml") + "outputs: {e: q}");
  ExpectFailure(Hooke("job submit spring.yaml bad.yaml"), 2, "bad.yaml:7:14: ");
  EXPECT_EQ(Json("job list"), "");
}

}  // namespace
}  // namespace hooke::client
