// The SQLite file that holds a server's sessions and jobs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "SQLiteCpp/Database.h"
#include "SQLiteCpp/Statement.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message_lite.h"
#include "server/base/resources.h"
#include "server/store/durability.h"

namespace hooke::server {

class StoreDirectory;

// Runs statements inside one transaction. Failures are thrown, and Database turns them to statuses.
class Sql {
 public:
  // Bytes to store as a blob, or as NULL if there are none.
  struct Blob {
    const std::string& bytes;
  };

  // The same, but never NULL.
  struct Bytes {
    const std::string& bytes;
  };

  explicit Sql(SQLite::Database& connection) : connection_(connection) {}

  // `values` are copied to the statement's parameters. A message is stored serialized.
  template <typename... Values>
  SQLite::Statement Query(const char* text, const Values&... values) {
    SQLite::Statement statement(connection_, text);
    [[maybe_unused]] int index = 0;
    (Bind(statement, ++index, values), ...);
    return statement;
  }

  // Returns how many rows changed.
  template <typename... Values>
  int Execute(const char* text, const Values&... values) {
    return Query(text, values...).exec();
  }

  // Runs a statement from Query again, with other values.
  template <typename... Values>
  static void Repeat(SQLite::Statement& statement, const Values&... values) {
    statement.reset();
    statement.clearBindings();
    int index = 0;
    (Bind(statement, ++index, values), ...);
    statement.exec();
  }

  // The first column of every row.
  template <typename... Values>
  std::vector<std::string> QueryTexts(const char* text, const Values&... values) {
    std::vector<std::string> texts;
    SQLite::Statement rows = Query(text, values...);
    while (rows.executeStep()) texts.push_back(rows.getColumn(0).getString());
    return texts;
  }

  // Reads a column that holds a serialized message.
  template <typename Message>
  static Message Parse(const SQLite::Column& column) {
    Message message;
    ParseInto(column, message);
    return message;
  }

 private:
  template <typename Value>
  static void Bind(SQLite::Statement& statement, int index, const Value& value) {
    if constexpr (std::is_base_of_v<google::protobuf::MessageLite, Value>) {
      BindBytes(statement, index, value.SerializeAsString());
    } else if constexpr (std::is_same_v<Value, Blob>) {
      if (!value.bytes.empty()) BindBytes(statement, index, value.bytes);
    } else if constexpr (std::is_same_v<Value, Bytes>) {
      BindBytes(statement, index, value.bytes);
    } else {
      statement.bind(index, value);
    }
  }

  static void BindBytes(SQLite::Statement& statement, int index, const std::string& bytes);
  static void ParseInto(const SQLite::Column& column, google::protobuf::MessageLite& message);

  SQLite::Database& connection_;
};

// Thread-safe: transactions run one at a time. They fail with RESOURCE_EXHAUSTED if the disk is
// full, DATA_LOSS if the file is damaged, and UNAVAILABLE if it cannot be used otherwise.
class Database {
 public:
  // Keeps its file in `directory`, or everything in memory if that is empty. Opens nothing yet.
  explicit Database(std::filesystem::path directory);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // Opens its StoreDirectory, and migrates the store. The first transaction does this by itself. A
  // file of a newer format or of another program is refused untouched.
  absl::Status Open();

  // Calls `work` with a Sql&, and returns its absl::Status or absl::StatusOr. All that it wrote is
  // kept if the result is OK, and otherwise none. On a full disk it may be called a second time.
  template <typename Work>
  auto Write(Durability durability, const Work& work) {
    return Run(durability, Room::kBesideReserve, work);
  }

  // The same, durably, for a small write that may use the reserve.
  template <typename Work>
  auto WriteEvenIfFull(const Work& work) {
    return Run(Durability::kPowerLoss, Room::kReserveToo, work);
  }

  template <typename Work>
  auto Read(const Work& work) {
    return Write(Durability::kProcessDeath, work);
  }

  // Runs `remove`, which deletes a resource, even if the disk is full. If the reserve cannot hold
  // that transaction, smaller ones come first: `shed` deletes up to the given number of the
  // resource's rows, and returns how many.
  absl::Status Delete(const std::function<absl::Status(Sql&)>& remove,
                      const std::function<int(Sql&, int)>& shed);

  // Gives the room of what was deleted back to the volume. Other transactions go on meanwhile.
  void Shrink();

 private:
  // The room on the volume that a transaction may take.
  enum class Room : uint8_t { kBesideReserve, kReserveToo };

  template <typename Work>
  auto Run(Durability durability, Room room, const Work& work) {
    std::invoke_result_t<const Work&, Sql&> result;
    const absl::Status status = Transact(durability, room, [&](Sql& sql) {
      result = work(sql);
      return result.ok();
    });
    if (!status.ok()) result = status;
    return result;
  }

  // Commits if `work` returns true. If there is no room, it makes some and tries once more.
  absl::Status Transact(Durability durability, Room room, const std::function<bool(Sql&)>& work);

  // These require `mutex_`.
  absl::Status TryToTransact(Durability durability, Room room,
                             const std::function<bool(Sql&)>& work);
  absl::Status ConnectToMemory();
  absl::Status ConnectToFile();
  bool HoldRoomToCommit(Room room);
  // Moves the journal into the file, and frees the room that neither needs.
  void TrimFiles();

  const std::filesystem::path path_;
  std::mutex mutex_;
  std::unique_ptr<StoreDirectory> directory_;  // Null for a store in memory.
  std::unique_ptr<SQLite::Database> connection_;
  std::optional<Durability> durability_;
  bool was_full_ = false;  // Since the last Shrink.
};

}  // namespace hooke::server
