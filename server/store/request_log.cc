#include "server/store/request_log.h"

#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "server/base/errors.h"

namespace hooke::server {

absl::StatusOr<std::optional<std::string>> FindRequest(Sql& sql, const RequestKey& key) {
  if (key.id.empty()) return std::nullopt;
  SQLite::Statement row = sql.Query(
      "SELECT action, outcome FROM requests WHERE owner = ? AND id = ?", key.owner, key.id);
  if (!row.executeStep()) return std::nullopt;
  if (row.getColumn(0).getString() != key.action) {
    return RequestError("request_id", Quoted(key.id) + " was used for a different request");
  }
  return row.getColumn(1).getString();
}

void RecordRequest(Sql& sql, const RequestKey& key, const std::string& outcome) {
  if (key.id.empty()) return;
  // A few at a time, so that the transaction of a delete stays small on a full disk.
  sql.Execute(
      "DELETE FROM requests WHERE rowid IN "
      "(SELECT rowid FROM requests WHERE time < unixepoch('now', '-1 day') LIMIT 16)");
  sql.Execute("INSERT INTO requests VALUES (?, ?, ?, ?, unixepoch())", key.owner, key.id,
              key.action, outcome);
}

absl::StatusOr<std::string> ChangeOnce(Sql& sql, const RequestKey& key,
                                       const std::function<absl::StatusOr<std::string>()>& change) {
  HOOKE_ASSIGN_OR_RETURN(const std::optional<std::string> earlier, FindRequest(sql, key));
  if (earlier) return *earlier;
  HOOKE_ASSIGN_OR_RETURN(std::string outcome, change());
  RecordRequest(sql, key, outcome);
  return outcome;
}

absl::Status DeleteOnce(Sql& sql, const RequestKey& key, const char* statement,
                        const Collection& collection, const std::string& name) {
  const auto remove = [&]() -> absl::StatusOr<std::string> {
    if (sql.Execute(statement, name, key.owner) == 0) return collection.NotFound(name);
    return "";
  };
  return ChangeOnce(sql, key, remove).status();
}

}  // namespace hooke::server
