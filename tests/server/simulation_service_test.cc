#include <cmath>
#include <string>
#include <vector>

#include "hooke/v1/scene_service.grpc.pb.h"
#include "tests/server/scenes.h"
#include "tests/server/server_process.h"

namespace hooke::server {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class SimulationServiceTest : public ServerTest {
 protected:
  Streamed<v1::RunResponse> StartRun(const v1::Scene& scene, const std::string& options = "") {
    return {simulations_, &Simulations::Run, WithScene<v1::RunRequest>(scene, options)};
  }

  Reply<v1::CheckResponse> Check(const v1::Scene& scene) {
    return Call(simulations_, &Simulations::Check, WithScene<v1::CheckRequest>(scene));
  }
};

TEST_F(SimulationServiceTest, ARunSendsEverySampleAndThenItsStatistics) {
  auto run = StartRun(Oscillator());
  ASSERT_EQ(run.ReadAll().code(), grpc::OK) << run.message();
  EXPECT_THAT(run.table.columns, ElementsAre("t", "x", "x'"));
  ASSERT_EQ(run.table.rows(), 101);
  for (size_t row = 0; row < run.table.rows(); ++row) {
    EXPECT_NEAR(run.table.at(row, 1), std::cos(run.table.at(row, 0)), 1e-10);
  }
  EXPECT_EQ(run.last.stats().steps(), 10'000);
  EXPECT_EQ(run.last.progress().fraction(), 1);
}

TEST_F(SimulationServiceTest, ARunSendsOnlyWhatWasAskedFor) {
  auto run = StartRun(Oscillator(), R"(last: true columns: "*'")");
  EXPECT_THAT(run.ReadAll().table.columns, ElementsAre("t", "x'"));
  EXPECT_THAT(run.table.values, ElementsAre(10, testing::DoubleNear(-std::sin(10), 1e-10)));
  EXPECT_EQ(StartRun(Oscillator(), "columns: 'y'").ReadAll().blamed(), "columns");
}

TEST_F(SimulationServiceTest, AWideRowReachesAClientWithTheDefaultMessageLimit) {
  auto run = StartRun(Wide());
  ASSERT_EQ(run.ReadAll().code(), grpc::OK) << run.message();
  ASSERT_EQ(run.table.values.size(), 2 * 300'001);
  EXPECT_EQ(run.table.columns.back(), "u[300000]");
  EXPECT_EQ(run.table.last(300'000), 300'000);
}

TEST_F(SimulationServiceTest, ASceneMayBeFarLargerThanGrpcsDefaultLimit) {
  v1::Scene scene = Oscillator();
  scene.add_equations("# " + std::string(20 << 20, 'x'));
  EXPECT_EQ(Check(scene).value().model().state_count(), 2);
}

TEST_F(SimulationServiceTest, ARunWaitsForAStalledReaderAndLosesNothing) {
  auto run = StartRun(Oscillator(R"(time { until: "1e9" every: "0.001" })"));
  ASSERT_TRUE(run.Read());
  ASSERT_TRUE(server_->AwaitIdle());
  while (run.table.rows() < 2'000'000) ASSERT_TRUE(run.Read());
  EXPECT_NEAR(run.table.last(0), 0.001 * static_cast<double>(run.table.rows() - 1), 1e-6);
}

TEST_F(SimulationServiceTest, AFailedRunDeliversItsGoodSamplesEvenToALateReader) {
  auto run = StartRun(BlowUp(R"(time { every: "1e-5" })"));
  ASSERT_TRUE(server_->AwaitIdle());
  EXPECT_EQ(run.ReadAll().code(), grpc::ABORTED);
  EXPECT_THAT(run.message(), HasSubstr("height"));
  EXPECT_EQ(run.info().reason(), "SIMULATION_FAILED");
  EXPECT_GE(run.table.rows(), 100'000);
  EXPECT_TRUE(run.last.has_stats());
}

TEST_F(SimulationServiceTest, EndlessRunsHoldUpNobodyAndStopWhenCancelled) {
  std::vector<Streamed<v1::RunResponse>> runs;
  for (int i = 0; i < 6; ++i) {
    ASSERT_TRUE(runs.emplace_back(StartRun(Oscillator(kEndless), "last: true")).Read());
  }
  EXPECT_EQ(StartRun(Oscillator()).ReadAll().code(), grpc::OK);
  runs.clear();
  EXPECT_TRUE(server_->AwaitIdle());
}

TEST_F(SimulationServiceTest, AGradientStopsAtItsCallsDeadline) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::milliseconds(200));
  v1::GradientResponse response;
  const auto request = WithScene<v1::GradientRequest>(Tuning(kEndless));
  EXPECT_EQ(simulations_->Gradient(&context, request, &response).error_code(),
            grpc::DEADLINE_EXCEEDED);
  EXPECT_TRUE(server_->AwaitIdle());
}

TEST_F(SimulationServiceTest, BadInputNamesItsFieldAndItsOffset) {
  const auto reply = Check(Oscillator("equations: 'y = 2*mass'"));
  EXPECT_EQ(reply.blamed(), "equations[1]");
  EXPECT_THAT(reply.message(), StartsWith("equations[1]: "));
  const v1::ErrorInfo info = reply.info();
  EXPECT_EQ(info.reason(), "INVALID_SCENE");
  EXPECT_EQ(info.metadata().at("offset"), "6");
  EXPECT_THAT(info.metadata().at("cause"), HasSubstr("mass"));
  EXPECT_EQ(Check(v1::Scene()).code(), grpc::INVALID_ARGUMENT);
}

TEST_F(SimulationServiceTest, AGradientAndAnOptimumAreRight) {
  const v1::Gradient gradient =
      Call(simulations_, &Simulations::Gradient, WithScene<v1::GradientRequest>(Tuning()))
          .value()
          .gradient();
  ASSERT_EQ(gradient.gradient_size(), 1);
  EXPECT_NEAR(gradient.gradient(0).values(0), -(std::cos(1) - 0.5) * std::sin(1), 1e-10);

  Streamed search(simulations_, &Simulations::Optimize, WithScene<v1::OptimizeRequest>(Tuning()));
  ASSERT_EQ(search.ReadAll().code(), grpc::OK) << search.message();
  EXPECT_TRUE(search.last.done());
  EXPECT_NEAR(search.last.optimum().parameters(0).values(0), kBestStiffness, 1e-6);
}

TEST_F(SimulationServiceTest, MethodsAreCompared) {
  const v1::Scene scene = Oscillator("integrator { dt: '0.01' }");
  const auto compare = [&](const std::string& methods) {
    return Call(simulations_, &Simulations::Compare, WithScene<v1::CompareRequest>(scene, methods));
  };
  const v1::Comparison comparison = compare("methods: ['euler', 'rk4']").value().comparison();
  ASSERT_EQ(comparison.methods_size(), 2);
  EXPECT_GT(comparison.methods(0).error(), 1000 * comparison.methods(1).error());
  EXPECT_EQ(compare("methods: 'rk9'").blamed(), "methods");
}

TEST_F(ServerTest, TheViewerCanRunAListThatStartsAtOne) {
  const auto scenes =
      v1::SceneService::NewStub(grpc::CreateChannel(address_, grpc::InsecureChannelCredentials()));
  v1::ReadSceneRequest request;
  request.set_text(
      "parameters: {'w[i]': 10*i for i in 1..3}\nequations: [x' = 0]\ninitial: {x: 0}\n"
      "time: {until: 1}");
  const auto read = Call(scenes, &v1::SceneService::Stub::ReadScene, request);
  EXPECT_THAT(read.value().model().parameters(0).first_index(), testing::ElementsAre(1));
  Streamed run(simulations_, &Simulations::Run,
               WithScene<v1::RunRequest>(read.value().live_scene(), "last: true"));
  EXPECT_EQ(run.ReadAll().code(), grpc::OK) << run.message();
  EXPECT_THAT(run.table.values, testing::ElementsAre(1, 0, 10, 20, 30));
}

}  // namespace
}  // namespace hooke::server
