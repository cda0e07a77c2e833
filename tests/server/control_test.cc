#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/server/session_fixture.h"

namespace hooke::server {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The caller's end of a control loop.
class Loop : public Ending {
 public:
  Loop(v1::SessionService::Stub& stub, const v1::ControlOpen& open)
      : stream_(stub.ControlSession(&context_)) {
    v1::ControlSessionRequest request;
    *request.mutable_open() = open;
    stream_->Write(request);
    opened = Read();
  }
  ~Loop() { Cancel(); }

  void Send(const std::string& text) { stream_->Write(FromText<v1::ControlSessionRequest>(text)); }

  v1::ControlSessionResponse Read() {
    v1::ControlSessionResponse response;
    if (!stream_->Read(&response)) Close();
    return response;
  }

  v1::ControlSessionResponse Ask(const std::string& text) {
    Send(text);
    return Read();
  }

  v1::ControlSessionResponse Step(double input) {
    return Ask(absl::StrFormat("step { inputs: %.17g }", input));
  }

  grpc::StatusCode Close() {
    if (!std::exchange(closed_, true)) {
      stream_->WritesDone();
      status = stream_->Finish();
    }
    return code();
  }

  void Cancel() {
    context_.TryCancel();
    Close();
  }

  v1::ControlSessionResponse opened;

 private:
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::ControlSessionRequest, v1::ControlSessionResponse>>
      stream_;
  bool closed_ = false;
};

v1::Scene Cart(const std::string& more = "") {
  return SceneOf(R"(
      parameters { name: "push" value { expression: "0" } }
      equations: "x'' = push"
      initial { name: "x" value: "1" }
      integrator { dt: "0.01" })",
                 more);
}

// Each test runs on a session, and on a scene.
class ControlTest : public SessionServiceTest, public testing::WithParamInterface<bool> {
 protected:
  Loop Open(const v1::Scene& scene, const std::string& text) {
    auto open = FromText<v1::ControlOpen>(text);
    if (GetParam()) {
      open.set_name(Create(scene));
    } else {
      *open.mutable_scene() = scene;
    }
    return {*sessions_, open};
  }
};

INSTANTIATE_TEST_SUITE_P(OnASession, ControlTest, testing::Bool());

