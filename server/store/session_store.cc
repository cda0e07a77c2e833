#include "server/store/session_store.h"

#include <sqlite3.h>

#include "core/base/status_macros.h"
#include "server/store/database.h"
#include "server/store/request_log.h"
#include "server/store/rows.h"

namespace hooke::server {
namespace {

constexpr int kRowsPerRead = 256;
// What a row of history takes besides its entry and checkpoint. The statements here and the
// migration to format 2 count the same.
constexpr int64_t kBytesPerRow = 64;

int IsPlaying(const v1::Session& record) {
  return record.state() == v1::SESSION_STATE_PLAYING ? 1 : 0;
}

absl::Status InsertRecord(Sql& sql, const std::string& owner, const v1::Session& record,
                          int64_t most) {
  if (QueryCount(sql, "SELECT count(*) FROM sessions WHERE owner = ?", owner) >= most) {
    return QuotaReached("sessions", most, "--max-sessions");
  }
  const Sealed sealed(record);
  sql.Execute(
      "INSERT INTO sessions (name, owner, playing, record, checksum) VALUES (?, ?, ?, ?, ?)",
      record.name(), owner, IsPlaying(record), sealed.blob(), sealed.checksum);
  return absl::OkStatus();
}

// Returns the bytes that they take.
int64_t InsertRows(Sql& sql, const SessionUpdate& update) {
  if (update.rows.empty()) return 0;
  SQLite::Statement insert = sql.Query("INSERT INTO session_history VALUES (?, ?, ?, ?, ?, ?, ?)");
  int64_t bytes = 0;
  for (const HistoryRow& row : update.rows) {
    const Sealed entry(row.entry);
    Sql::Repeat(insert, update.record.name(), row.position, row.progress, entry.blob(),
                Sql::Blob{row.checkpoint}, entry.checksum, row.spare ? 1 : 0);
    bytes += kBytesPerRow + std::ssize(entry.bytes) + std::ssize(row.checkpoint);
  }
  return bytes;
}

void CountHistory(Sql& sql, const std::string& name) {
  sql.Execute(
      "UPDATE sessions SET history_bytes = (SELECT total(?2 + length(entry) + "
      "ifnull(length(checkpoint), 0)) "
      "FROM session_history WHERE session = ?1) WHERE name = ?1",
      name, kBytesPerRow);
}

// Drops the oldest spare checkpoints until `excess` bytes are freed, but never the last checkpoint.
// Returns how many bytes that freed.
int64_t ThinCheckpoints(Sql& sql, const std::string& name, int64_t excess) {
  const int64_t last = QueryCount(sql,
                                  "SELECT position FROM session_history WHERE session = ? "
                                  "AND length(checkpoint) > 0 ORDER BY position DESC LIMIT 1",
                                  name);
  int64_t through = -1;
  int64_t freed = 0;
  {
    SQLite::Statement rows = sql.Query(
        "SELECT position, length(checkpoint) FROM session_history INDEXED BY spare_checkpoints "
        "WHERE session = ? AND spare AND position < ? ORDER BY position",
        name, last);
    while (freed < excess && rows.executeStep()) {
      through = rows.getColumn(0).getInt64();
      freed += rows.getColumn(1).getInt64();
    }
  }
  sql.Execute(
      "UPDATE session_history INDEXED BY spare_checkpoints SET checkpoint = NULL, spare = 0 "
      "WHERE session = ? AND spare AND position <= ?",
      name, through);
  return freed;
}

// Drops the rows before the first checkpoint that leaves out `excess` bytes, or else the last.
void TrimHistory(Sql& sql, const std::string& name, int64_t excess) {
  int64_t keep_from = 0;
  int64_t dropped = 0;
  {
    SQLite::Statement rows = sql.Query(
        "SELECT position, length(entry), ifnull(length(checkpoint), 0) FROM session_history "
        "WHERE session = ? ORDER BY position",
        name);
    for (int64_t before = 0; dropped < excess && rows.executeStep();) {
      const int64_t checkpoint = rows.getColumn(2).getInt64();
      if (checkpoint > 0) {
        keep_from = rows.getColumn(0).getInt64();
        dropped = before;
      }
      before += kBytesPerRow + rows.getColumn(1).getInt64() + checkpoint;
    }
  }
  sql.Execute("DELETE FROM session_history WHERE session = ? AND position < ?", name, keep_from);
  sql.Execute("UPDATE session_history SET spare = 0 WHERE session = ? AND position = ?", name,
              keep_from);
  sql.Execute("UPDATE sessions SET history_bytes = history_bytes - ? WHERE name = ?", dropped,
              name);
}

HistoryRow ReadRow(const SQLite::Statement& row) {
  return {.position = row.getColumn(0).getInt64(),
          .progress = row.getColumn(1).getDouble(),
          .entry = Unseal<store::v1::HistoryEntry>(row, 2)};
}

// `query` selects one message and its checksum, by a session's name and `more`.
template <typename Message, typename... Values>
absl::StatusOr<Message> ReadOne(Database& database, const char* query, const std::string& name,
                                const Values&... more) {
  return database.Read([&](Sql& sql) -> absl::StatusOr<Message> {
    SQLite::Statement row = sql.Query(query, name, more...);
    if (!row.executeStep()) return kSessions.NotFound(name);
    return Unseal<Message>(row, 0);
  });
}

// `row` has a record, its checksum and its name.
v1::Session RecordOrDamage(const SQLite::Statement& row) {
  if (auto record = TryToUnseal<v1::Session>(row, 0)) return *std::move(record);
  v1::Session damaged;
  damaged.set_name(row.getColumn(2).getString());
  damaged.set_state(v1::SESSION_STATE_FAILED);
  damaged.set_failure("its record in the server's store is damaged");
  return damaged;
}

// `query` selects owners and names.
absl::StatusOr<SessionStore::Names> ReadNames(Database& database, const char* query) {
  return database.Read([&](Sql& sql) -> absl::StatusOr<SessionStore::Names> {
    SessionStore::Names names;
    SQLite::Statement rows = sql.Query(query);
    while (rows.executeStep())
      names.emplace_back(rows.getColumn(0).getString(), rows.getColumn(1).getString());
    return names;
  });
}

}  // namespace

absl::StatusOr<std::string> SessionStore::Create(const v1::Scene& scene,
                                                 const SessionUpdate& first) {
  const std::string& name = first.record.name();
  const Sealed sealed(scene);
  return database_.Write(Durability::kPowerLoss, [&](Sql& sql) {
    return ChangeOnce(sql, first.request, [&]() -> absl::StatusOr<std::string> {
      HOOKE_RETURN_IF_ERROR(InsertRecord(sql, first.request.owner, first.record, quotas_.sessions));
      sql.Execute("INSERT INTO session_scenes VALUES (?, ?, ?)", name, sealed.blob(),
                  sealed.checksum);
      InsertRows(sql, first);
      CountHistory(sql, name);
      return name;
    });
  });
}

absl::StatusOr<std::string> SessionStore::Fork(const std::string& source, const v1::Session& copy,
                                               const RequestKey& request) {
  return database_.Write(Durability::kPowerLoss, [&](Sql& sql) {
    return ChangeOnce(sql, request, [&]() -> absl::StatusOr<std::string> {
      HOOKE_RETURN_IF_ERROR(InsertRecord(sql, request.owner, copy, quotas_.sessions));
      const int scenes = sql.Execute(
          "INSERT INTO session_scenes "
          "SELECT ?, scene, checksum FROM session_scenes WHERE session = ?",
          copy.name(), source);
      if (scenes == 0) return kSessions.NotFound(source);
      sql.Execute(
          "INSERT INTO session_history "
          "SELECT ?, position, progress, entry, checkpoint, checksum, spare "
          "FROM session_history WHERE session = ?",
          copy.name(), source);
      CountHistory(sql, copy.name());
      return copy.name();
    });
  });
}

absl::Status SessionStore::Update(const SessionUpdate& update, Durability durability) {
  const std::string& name = update.record.name();
  const Sealed record(update.record);
  return database_.Write(durability, [&](Sql& sql) {
    std::optional<int64_t> bytes;
    if (SQLite::Statement row =
            sql.Query("SELECT history_bytes FROM sessions WHERE name = ?", name);
        row.executeStep()) {
      bytes = row.getColumn(0).getInt64();
    }
    if (!bytes) return kSessions.NotFound(name);
    if (update.drop_from) {
      *bytes -= QueryCount(
          sql,
          "SELECT total(? + length(entry) + ifnull(length(checkpoint), 0)) FROM session_history "
          "WHERE session = ? AND position >= ?",
          kBytesPerRow, name, *update.drop_from);
      sql.Execute("DELETE FROM session_history WHERE session = ? AND position >= ?", name,
                  *update.drop_from);
    }
    *bytes += InsertRows(sql, update);
    if (*bytes > quotas_.history_bytes) {
      *bytes -= ThinCheckpoints(sql, name, *bytes - quotas_.history_bytes);
    }
    sql.Execute(
        "UPDATE sessions SET playing = ?, record = ?, checksum = ?, history_bytes = ?, "
        "updates = updates + 1 WHERE name = ?",
        IsPlaying(update.record), record.blob(), record.checksum, *bytes, name);
    if (*bytes > quotas_.history_bytes) TrimHistory(sql, name, *bytes - quotas_.history_bytes);
    RecordRequest(sql, update.request, update.outcome);
    return absl::OkStatus();
  });
}

absl::Status SessionStore::Delete(const std::string& name, const RequestKey& request) {
  const auto remove = [&](Sql& sql) {
    return DeleteOnce(sql, request, "DELETE FROM sessions WHERE name = ? AND owner = ?", kSessions,
                      name);
  };
  // The oldest first, so that the present state is the last to go.
  const auto shed = [&](Sql& sql, int rows) {
    return sql.Execute(
        "DELETE FROM session_history WHERE rowid IN (SELECT rowid FROM session_history "
        "WHERE session = (SELECT name FROM sessions WHERE name = ?1 AND owner = ?2) "
        "ORDER BY position LIMIT ?3)",
        name, request.owner, rows);
  };
  return database_.Delete(remove, shed);
}

void SessionStore::Shrink() { database_.Shrink(); }

absl::StatusOr<std::optional<std::string>> SessionStore::FindOutcome(const RequestKey& request) {
  if (request.id.empty()) return std::nullopt;
  return database_.Read([&](Sql& sql) { return FindRequest(sql, request); });
}

absl::StatusOr<v1::Session> SessionStore::Get(const std::string& owner, const std::string& name) {
  return ReadOne<v1::Session>(
      database_, "SELECT record, checksum FROM sessions WHERE name = ? AND owner = ?", name, owner);
}

absl::StatusOr<v1::Scene> SessionStore::GetScene(const std::string& name) {
  return ReadOne<v1::Scene>(database_,
                            "SELECT scene, checksum FROM session_scenes WHERE session = ?", name);
}

absl::StatusOr<Page<v1::Session>> SessionStore::List(const std::string& owner,
                                                     const PageQuery& query) {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<Page<v1::Session>> {
    Page<v1::Session> page;
    SQLite::Statement rows = sql.Query(
        "SELECT record, checksum, name, sequence FROM sessions WHERE owner = ? AND sequence > ? "
        "ORDER BY sequence",
        owner, query.after);
    for (int64_t last = 0; rows.executeStep(); last = rows.getColumn(3).getInt64()) {
      if (std::ssize(page.items) == query.size) {
        page.next = last;
        break;
      }
      page.items.push_back(RecordOrDamage(rows));
    }
    return page;
  });
}

