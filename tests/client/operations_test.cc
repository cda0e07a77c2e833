// What an operator relies on: credentials, limits, monitoring, stopping, and a store in trouble.

#include <cmath>
#include <csignal>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/client/cli_fixture.h"

namespace hooke::client {
namespace {

using testing::HasSubstr;
using testing::Not;

class OperationsTest : public CliTest {
 protected:
  // `before` is shell text in front of the server's command.
  void Serve(const std::string& flags, const std::string& before = "",
             const std::string& listen = "unix:socket") {
    server_ = nullptr;
    folder_.Write("log", "");
    server_ = std::make_unique<Process>(absl::StrCat(
        before, " exec hooke-server --data store --listen ", listen, " ", flags, " 2>>log"));
    address_ = Logged("listening on ");
  }

  // Waits for `marker` in the log, and returns the word after it.
  static std::string Logged(const std::string& marker) {
    EXPECT_TRUE(Eventually([&] { return ReadFile("log").find(marker) != std::string::npos; }))
        << ReadFile("log");
    const std::string log = ReadFile("log");
    const size_t start = log.find(marker) + marker.size();
    return log.substr(start, log.find_first_of("\"\n", start) - start);
  }

  std::string Hooke(const std::string& arguments) const {
    return absl::StrCat("hooke --server ", address_, " ", arguments);
  }

  // Writes NAME.pem and NAME.key, for 127.0.0.1. Without an `authority` it is one itself.
  static void Certify(const std::string& name, const std::string& authority = "") {
    Output(absl::StrCat(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=",
        name, " -addext subjectAltName=IP:127.0.0.1 -keyout ", name, ".key -out ", name, ".pem",
        authority.empty() ? ""
                          : absl::StrCat(" -CA ", authority, ".pem -CAkey ", authority, ".key")));
  }

  static std::string Fetch(const std::string& path) {
    return Output(absl::StrCat("curl -s --noproxy '*' -w '%{http_code}' http://",
                               Logged("serving metrics on "), path));
  }