TEST_P(ControlTest, FeedbackFollowsTheExactSampledSystem) {
  Loop loop = Open(Cart(), R"(inputs: "push" outputs: ["x'", "t", "x"] by: 0.1)");
  EXPECT_THAT(loop.opened.layout().outputs(), ElementsAre("x'", "t", "x"));
  EXPECT_THAT(loop.opened.layout().input_sizes(), ElementsAre(1));
  double x = 1;
  double v = 0;
  for (int step = 1; step <= 100; ++step) {
    const double push = -4 * x - 2 * v;
    x += 0.1 * v + 0.005 * push;
    v += 0.1 * push;
    ASSERT_THAT(loop.Step(push).outputs(),
                ElementsAre(DoubleNear(v, 1e-12), 0.1 * step, DoubleNear(x, 1e-12)));
  }
  EXPECT_EQ(loop.Close(), grpc::OK);
}

TEST_P(ControlTest, RequestsMayBeSentAheadAndBadOnesChangeNothing) {
  Loop loop = Open(Cart(), "inputs: 'push' outputs: 'x' steps: 100");
  const std::vector<std::string> bad = {"step { inputs: [1, 2] }", "step { inputs: nan }", "",
                                        "open {}", "reset { changes { name: 'mass' values: 1 } }"};
  loop.Send("step { inputs: 2 }");
  for (const std::string& request : bad) loop.Send(request);
  loop.Send("step {}");
  EXPECT_THAT(loop.Read().outputs(), ElementsAre(DoubleNear(2, 1e-12)));
  for (const std::string& request : bad) {
    const v1::ControlSessionResponse response = loop.Read();
    EXPECT_EQ(response.state(), v1::CONTROL_STATE_REFUSED) << request;
    EXPECT_NE(response.error(), "");
  }
  EXPECT_THAT(loop.Read().outputs(), ElementsAre(DoubleNear(5, 1e-12)));
}

TEST_P(ControlTest, ItTellsHowAnEpisodeEndsAndStartsAnother) {
  Loop loop = Open(Cart("time { until: '1' } events { when: 'x > 2' stop: true }"),
                   "inputs: 'push' outputs: 'x' by: 0.6");
  EXPECT_EQ(loop.Step(0).state(), v1::CONTROL_STATE_RUNNING);
  const v1::ControlSessionResponse at_until = loop.Step(0);
  EXPECT_EQ(at_until.state(), v1::CONTROL_STATE_AT_UNTIL);
  EXPECT_EQ(at_until.time(), 1);
  EXPECT_THAT(loop.Ask("reset { changes { name: 'x' values: 1.75 } }").outputs(),
              ElementsAre(1.75));
  const v1::ControlSessionResponse stopped = loop.Step(2);
  EXPECT_EQ(stopped.state(), v1::CONTROL_STATE_STOPPED);
  EXPECT_NEAR(stopped.time(), 0.5, 1e-12);
  EXPECT_EQ(loop.Ask("reset {}").time(), 0);
  EXPECT_THAT(loop.Ask("step {}").outputs(), ElementsAre(1));
}

TEST_P(ControlTest, AFailedSimulationIsReported) {
  Loop loop = Open(BlowUp(), "by: 2");
  const v1::ControlSessionResponse failed = loop.Ask("step {}");
  EXPECT_EQ(failed.state(), v1::CONTROL_STATE_FAILED);
  EXPECT_THAT(failed.error(), HasSubstr("height"));
  EXPECT_EQ(loop.Ask("reset {}").state(), v1::CONTROL_STATE_RUNNING);
}

TEST_P(ControlTest, ABadOpeningNamesItsField) {
  EXPECT_EQ(Open(Cart(), "inputs: 'psh'").blamed(), "open.inputs");
  EXPECT_EQ(Open(Cart(), "outputs: 'y'").blamed(), "open.outputs");
  EXPECT_EQ(Open(Cart(), "by: 0").blamed(), "open.by");
  EXPECT_EQ(Open(Cart(), "steps: -1").blamed(), "open.steps");
}

class ControlledSessionTest : public SessionServiceTest {
 protected:
  Loop Open(const std::string& name, const std::string& text) {
    return {*sessions_, WithName<v1::ControlOpen>(name, text)};
  }

  double StoredTime() {
    return Call(sessions_, &Sessions::ListSessions, v1::ListSessionsRequest())
        .value()
        .sessions(0)
        .time();
  }
};

TEST_F(ControlledSessionTest, ASeedChangesTheNoiseOfAScene) {
  v1::ControlOpen open;
  *open.mutable_scene() =
      SceneOf(R"e(equations: "x' = 0" initial { name: "x" value: "uniform(1)" })e", "");
  Loop loop(*sessions_, open);
  const double seeded = loop.Ask("reset { seed: 7 }").outputs(0);
  EXPECT_NE(seeded, loop.opened.outputs(0));
  EXPECT_EQ(loop.Ask("reset {}").outputs(0), seeded);
  EXPECT_EQ(loop.Ask("reset { seed: 0 }").outputs(0), loop.opened.outputs(0));
  EXPECT_EQ(loop.Ask("save {}").state(), v1::CONTROL_STATE_REFUSED);
}

TEST_F(ControlledSessionTest, SavedAndIdleStepsSurviveAKillBitForBit) {
  for (const bool save : {false, true}) {
    const std::string name = Create(Lorenz());
    const std::string twin = Fork(name);
    Loop loop = Open(name, "inputs: 'z' by: 0.5");
    for (int step = 1; step <= 20; ++step) {
      loop.Step(step);
      Step(twin, absl::StrCat("by: 0.5 changes { name: 'z' values: ", step, " }"));
    }
    if (save) loop.Ask("save {}");
    ASSERT_TRUE(save || Eventually([&] { return StoredTime() == 10; }));
    Restart(SIGKILL);
    EXPECT_EQ(Step(name, "to: 50"), Step(twin, "to: 50"));
    Rewind(name, 3.25);
    Rewind(twin, 3.25);
    EXPECT_EQ(Step(name, "to: 50"), Step(twin, "to: 50"));
  }
}

TEST_F(ControlledSessionTest, StoppingUndoesTheStepUnderWayAndNoOther) {
  const std::string name = Create(Cart("integrator { dt: '0.5 - push' }"));
  Loop loop = Open(name, "inputs: 'push' by: 1000");
  EXPECT_EQ(loop.Step(0).time(), 1000);
  loop.Send("step { inputs: 0.499999999 }");
  ASSERT_TRUE(AwaitTimePast(name, 1000));
  Restart(SIGTERM);
  EXPECT_THAT(Step(name, "steps: 1"), ElementsAre(1000.5, 1, 0));
}

TEST_F(ControlledSessionTest, OthersUseTheSessionBetweenSteps) {
  const std::string name = Create(Cart());
  Loop loop = Open(name, "outputs: 'x' by: 1");
  Do(&Sessions::SetSession, name, "changes { name: 'push' values: 2 }").value();
  EXPECT_THAT(loop.Ask("step {}").outputs(), ElementsAre(DoubleNear(2, 1e-12)));
  EXPECT_EQ(Sample(name).at(0), 1);
  Do(&Sessions::PlaySession, name).value();
  EXPECT_THAT(loop.Ask("step {}").error(), HasSubstr("playing"));
  Do(&Sessions::DeleteSession, name).value();
  loop.Ask("step {}");
  EXPECT_EQ(loop.code(), grpc::NOT_FOUND);
}

TEST_F(ControlledSessionTest, AHistoryKeepsToItsLimit) {
  Restart(SIGTERM, {"--max-history-mib", "1"});
  const std::string name = Create(Cart());
  Loop loop = Open(name, "inputs: 'push' by: 0.25");
  constexpr int kSteps = 8000;  // Of two rows each.
  for (int batch = 0; batch < kSteps / 100; ++batch) {
    for (int i = 0; i < 100; ++i) loop.Send("step { inputs: 2 }");
    for (int i = 0; i < 100; ++i) loop.Read();
  }
  ASSERT_EQ(loop.Close(), grpc::OK);
  Restart(SIGKILL);
  EXPECT_THAT(Do(&Sessions::RewindSession, name, "to: 1").message(),
              HasSubstr("--max-history-mib"));
  Rewind(name, 1500);
  EXPECT_NEAR(Sample(name).at(1), 1 + 1500.0 * 1500, 1e-3);
}

}  // namespace
}  // namespace hooke::server