absl::StatusOr<SessionStore::Names> SessionStore::ListPlaying() {
  return ReadNames(database_, "SELECT owner, name FROM sessions WHERE playing");
}

absl::StatusOr<SessionStore::Names> SessionStore::ListToRecompute() {
  return ReadNames(database_,
                   "SELECT owner, name FROM sessions_to_recompute JOIN sessions ON name = session "
                   "ORDER BY sequence");
}

absl::Status SessionStore::MarkRecomputed(const std::string& name) {
  return database_.Write(Durability::kProcessDeath, [&](Sql& sql) {
    sql.Execute("DELETE FROM sessions_to_recompute WHERE session = ?", name);
    return absl::OkStatus();
  });
}

absl::StatusOr<std::optional<double>> SessionStore::FindHorizon(const std::string& name) {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<std::optional<double>> {
    SQLite::Statement first = sql.Query(
        "SELECT position, progress FROM session_history WHERE session = ? "
        "AND (position = 0 OR length(checkpoint) > 0) ORDER BY position LIMIT 1",
        name);
    if (!first.executeStep() || first.getColumn(0).getInt64() == 0) return std::nullopt;
    return first.getColumn(1).getDouble();
  });
}

absl::StatusOr<std::optional<HistoryRow>> SessionStore::FindCheckpoint(const std::string& name,
                                                                       double progress) {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<std::optional<HistoryRow>> {
    SQLite::Statement found = sql.Query(
        "SELECT position, progress, entry, checksum, checkpoint FROM session_history "
        "WHERE session = ? AND progress <= ? AND length(checkpoint) > 0 "
        "ORDER BY position DESC LIMIT 1",
        name, progress);
    if (!found.executeStep()) return std::nullopt;
    HistoryRow row = ReadRow(found);
    row.checkpoint = found.getColumn(4).getString();
    return row;
  });
}

absl::StatusOr<std::vector<HistoryRow>> SessionStore::ReadHistory(const std::string& name,
                                                                  int64_t position) {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<std::vector<HistoryRow>> {
    std::vector<HistoryRow> rows;
    SQLite::Statement found = sql.Query(
        "SELECT position, progress, entry, checksum FROM session_history "
        "WHERE session = ? AND position >= ? ORDER BY position LIMIT ?",
        name, position, kRowsPerRead);
    try {
      while (found.executeStep()) rows.push_back(ReadRow(found));
    } catch (const SQLite::Exception&) {
      if (rows.empty()) throw;  // A rewind may need no more than the rows before the damage.
    }
    return rows;
  });
}

}  // namespace hooke::server
