#include "server/sessions/session_registry.h"

#include <cmath>
#include <string>

#include "server/store/database.h"
#include "tests/server/run_routine.h"
#include "tests/server/scenes.h"

namespace hooke::server {
namespace {

TEST(SessionRegistryTest, AnIdleSessionLeavesMemoryAndComesBack) {
  Database database("");
  SessionStore store(database);
  Scheduler scheduler(2);
  SessionRegistry registry({scheduler, store}, std::chrono::milliseconds(1));
  const v1::Scene scene = Oscillator();
  const auto step = FromText<v1::StepSessionRequest>("by: 1");
  const RequestKey no_key;

  std::shared_ptr<Session> session;
  double x = 0;
  const auto create = [&](Routine& routine) -> Task<> {
    HOOKE_CO_ASSIGN_OR_RETURN(session, co_await registry.Create(routine, scene, no_key));
    co_return absl::OkStatus();
  };
  const auto advance = [&](Routine& routine) -> Task<> {
    HOOKE_CO_ASSIGN_OR_RETURN(const auto result, co_await session->Step(routine, step, no_key));
    x = result.frame->row.at(1);
    co_return absl::OkStatus();
  };

  EXPECT_TRUE(SpawnForResult(scheduler, create).result.get().ok());
  for (int time = 1; session && time <= 3; ++time) {
    EXPECT_TRUE(SpawnForResult(scheduler, advance).result.get().ok());
    EXPECT_NEAR(x, std::cos(time), 1e-10);
    EXPECT_EQ(registry.in_memory(), 1) << "it is in use";
    const std::string name = std::exchange(session, nullptr)->record().name();
    EXPECT_TRUE(Eventually([&] { return registry.in_memory() == 0; }));
    session = Unwrap(registry.Find("", name));
  }
  scheduler.Join();
}

}  // namespace
}  // namespace hooke::server
