#include "server/store/session_store.h"

#include "core/base/status_macros.h"
#include "server/store/database.h"
#include "server/store/request_log.h"

namespace hooke::server {
namespace {

constexpr int kRowsPerRead = 256;

int IsPlaying(const v1::Session& record) {
  return record.state() == v1::SESSION_STATE_PLAYING ? 1 : 0;
}

void InsertRecord(Sql& sql, const v1::Session& record) {
  sql.Execute("INSERT INTO sessions (name, playing, record) VALUES (?, ?, ?)", record.name(),
              IsPlaying(record), record);
}

void InsertRows(Sql& sql, const SessionUpdate& update) {
  for (const HistoryRow& row : update.rows) {
    sql.Execute("INSERT INTO session_history VALUES (?, ?, ?, ?, ?, NULL)", update.record.name(),
                row.position, row.progress, row.entry, Sql::Blob{row.checkpoint});
  }
}

HistoryRow ReadRow(const SQLite::Statement& row) {
  return {.position = row.getColumn(0).getInt64(),
          .progress = row.getColumn(1).getDouble(),
          .entry = Sql::Parse<store::v1::HistoryEntry>(row.getColumn(2))};
}

// `query` selects one message by a session's name.
template <typename Message>
absl::StatusOr<Message> ReadOne(Database& database, const char* query, const std::string& name) {
  return database.Read([&](Sql& sql) -> absl::StatusOr<Message> {
    SQLite::Statement row = sql.Query(query, name);
    if (!row.executeStep()) return kSessions.NotFound(name);
    return Sql::Parse<Message>(row.getColumn(0));
  });
}

}  // namespace

absl::StatusOr<std::string> SessionStore::Create(const v1::Scene& scene,
                                                 const SessionUpdate& first) {
  return database_.Write(Durability::kPowerLoss, [&](Sql& sql) {
    return ChangeOnce(sql, first.request, [&] {
      InsertRecord(sql, first.record);
      sql.Execute("INSERT INTO session_scenes VALUES (?, ?, NULL)", first.record.name(), scene);
      InsertRows(sql, first);
      return first.record.name();
    });
  });
}

absl::StatusOr<std::string> SessionStore::Fork(const std::string& source, const v1::Session& copy,
                                               const RequestKey& request) {
  return database_.Write(Durability::kPowerLoss, [&](Sql& sql) {
    return ChangeOnce(sql, request, [&]() -> absl::StatusOr<std::string> {
      InsertRecord(sql, copy);
      const int scenes = sql.Execute(
          "INSERT INTO session_scenes SELECT ?, scene, checksum FROM session_scenes WHERE session "
          "= ?",
          copy.name(), source);
      if (scenes == 0) return kSessions.NotFound(source);
      sql.Execute(
          "INSERT INTO session_history SELECT ?, position, progress, entry, checkpoint, checksum "
          "FROM session_history WHERE session = ?",
          copy.name(), source);
      return copy.name();
    });
  });
}

absl::Status SessionStore::Update(const SessionUpdate& update, Durability durability) {
  const std::string& name = update.record.name();
  return database_.Write(durability, [&](Sql& sql) {
    const int sessions = sql.Execute("UPDATE sessions SET playing = ?, record = ? WHERE name = ?",
                                     IsPlaying(update.record), update.record, name);
    if (sessions == 0) return kSessions.NotFound(name);
    if (update.drop_from) {
      sql.Execute("DELETE FROM session_history WHERE session = ? AND position >= ?", name,
                  *update.drop_from);
    }
    InsertRows(sql, update);
    RecordRequest(sql, update.request, update.outcome);
    return absl::OkStatus();
  });
}

absl::Status SessionStore::Delete(const std::string& name, const RequestKey& request) {
  return database_.Write(Durability::kPowerLoss, [&](Sql& sql) {
    return DeleteOnce(sql, request, "DELETE FROM sessions WHERE name = ?", kSessions, name);
  });
}

absl::StatusOr<std::optional<std::string>> SessionStore::FindOutcome(const RequestKey& request) {
  if (request.id.empty()) return std::nullopt;
  return database_.Read([&](Sql& sql) { return FindRequest(sql, request); });
}

absl::StatusOr<v1::Session> SessionStore::Get(const std::string& name) {
  return ReadOne<v1::Session>(database_, "SELECT record FROM sessions WHERE name = ?", name);
}

absl::StatusOr<v1::Scene> SessionStore::GetScene(const std::string& name) {
  return ReadOne<v1::Scene>(database_, "SELECT scene FROM session_scenes WHERE session = ?", name);
}

absl::StatusOr<Page<v1::Session>> SessionStore::List(const PageQuery& query) {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<Page<v1::Session>> {
    return sql.QueryPage<v1::Session>(
        "SELECT sequence, record FROM sessions WHERE sequence > ? ORDER BY sequence LIMIT ?",
        query);
  });
}

absl::StatusOr<std::vector<std::string>> SessionStore::ListPlaying() {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<std::vector<std::string>> {
    return sql.QueryTexts("SELECT name FROM sessions WHERE playing");
  });
}

absl::StatusOr<std::optional<HistoryRow>> SessionStore::FindCheckpoint(const std::string& name,
                                                                       double progress) {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<std::optional<HistoryRow>> {
    SQLite::Statement found = sql.Query(
        "SELECT position, progress, entry, checkpoint FROM session_history "
        "WHERE session = ? AND progress <= ? AND length(checkpoint) > 0 "
        "ORDER BY position DESC LIMIT 1",
        name, progress);
    if (!found.executeStep()) return std::nullopt;
    HistoryRow row = ReadRow(found);
    row.checkpoint = found.getColumn(3).getString();
    return row;
  });
}

absl::StatusOr<std::vector<HistoryRow>> SessionStore::ReadHistory(const std::string& name,
                                                                  int64_t position) {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<std::vector<HistoryRow>> {
    std::vector<HistoryRow> rows;
    SQLite::Statement found = sql.Query(
        "SELECT position, progress, entry FROM session_history "
        "WHERE session = ? AND position >= ? ORDER BY position LIMIT ?",
        name, position, kRowsPerRead);
    while (found.executeStep()) rows.push_back(ReadRow(found));
    return rows;
  });
}

}  // namespace hooke::server
