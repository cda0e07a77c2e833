#include "server/store/migration/migrate.h"

#include <optional>
#include <string>

#include "absl/strings/str_format.h"
#include "hooke/v1/session_service.pb.h"
#include "server/store/migration/escaped_owner.h"
#include "server/store/migration/scene_upgrade.h"
#include "server/store/migration/schema.h"
#include "server/store/rows.h"

namespace hooke::server {
namespace {

// Rewrites the sealed message in `column` of every row of `table`. A damaged one stays as it is, so
// that it is still found to be damaged.
template <typename Message>
void RewriteAll(Sql& sql, const char* table, const char* column, void (*rewrite)(Message&)) {
  const std::string select = absl::StrFormat(
      "SELECT %s, checksum, rowid FROM %s WHERE rowid > ? ORDER BY rowid LIMIT 1", column, table);
  const std::string update =
      absl::StrFormat("UPDATE %s SET %s = ?, checksum = ? WHERE rowid = ?", table, column);
  for (int64_t id = 0;;) {
    SQLite::Statement row = sql.Query(select.c_str(), id);
    if (!row.executeStep()) return;
    id = row.getColumn(2).getInt64();
    std::optional<Message> message = TryToUnseal<Message>(row, 0);
    if (!message) continue;
    rewrite(*message);
    const Sealed sealed(*message);
    if (!row.getColumn(1).isNull() && sealed.bytes == row.getColumn(0).getString()) continue;
    row.reset();
    sql.Execute(update.c_str(), sealed.blob(), sealed.checksum, id);
  }
}

void DropRetiredFields(v1::Session& record) { record.DiscardUnknownFields(); }

void UnescapeOwners(Sql& sql, const char* table) {
  // Names get shorter, so in this order no row is renamed twice.
  const std::string select =
      absl::StrFormat("SELECT DISTINCT owner FROM %s ORDER BY length(owner)", table);
  const std::string update =
      absl::StrFormat("UPDATE OR IGNORE %s SET owner = ? WHERE owner = ?", table);
  for (const std::string& stored : sql.QueryTexts(select.c_str())) {
    const std::string owner = UnescapedOwner(stored);
    if (owner != stored) sql.Execute(update.c_str(), owner, stored);
  }
}

void MigrateTo3(SQLite::Database& connection) {
  connection.exec(kMigrationTo3);
  Sql sql(connection);
  RewriteAll(sql, "session_scenes", "scene", UpgradeScene);
  RewriteAll(sql, "job_scenes", "scene", UpgradeScene);
  RewriteAll(sql, "sessions", "record", DropRetiredFields);
  for (const char* table : {"sessions", "jobs", "requests"}) UnescapeOwners(sql, table);
}

}  // namespace

void Migrate(SQLite::Database& connection, int format) {
  if (format < 1) connection.exec(kSchema);
  if (format < 2) connection.exec(kMigrationTo2);
  if (format < 3) MigrateTo3(connection);
  connection.exec(absl::StrFormat("PRAGMA user_version = %d", kStoreFormatVersion));
}

}  // namespace hooke::server
