#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "tests/server/session_fixture.h"

namespace hooke::server {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(SessionServiceTest, ASessionIsSteppedAndChanged) {
  const std::string name = Create(Oscillator());
  EXPECT_THAT(Sample(name), ElementsAre(0, 1, 0));
  EXPECT_NEAR(Step(name, "steps: 1000").at(1), std::cos(1), 1e-10);
  const double after = std::cos(1) * std::cos(2) - std::sin(1) * std::sin(2) / 2;
  EXPECT_THAT(Step(name, "by: 1 changes { name: 'k' values: 4 } columns: 'x'"),
              ElementsAre(2, testing::DoubleNear(after, 1e-10)));
  EXPECT_EQ(Get(name).steps(), 2000);
}

TEST_F(SessionServiceTest, ABadRequestNamesItsFieldAndChangesNothing) {
  const std::string name = Create(Oscillator());
  const std::vector<double> before = Step(name, "to: 1");
  const std::string set = " changes { name: 'x' values: 5 }";
  for (const auto& [text, field] : std::vector<std::pair<std::string, std::string>>{
           {"", "goal"},
           {"steps: -1", "steps"},
           {"to: nan", "to"},
           {"to: 0.5", "to"},
           {"by: -1", "by"},
           {"to: 2 columns: 'y'", "columns"},
           {"to: 2 changes { name: 'y' values: 1 }", "changes"},
           {"to: 2 changes { name: 'k' values: inf }", "changes"},
           {"to: 2 request_id: '" + std::string(200, 'x') + "'", "request_id"}}) {
    EXPECT_EQ(StartStep(name, text + set).ReadAll().blamed(), field) << text;
  }
  EXPECT_EQ(Do(&Sessions::PlaySession, name, "speed: 0").blamed(), "speed");
  EXPECT_EQ(Do(&Sessions::RewindSession, name, "to: -1").blamed(), "to");
  EXPECT_EQ(Do(&Sessions::RewindSession, name, "to: 2").blamed(), "to");
  EXPECT_EQ(Do(&Sessions::GetSession, "jobs/1").blamed(), "name");
  EXPECT_EQ(Do(&Sessions::GetSession, "sessions/1").code(), grpc::NOT_FOUND);
  EXPECT_EQ(Sample(name), before);
}

TEST_F(SessionServiceTest, AKilledServerLosesNoBit) {
  for (const char* integrator : {"dt: '0.001'", "method: 'dopri5'", "method: 'radau'"}) {
    const v1::Scene scene = Lorenz(absl::StrFormat("integrator { %s }", integrator));
    const std::string calm = Create(scene);
    const std::string shaken = Create(scene);
    for (const std::string& name : {calm, shaken}) {
      Step(name, "to: 10.0005");
      Do(&Sessions::SetSession, name, "changes { name: 'x' values: 2 }").value();
      Step(name, "steps: 77");
    }
    const std::vector<double> expected = Step(calm, "to: 20");
    Restart(SIGKILL);
    EXPECT_EQ(Step(shaken, "to: 20"), expected) << integrator;
  }
}

TEST_F(SessionServiceTest, WhatWasPlayedIsRepeatedBitForBit) {
  // At the higher speed it never catches up, and so is stopped in the middle of an advance.
  for (const char* speed : {"speed: 50", "speed: 1e12"}) {
    const std::string name = Create(Lorenz("time { every: '0.01' }"));
    Do(&Sessions::PlaySession, name, speed).value();
    ASSERT_TRUE(AwaitTimePast(name, 3));
    const double changed_at =
        Do(&Sessions::SetSession, name, "changes { name: 'x' values: 2 }").value().session().time();
    ASSERT_TRUE(AwaitTimePast(name, changed_at + 3));
    EXPECT_EQ(StartStep(name, "steps: 1").ReadAll().code(), grpc::FAILED_PRECONDITION);
    Do(&Sessions::PauseSession, name).value();

    const std::string copy = Fork(name);
    EXPECT_EQ(Sample(copy), Sample(name)) << speed;
    EXPECT_EQ(Step(copy, "by: 30"), Step(name, "by: 30")) << speed;
    Rewind(copy, changed_at);
    EXPECT_EQ(Sample(copy).at(1), 2) << speed;
  }
}

TEST_F(SessionServiceTest, RewindingDiscardsLaterChangesForGood) {
  const std::string name = Create(Oscillator());
  Step(name, "to: 1");
  const std::string copy = Fork(name);
  Step(name, "to: 2 changes { name: 'k' values: 100 }");
  Rewind(name, 0.5);
  Restart(SIGKILL);
  EXPECT_EQ(Get(name).time(), 0.5);
  EXPECT_EQ(Step(name, "to: 2"), Step(copy, "to: 2"));
}

TEST_F(SessionServiceTest, TimeMayRunBackward) {
  const std::string name = Create(Oscillator("time { until: '-10' }"));
  EXPECT_EQ(Step(name, "by: 2").at(0), -2);
  Rewind(name, -1);
  EXPECT_NEAR(Sample(name).at(2), std::sin(1), 1e-10);
  Do(&Sessions::PlaySession, name, "speed: 1000").value();
  ASSERT_TRUE(Eventually([&] { return Get(name).state() == v1::SESSION_STATE_ENDED; }));
  EXPECT_EQ(Get(name).time(), -10);
}

TEST_F(SessionServiceTest, AFailedStepLeavesTheLastGoodStateToGoOnFrom) {
  const std::string name = Create(BlowUp("integrator { dt: '0.01' }"));
  for (int attempt = 0; attempt < 2; ++attempt) {
    auto step = StartStep(name, "to: 2 request_id: 'fails'");
    EXPECT_EQ(step.ReadAll().code(), grpc::ABORTED);
    EXPECT_THAT(step.message(), HasSubstr("height"));
    EXPECT_EQ(step.last.session().state(), v1::SESSION_STATE_FAILED);
    Restart(SIGKILL);
    EXPECT_EQ(Sample(name), step.table.values);
  }
  EXPECT_THAT(Step(name, "to: 2 changes { name: 'height' values: 0 }"), ElementsAre(2, 0));
  EXPECT_EQ(Get(name).state(), v1::SESSION_STATE_PAUSED);
}

TEST_F(SessionServiceTest, ACancelledStepIsUndone) {
  const std::string name = Create(Oscillator());
  auto step = StartStep(name, "to: 1e9 changes { name: 'k' values: 100 }");
  ASSERT_TRUE(AwaitTimePast(name, 0));
  EXPECT_GT(Sample(name).at(0), 0) << "a reader does not wait for the step";
  step.Cancel();
  EXPECT_NEAR(Step(name, "to: 1").at(1), std::cos(1), 1e-10);
}

TEST_F(SessionServiceTest, DeletingEndsTheCallsOnASession) {
  const std::string name = Create(Oscillator());
  auto watch = Watch(name);
  ASSERT_TRUE(watch.Read());
  auto step = StartStep(name, "to: 1e9");
  ASSERT_TRUE(AwaitTimePast(name, 0));
  Do(&Sessions::DeleteSession, name, "request_id: 'once'").value();
  EXPECT_EQ(step.ReadAll().code(), grpc::NOT_FOUND);
  EXPECT_EQ(watch.ReadAll().code(), grpc::NOT_FOUND);
  EXPECT_EQ(Do(&Sessions::DeleteSession, name, "request_id: 'once'").code(), grpc::OK);
  EXPECT_EQ(Do(&Sessions::DeleteSession, name).code(), grpc::NOT_FOUND);
}

TEST_F(SessionServiceTest, ARepeatedRequestTakesEffectOnceEvenWhileInFlight) {
  const std::string name = Create(Oscillator(), "request_id: 'create'");
  EXPECT_EQ(Create(Oscillator(), "request_id: 'create'"), name);
  EXPECT_EQ(Fork(name, "request_id: 'fork'"), Fork(name, "request_id: 'fork'"));
  auto first = StartStep(name, "steps: 500000 request_id: 'step'");
  auto second = StartStep(name, "steps: 500000 request_id: 'step'");
  EXPECT_EQ(first.ReadAll().last.session().steps(), 500'000);
  EXPECT_EQ(second.ReadAll().last.session().steps(), 500'000);
  EXPECT_EQ(Do(&Sessions::PauseSession, name, "request_id: 'step'").blamed(), "request_id");
}

TEST_F(SessionServiceTest, SessionsAreListedInPages) {
  const std::vector<std::string> names = {Create(Oscillator()), Create(Oscillator()),
                                          Create(Oscillator())};
  std::vector<std::string> listed;
  auto request = FromText<v1::ListSessionsRequest>("page_size: 2");
  do {
    const auto page = Call(sessions_, &Sessions::ListSessions, request).value();
    for (const v1::Session& session : page.sessions()) listed.push_back(session.name());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_EQ(listed, names);
}

TEST_F(SessionServiceTest, AWatcherSeesThePresentThenAdvancesAndRevisions) {
  const std::string name = Create(Oscillator(kEndless));
  auto watch = Watch(name);
  ASSERT_TRUE(watch.Read());
  EXPECT_THAT(watch.table.values, ElementsAre(0, 1, 0));

  Do(&Sessions::PlaySession, name).value();
  while (watch.table.rows() < 10) {
    Do(&Sessions::SetSession, name,
       absl::StrFormat("changes { name: 'x' values: %d }", watch.table.rows()))
        .value();
    ASSERT_TRUE(watch.Read());
  }
  for (size_t row = 1; row < 10; ++row)
    EXPECT_GT(watch.table.at(row, 0), watch.table.at(row - 1, 0));

  Rewind(name, 0);
  while (watch.table.last(0) != 0) ASSERT_TRUE(watch.Read());
  EXPECT_TRUE(watch.last.revised());
  EXPECT_EQ(watch.last.session().state(), v1::SESSION_STATE_PAUSED);
}

TEST_F(SessionServiceTest, AStalledWatcherHoldsNothingUpAndIsToldWhatItMissed) {
  constexpr int kSteps = 30;
  const std::string name = Create(Wide());
  auto watch = Watch(name);
  ASSERT_TRUE(watch.Read());
  for (int i = 0; i < kSteps; ++i) Step(name, "steps: 1 columns: 't'");

  int64_t missed = 0;
  while (watch.last.session().steps() < kSteps) {
    ASSERT_TRUE(watch.Read());
    missed += watch.last.missed();
  }
  EXPECT_GT(missed, 0);
  EXPECT_EQ(watch.table.rows() + missed, kSteps + 1);
  EXPECT_EQ(watch.table.last(300'000), 300'000 * 0.5 * kSteps);
}

TEST_F(SessionServiceTest, APlayingSessionPlaysOnAfterARestart) {
  const std::string name = Create(Oscillator(kEndless));
  Do(&Sessions::PlaySession, name, "speed: 10").value();
  ASSERT_TRUE(AwaitTimePast(name, 1));
  for (const int signal : {SIGTERM, SIGKILL}) {
    Restart(signal);
    EXPECT_GT(Get(name).time(), 1);
    EXPECT_TRUE(AwaitTimePast(name, Get(name).time()));
  }
}

TEST_F(SessionServiceTest, ARepeatedForkOutlivesItsSource) {
  const std::string source = Create(Oscillator());
  const std::string copy = Fork(source, "request_id: 'once'");
  Do(&Sessions::DeleteSession, source).value();
  EXPECT_EQ(Fork(source, "request_id: 'once'"), copy);
  EXPECT_EQ(Do(&Sessions::ForkSession, source, "request_id: 'other'").code(), grpc::NOT_FOUND);
}

TEST_F(SessionServiceTest, ARepeatedOptimizationSaysThatItAppliedNothing) {
  const std::string name = Create(Tuning());
  const auto warnings = [&] {
    Streamed call(sessions_, &Sessions::OptimizeSession,
                  WithName<v1::OptimizeSessionRequest>(name, "apply: true request_id: 'once'"));
    EXPECT_EQ(call.ReadAll().code(), grpc::OK) << call.message();
    return call.last.optimum().warnings();
  };
  EXPECT_THAT(warnings(), testing::IsEmpty());
  Do(&Sessions::SetSession, name, "changes { name: 'k' values: 4 }").value();
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("were not applied")));
  EXPECT_NEAR(Step(name, "to: 1").at(1), std::cos(2), 1e-10);
}

TEST_F(SessionServiceTest, DeletingASessionEndsItsOptimization) {
  // The cost falls for ever.
  const std::string name = Create(Oscillator(R"(
      optimize { vary { name: "k" } minimize: "k" method: "gradient_descent" rate: "1e-9"
                 iterations: "1e12" })"));
  Streamed call(sessions_, &Sessions::OptimizeSession, WithName<v1::OptimizeSessionRequest>(name));
  ASSERT_TRUE(call.Read()) << call.message();
  Do(&Sessions::DeleteSession, name).value();
  EXPECT_EQ(call.ReadAll().code(), grpc::NOT_FOUND);
}

}  // namespace
}  // namespace hooke::server