  std::unique_ptr<Process> server_;
  std::string address_;
};

TEST_F(OperationsTest, EachOwnerSeesOnlyTheirOwn) {
  folder_.Write("tokens", "\xEF\xBB\xBF# People\r\nann: secret-of-ann\r\n");
  folder_.Write("ann", "secret-of-ann\r\n");
  const auto serve = [&] {
    Serve("--tokens-file tokens", "HOOKE_SERVER_TOKENS=bob:secret-of-bob");
  };
  serve();
  const auto ann = [&](const std::string& words) { return Hooke(words + " --token-file ann"); };
  const auto bob = [&](const std::string& words) {
    return "HOOKE_TOKEN=secret-of-bob " + Hooke(words);
  };
  ExpectFailure(Hooke("run spring.yaml"), 3, "needs a bearer token");
  ExpectFailure("HOOKE_TOKEN=secret " + Hooke("session list"), 3, "not known");

  const std::string id = Output(ann("session create spring.yaml --request-id same"));
  const std::string job = Output(ann("job submit spring.yaml"));
  EXPECT_NE(Output(bob("session create spring.yaml --request-id same")), id);
  for (const bool in_memory : {true, false}) {
    if (!in_memory) serve();
    for (const char* command :
         {"show", "watch", "step --by 1", "play", "fork", "rewind --to 0", "delete"}) {
      ExpectFailure(bob(absl::StrCat("session ", command, " ", id)), 2, "there is no session");
    }
  }
  for (const char* command : {"show", "wait", "cancel", "delete"}) {
    ExpectFailure(bob(absl::StrCat("job ", command, " ", job)), 2, "there is no job");
  }
  EXPECT_THAT(Output(bob("job list")), Not(HasSubstr(job)));
  EXPECT_THAT(Output(bob("session list")), Not(HasSubstr(id)));
  EXPECT_THAT(Output(ann("session list")), HasSubstr(id));
  EXPECT_EQ(Output(ann("session create spring.yaml --request-id same")), id);
}

TEST_F(OperationsTest, TheServersCredentialsMayBeUtf16) {
  Certify("host");
  folder_.Write("tokens", "ann: secret-of-ann\r\n");
  Output("for f in tokens host.pem host.key; do iconv -f UTF-8 -t UTF-16 $f > $f.16; done");
  Serve("--tokens-file tokens.16 --tls-cert host.pem.16 --tls-key host.key.16", "", "127.0.0.1:0");
  Output("HOOKE_TOKEN=secret-of-ann " + Hooke("session list --tls-ca host.pem"));
  ExpectFailure(Hooke("session list --tls-ca host.pem"), 3, "needs a bearer token");
}

TEST_F(OperationsTest, TlsNeedsAnAuthorityThatVouchesForTheServer) {
  Certify("ca");
  Certify("other");
  Certify("host", "ca");
  const std::string keys =
      R"e(HOOKE_SERVER_TLS_CERT=host.pem HOOKE_SERVER_TLS_KEY="$(cat host.key)" )e";
  Serve("", keys, "127.0.0.1:0");
  EXPECT_NEAR(
      JsonNumber(Output(Hooke("run spring.yaml --last --format json --tls-ca ca.pem")), "x"),
      std::cos(1), 1e-6);
  ExpectFailure(Hooke("session list"), 3, "if it serves TLS");
  ExpectFailure(Hooke("session list --tls-ca other.pem"), 3, "vouches");
  Output(keys + "hooke-server --health-check " + address_);
  ExpectFailure("hooke-server --tls-cert host.pem --tls-key ca.key", 2, "not the key");
  ExpectFailure("hooke-server --tls-cert host.pem", 2, "needs both");
}

TEST_F(OperationsTest, MutualTlsNamesTheOwner) {
  Certify("ca");
  Certify("stranger");
  for (const char* name : {"host", "ann", "bob"}) Certify(name, "ca");
  const std::string flags = "--tls-cert host.pem --tls-key host.key --client-ca ca.pem";
  Serve(flags, "", "127.0.0.1:0");
  const auto as = [&](const std::string& name, const std::string& words) {
    return Hooke(
        absl::StrCat(words, " --tls-ca ca.pem --tls-cert ", name, ".pem --tls-key ", name, ".key"));
  };
  const std::string id = Output(as("ann", "session create spring.yaml"));
  Output(as("ann", "session show " + id));
  ExpectFailure(as("bob", "session show " + id), 2, "there is no session");
  ExpectFailure(as("stranger", "session list"), 3, "cannot reach");
  ExpectFailure(Hooke("session list --tls-ca ca.pem"), 3, "cannot reach");
  Output(absl::StrCat("hooke-server ", flags, " --health-check ", address_));
}

TEST_F(OperationsTest, AnOpenServerBeyondLoopbackTakesAFlag) {
  ExpectFailure("hooke-server --listen 0.0.0.0:0", 2, "--insecure");
  ExpectFailure("HOOKE_SERVER_TOKENS= hooke-server --listen unix:socket", 2, "holds no token");
}

TEST_F(OperationsTest, NoSecretReachesALog) {
  Serve("--log-level debug", "GRPC_TRACE=all GRPC_VERBOSITY=debug HOOKE_SERVER_TOKENS=ann:hunter2");
  Output("HOOKE_TOKEN=hunter2 " + Hooke("session list"));
  ExpectFailure("HOOKE_TOKEN=hunter3 " + Hooke("session list"), 3, "not known");
  EXPECT_THAT(ReadFile("log"),
              testing::AllOf(HasSubstr("owner=\"ann\""), HasSubstr("UNAUTHENTICATED"),
                             Not(HasSubstr("hunter"))));
  for (const char* slip :
       {"HOOKE_SERVER_TOKENS=hunter2 hooke-server", "hooke-server --tokens-file ann:hunter2",
        "hooke-server --token hunter2", "hooke-server --token=hunter2"}) {
    const Outcome outcome = Shell(slip);
    EXPECT_EQ(outcome.status, 2) << slip;
    EXPECT_THAT(outcome.err, Not(HasSubstr("hunter"))) << slip;
  }
}

TEST_F(OperationsTest, ALimitIsNamedAndItsRoomComesBack) {
  Serve("--max-sessions 1 --max-streams 1", "HOOKE_SERVER_MAX_STATES=5");
  const std::string id = Output(Hooke("session create spring.yaml"));
  ExpectFailure(Hooke("session create spring.yaml"), 3, "--max-sessions");
  ExpectFailure(Hooke("session fork " + id), 3, "--max-sessions");
  {
    Process watcher("exec " + Hooke("session watch " + id));
    ASSERT_NE(watcher.ReadLine(), "");
    ExpectFailure(Hooke("run spring.yaml"), 3, "--max-streams");
    Output(Hooke("session delete " + id));
  }
  EXPECT_TRUE(Eventually([&] { return Shell(Hooke("run spring.yaml")).status == 0; }));
  Output(Hooke("session create spring.yaml"));
  folder_.Write("six.yaml", "equations: [\"u[i]' = 1 for i in 1..6\"]\ninitial: {\"u[i]\": 0}");
  ExpectFailure(Hooke("check six.yaml"), 2, "limit");
  ExpectFailure("HOOKE_SERVER_MAX_SESSIONS=many hooke-server", 2, "--max-sessions");
}

TEST_F(OperationsTest, TheRequestThatWouldPassTheMemoryLimitIsRefused) {
  Serve("--max-memory-mib 200");
  folder_.Write("large.yaml", "equations: [\"u[i]' = 1 for i in 1..1e7\"]\ninitial: {\"u[i]\": 0}");
  ExpectFailure(Hooke("run large.yaml --until 1 --last"), 3, "200 MiB of memory");
  Output(Hooke("run spring.yaml"));
}

TEST_F(OperationsTest, AServerPastItsMemoryLimitStartsNoWork) {
  Serve("--max-memory-mib 1");
  for (const std::string command : {"run", "check", "compare", "gradient", "optimize",
                                    "sweep --vary k=1,2", "session create", "job submit"}) {
    ExpectFailure(Hooke(command + " spring.yaml"), 3, "1 MiB of memory");
  }
}

TEST_F(OperationsTest, MetricsAndTheLogTellOfCalls) {
  Serve("--metrics 127.0.0.1:0 --log-format json --log-level debug",
        "HOOKE_SERVER_TOKENS='a\"\\n:word'");
  Output("HOOKE_TOKEN=word " + Hooke("session create spring.yaml"));
  ExpectFailure(Hooke("session list"), 3, "token");
  const std::string metrics = Fetch("/metrics");
  for (const char* line :
       {R"(hooke_calls_total{code="OK",method="CreateSession"} 1)",
        R"(hooke_calls_total{code="UNAUTHENTICATED",method="ListSessions"} 1)",
        "\nhooke_sessions_in_memory 1", "\nhooke_calls_under_way 0", "\nhooke_ready 1"}) {
    EXPECT_THAT(metrics, HasSubstr(line));
  }
  const std::string calls =
      "sqlite3 :memory: \"SELECT value ->> 'owner' FROM json_each('[' || "
      "replace(trim(readfile('log'), char(10)), char(10), ',') || ']') WHERE value ->> 'code' = "
      "'OK'\"";
  EXPECT_EQ(Output(calls), "a\"\\n");
}

TEST_F(OperationsTest, ADrainFinishesCallsAndTakesNoMore) {
  Serve("--metrics 127.0.0.1:0 --drain-seconds 100");
  EXPECT_EQ(Fetch("/readyz"), "ready\n200");
  Process watcher("exec " + Hooke("session watch --reconnect 0 " +
                                  Output(Hooke("session create spring.yaml"))));
  // Too much for the buffers on the way, so it lasts until it is read.
  Process run("exec " + Hooke("run spring.yaml --every 2e-6"));
  ASSERT_NE(watcher.ReadLine(), "");
  ASSERT_NE(run.ReadLine(), "");
  kill(server_->pid(), SIGTERM);
  ASSERT_TRUE(Eventually([&] { return Shell(Hooke("session list")).status == 3; }));
  EXPECT_EQ(Fetch("/readyz"), "not ready\n503");
  EXPECT_EQ(Fetch("/healthz"), "alive\n200");
  ExpectFailure("hooke-server --health-check unix:socket", 1, "not serving");
  EXPECT_EQ(run.Finish().status, 0);
  EXPECT_EQ(server_->Finish().status, 0);
  EXPECT_EQ(watcher.Finish().status, 3);
}

TEST_F(OperationsTest, AWatcherGoesOnAfterACrashWithoutRepeatingItself) {
  Serve("");
  const std::string id = Output(Hooke("session create spring.yaml --dt 0.001 --until 1e6"));
  Process watcher("exec " + Hooke("session watch " + id));
  EXPECT_EQ(watcher.ReadLine(), "t,x,x'");
  Output(Hooke("session play " + id));
  double time = -1;
  const auto follow = [&](double until) {
    while (time < until) {
      const double next = std::stod(watcher.ReadLine());
      ASSERT_GT(next, std::exchange(time, next));
    }
  };
  follow(0.3);
  Serve("");
  follow(JsonNumber(Output(Hooke("session show --format json " + id)), "t") + 1.5);
  Output(Hooke("session delete " + id));
  const Outcome outcome = watcher.Finish();
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("reconnecting"));
}

TEST_F(OperationsTest, AJobsWatcherGoesOnAfterACrashWithoutRepeatingItself) {
  folder_.Write("slope.yaml",
                "parameters: {k: 1}\nequations: [x'' = -k*x]\ninitial: {x: 1}\n"
                "integrator: {dt: 1e-5}\ntime: {until: 1}\noptimize: {vary: [k], minimize: k, "
                "method: gradient_descent, rate: 1e-9, iterations: 1e12}");
  Serve("");
  const std::string id = Output(Hooke("job submit slope.yaml"));
  Process watcher("exec " + Hooke("job watch " + id));
  EXPECT_EQ(watcher.ReadLine(), "iteration,evaluations,cost");
  int next = 0;
  const auto follow = [&](double until) {
    for (; next <= until; ++next)
      ASSERT_THAT(watcher.ReadLine(), testing::StartsWith(absl::StrCat(next, ",")));
  };
  follow(2);
  Serve("");
  follow(JsonNumber(Output(Hooke("job show --format json " + id)), "iterations") + 2);
  Output(Hooke("job cancel " + id));
  EXPECT_THAT(watcher.Finish().err, HasSubstr("reconnecting"));
}

TEST_F(OperationsTest, AStoreThatCannotGrowRefusesTheChangeAndKeepsTheRest) {
  Serve("", "ulimit -S -f 1000;");
  const std::string id = Output(Hooke("session create spring.yaml"));
  const std::string step = Hooke("session step --by 1 --format json " + id);
  Outcome last;
  Outcome next;
  for (int i = 0; i < 1000 && next.status == 0; ++i) last = std::exchange(next, Shell(step));
  EXPECT_EQ(next.status, 3);
  EXPECT_THAT(next.err, HasSubstr("store"));
  EXPECT_EQ(Shell(Hooke("session show --format json " + id)).out, last.out);
  Output(Hooke("run spring.yaml"));
  Output(absl::StrCat("prlimit --fsize=unlimited --pid ", server_->pid()));
  EXPECT_EQ(JsonNumber(Output(step), "t"), JsonNumber(last.out, "t") + 1);
  Serve("");
  EXPECT_EQ(JsonNumber(Output(step), "t"), JsonNumber(last.out, "t") + 2);
}

TEST_F(OperationsTest, DamageToOneSessionHarmsNoOther) {
  Serve("");
  std::vector<std::string> ids(6);
  for (std::string& id : ids) {
    id = Output(Hooke("session create spring.yaml"));
    for (int i = 0; i < 2; ++i) Output(Hooke("session step --by 1 --set k=4 " + id));
  }
  server_ = nullptr;
  const std::vector<std::string> harms = {
      ("UPDATE session_history SET entry = CAST(replace(entry, 'k', 'x') AS BLOB), "
       "checkpoint = NULL WHERE position >= 3 AND session"),
      "UPDATE session_history SET checkpoint = substr(checkpoint, 1, 40) WHERE session",
      "DELETE FROM session_history WHERE position = 4 AND session",
      "UPDATE session_scenes SET scene = CAST(replace(scene, '-k', '+k') AS BLOB) WHERE session",
      "UPDATE sessions SET playing = 1, record = x'ff' WHERE name"};
  for (size_t i = 0; i < harms.size(); ++i) {
    Output(absl::StrCat("sqlite3 store/hooke.db \"", harms[i], " = 'sessions/", ids[i], "'\""));
  }
  Serve("");
  for (size_t i = 0; i < harms.size(); ++i)
    ExpectFailure(Hooke("session show " + ids[i]), 1, "damaged");
  EXPECT_NEAR(JsonNumber(Output(Hooke("session show --format json " + ids[5])), "x"), std::cos(4),
              1e-6);
  EXPECT_THAT(Output(Hooke("session list")), HasSubstr(ids[4] + ",failed"));
  Output(Hooke("session delete " + ids[4]));
  Output(Hooke("session rewind --to 0.5 " + ids[0]));
  EXPECT_NEAR(JsonNumber(Output(Hooke("session show --format json " + ids[0])), "x"), std::cos(1),
              1e-6);
}

}  // namespace
}  // namespace hooke::client
