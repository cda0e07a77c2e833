#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/client/cli_fixture.h"

namespace hooke::client {
namespace {

constexpr char kEndless[] = "hooke run spring.yaml --dt 0.001 --until 1e8 --every 1000";

// The private server of a client that has printed something.
pid_t ServerOf(Process& client) {
  EXPECT_EQ(client.ReadLine(), "t,x,x'");
  return std::stoi(Output(
      absl::StrCat("grep -ls '^PPid:.", client.pid(), "$' /proc/[0-9]*/status | cut -d / -f 3")));
}

TEST_F(CliTest, ThePrivateServerDiesWithAKilledClient) {
  ASSERT_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);  // So that the orphan is ours to wait for.
  Process client(absl::StrCat("exec ", kEndless));
  const pid_t server = ServerOf(client);
  kill(client.pid(), SIGKILL);
  EXPECT_EQ(client.Finish().status, -SIGKILL);
  const bool ended = Eventually([&] { return waitpid(server, nullptr, WNOHANG) == server; });
  if (!ended) kill(server, SIGKILL);
  EXPECT_TRUE(ended);
}

TEST_F(CliTest, ADeadPrivateServerIsReported) {
  Process client(absl::StrCat("exec ", kEndless));
  kill(ServerOf(client), SIGKILL);
  const Outcome outcome = client.Finish();
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, testing::HasSubstr("private server was ended by a signal"));
}

TEST_F(CliTest, CtrlCEndsQuietlyAfterAWholeLine) {
  Process client(absl::StrCat("exec ", kEndless));
  const pid_t server = ServerOf(client);
  ASSERT_EQ(client.ReadLine(), "0,1,0");
  kill(client.pid(), SIGINT);
  const Outcome outcome = client.Finish();
  EXPECT_EQ(outcome.status, 130);
  EXPECT_EQ(outcome.err, "");
  EXPECT_TRUE(outcome.out.empty() || outcome.out.ends_with('\n'));
  EXPECT_NE(kill(server, 0), 0);
}

TEST_F(CliTest, AnInterruptedSweepDrawsTheMembersSoFar) {
  Process client(
      "exec hooke sweep spring.yaml --vary k=1:2:100 --vary x=1:2:100 --dt 1e-6 --plot p.svg");
  ASSERT_NE(client.ReadLine(), "");
  ASSERT_NE(client.ReadLine(), "");
  kill(client.pid(), SIGINT);
  EXPECT_EQ(client.Finish().status, 130);
  EXPECT_THAT(ReadFile("p.svg"), testing::HasSubstr("spring (interrupted)"));
}

TEST_F(CliTest, AClosedPipeEndsTheRunQuietly) {
  const Outcome outcome = Shell(absl::StrCat(kEndless, " | head -n 2"));
  EXPECT_EQ(outcome.out, "t,x,x'\n0,1,0\n");
  EXPECT_EQ(outcome.err, "");
}

TEST_F(CliTest, OutputThatCannotBeWrittenIsAnError) {
  ExpectFailure(absl::StrCat(kEndless, " > /dev/full"), 1, "No space left");
  ExpectFailure("hooke run spring.yaml >&-", 1, "cannot write to standard output");
}

TEST_F(CliTest, AnAbsentServerIsStatusThree) {
  ExpectFailure("hooke run spring.yaml --server unix:absent", 3, "unix:absent");
  ExpectFailure("HOOKE_SERVER=unix:absent hooke job list", 3, "unix:absent");
  ExpectFailure("hooke session list", 3, "HOOKE_SERVER");
  ExpectFailure("cp \"$(command -v hooke)\" . && PATH=. hooke run spring.yaml", 3,
                "cannot start hooke-server");
}

}  // namespace
}  // namespace hooke::client
