#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "server/store/database.h"
#include "server/store/session_store.h"
#include "server/store/sqlite_job_queue.h"
#include "tests/server/support.h"

namespace hooke::server {
namespace {

using ::testing::HasSubstr;

absl::Status Execute(Database& database, const std::string& statement) {
  return database.Write(Durability::kProcessDeath, [&](Sql& sql) {
    sql.Query(statement.c_str()).executeStep();
    return absl::OkStatus();
  });
}

TEST(DatabaseTest, ADirectoryServesOneServerAtATime) {
  const TemporaryDirectory directory;
  Database second(directory / "data");
  {
    Database first(directory / "data");
    ASSERT_TRUE(first.Open().ok());
    EXPECT_THAT(second.Open().ToString(), HasSubstr("another hooke-server"));
  }
  EXPECT_TRUE(second.Open().ok());
}

TEST(DatabaseTest, ANewerOrForeignStoreIsRefusedUntouched) {
  for (const std::string change : {"PRAGMA user_version = 4", "PRAGMA application_id = 7"}) {
    const TemporaryDirectory directory;
    {
      Database database(directory / "data");
      ASSERT_TRUE(Execute(database, change).ok());
    }
    const std::string before = ReadFile(directory / "data/hooke.db");
    EXPECT_TRUE(absl::IsUnavailable(Database(directory / "data").Open())) << change;
    EXPECT_TRUE(ReadFile(directory / "data/hooke.db") == before);
  }
}

TEST(DatabaseTest, ADamagedStoreIsDataLoss) {
  const TemporaryDirectory directory;
  directory.Write("data/hooke.db", std::string(8192, 'x'));
  EXPECT_TRUE(absl::IsDataLoss(Database(directory / "data").Open()));
}

TEST(DatabaseTest, AFullStoreRefusesAWholeBatchAndGoesOn) {
  Database database("");
  SqliteJobQueue queue(database);
  ASSERT_TRUE(Execute(database, "PRAGMA max_page_count = 100").ok());
  v1::SubmitJobsRequest scenes;
  scenes.add_scenes();
  scenes.add_scenes()->set_lagrangian(std::string(1 << 20, 'x'));
  EXPECT_TRUE(absl::IsResourceExhausted(queue.Submit(scenes, {}, 10).status()));
  EXPECT_TRUE(Unwrap(queue.List("", {.size = 10})).items.empty());
  scenes.mutable_scenes()->RemoveLast();
  EXPECT_EQ(Unwrap(queue.Submit(scenes, {}, 10)).size(), 1);
}

TEST(SessionStoreTest, AForkKeepsItsHistoryWhenTheOriginalGoes) {
  Database database("");
  SessionStore store(database);
  SessionUpdate first{.record = FromText<v1::Session>("name: 'sessions/a'"),
                      .rows = {{.position = 0, .progress = 0},
                               {.position = 1, .progress = 1, .checkpoint = {"a\0b", 3}},
                               {.position = 2, .progress = 2}}};
  Unwrap(store.Create(v1::Scene(), first));
  Unwrap(store.Fork("sessions/a", FromText<v1::Session>("name: 'sessions/b'"), {}));
  ASSERT_TRUE(store.Delete("sessions/a", {}).ok());

  EXPECT_TRUE(Unwrap(store.ReadHistory("sessions/a", 0)).empty());
  EXPECT_TRUE(absl::IsNotFound(store.Update(first, Durability::kPowerLoss)));
  EXPECT_EQ(Unwrap(store.ReadHistory("sessions/b", 0)).size(), 3);
  EXPECT_FALSE(Unwrap(store.FindCheckpoint("sessions/b", 0.5)).has_value());
  EXPECT_EQ(Unwrap(store.FindCheckpoint("sessions/b", 2)).value_or(HistoryRow{}).checkpoint,
            first.rows[1].checkpoint);
}

}  // namespace
}  // namespace hooke::server
