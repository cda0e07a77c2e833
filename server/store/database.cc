#include "server/store/database.h"

#include <sqlite3.h>

#include <chrono>
#include <thread>
#include <utility>

#include "SQLiteCpp/Transaction.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "core/base/status_macros.h"
#include "server/base/log.h"
#include "server/base/metrics.h"
#include "server/store/migration/migrate.h"
#include "server/store/store_directory.h"

namespace hooke::server {
namespace {

const Counter kStoreErrors("hooke_store_errors_total", "Transactions that failed.");

constexpr int kApplicationId = 0x484F4F4B;  // "HOOK"
constexpr int kBusyMilliseconds = 5000;     // How long to wait for a backup tool.
constexpr int kIncrementalVacuum = 2;       // As `PRAGMA auto_vacuum` reports it.

// Fewer free pages than this are kept for the next writes, while the volume has room.
constexpr int64_t kPagesWorthShrinking = 64;
// So few that the journal of their transaction fits the reserve.
constexpr int kPagesShrunkAtOnce = 128;
constexpr int kMostRowsShedAtOnce = 1024;

absl::Status ToStatus(const SQLite::Exception& exception) {
  const std::string cause = exception.what();
  const bool index_cannot_grow = exception.getExtendedErrorCode() == SQLITE_IOERR_SHMSIZE;
  switch (index_cannot_grow ? SQLITE_FULL : exception.getErrorCode() & 0xFF) {
    case SQLITE_FULL:
    case SQLITE_NOMEM:
    case SQLITE_TOOBIG:
      return absl::ResourceExhaustedError("the server's store has no room: " + cause);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return absl::DataLossError("the server's store is damaged: " + cause);
    default:
      return absl::UnavailableError("the server cannot use its store: " + cause);
  }
}

// Calls `work`, which returns a status or throws.
template <typename Work>
absl::Status Guarded(const Work& work) {
  try {
    return work();
  } catch (const SQLite::Exception& exception) {
    return ToStatus(exception);
  }
}

int64_t ReadNumber(SQLite::Database& connection, const char* query) {
  return connection.execAndGet(query).getInt64();
}

void MigrateAtomically(SQLite::Database& connection, int format) {
  SQLite::Transaction transaction(connection);
  Migrate(connection, format);
  connection.exec(absl::StrCat("PRAGMA application_id = ", kApplicationId));
  transaction.commit();
}

void InitializeFile(const std::filesystem::path& file) {
  SQLite::Database connection(file.string(), SQLite::OPEN_READWRITE);
  connection.exec("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = MEMORY");
  MigrateAtomically(connection, 0);
}

absl::StatusOr<int> ReadFormat(SQLite::Database& connection) {
  if (ReadNumber(connection, "SELECT count(*) FROM sqlite_schema") == 0) {
    return absl::DataLossError("the store is damaged: hooke.db has no tables");
  }
  if (ReadNumber(connection, "PRAGMA application_id") != kApplicationId) {
    return absl::UnavailableError("hooke.db is not a store of hooke's");
  }
  const int format = static_cast<int>(ReadNumber(connection, "PRAGMA user_version"));
  if (format <= kStoreFormatVersion) return format;
  return absl::UnavailableError(absl::StrFormat(
      "the store has format %d, and this release reads up to %d; use a newer hooke-server", format,
      kStoreFormatVersion));
}

// Lets the file of an earlier release shrink. That takes a copy of it, so it may have to wait for
// a start with more room.
void AllowShrinking(SQLite::Database& connection) {
  const absl::Status status = Guarded([&] {
    if (ReadNumber(connection, "PRAGMA auto_vacuum") != kIncrementalVacuum) {
      connection.exec("PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
    }
    return absl::OkStatus();
  });
  if (status.ok()) return;
  LogWarning("the store's file will not shrink until a start has the room to rewrite it",
             {{"error", std::string(status.message())}});
}

}  // namespace

void Sql::BindBytes(SQLite::Statement& statement, int index, const std::string& bytes) {
  if (!std::in_range<int>(bytes.size())) throw SQLite::Exception("too large", SQLITE_TOOBIG);
  statement.bind(index, bytes.data(), static_cast<int>(bytes.size()));
}

void Sql::ParseInto(const SQLite::Column& column, google::protobuf::MessageLite& message) {
  const void* bytes = column.getBlob();
  if (!message.ParseFromArray(bytes, column.getBytes())) {
    throw SQLite::Exception("a " + message.GetTypeName() + " cannot be read", SQLITE_CORRUPT);
  }
}

Database::Database(std::filesystem::path directory) : path_(std::move(directory)) {}

Database::~Database() = default;

absl::Status Database::Open() {
  HOOKE_RETURN_IF_ERROR(Read([](Sql&) { return absl::OkStatus(); }));
  Shrink();
  return absl::OkStatus();
}

absl::Status Database::ConnectToMemory() {
  auto connection = std::make_unique<SQLite::Database>(":memory:", SQLite::OPEN_READWRITE);
  connection->exec("PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY");
  MigrateAtomically(*connection, 0);
  connection_ = std::move(connection);
  return absl::OkStatus();
}

absl::Status Database::ConnectToFile() {
  if (!directory_) {
    HOOKE_ASSIGN_OR_RETURN(directory_, StoreDirectory::Open(path_, InitializeFile));
  }
  auto connection = std::make_unique<SQLite::Database>(directory_->file().string(),
                                                       SQLite::OPEN_READWRITE, kBusyMilliseconds);
  HOOKE_ASSIGN_OR_RETURN(const int format, ReadFormat(*connection));
  // The size limit gives back the room that one large write took in the journal. Overwriting the
  // pages that a delete frees would put them all in the journal, just when there is no room.
  connection->exec(
      "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216; PRAGMA foreign_keys = ON;"
      "PRAGMA secure_delete = FAST");
  // The store's folder may be the only one that the server can write to.
  connection->exec(absl::StrCat("PRAGMA temp_store_directory = '",
                                absl::StrReplaceAll(directory_->path().string(), {{"'", "''"}}),
                                "'"));
  if (format < kStoreFormatVersion) {
    LogInfo(absl::StrCat("migrating the store from format ", format));
    MigrateAtomically(*connection, format);
  }
  AllowShrinking(*connection);
  connection_ = std::move(connection);
  TrimFiles();
  directory_->FillReserve();
  return absl::OkStatus();
}

absl::Status Database::TryToTransact(Durability durability, Room room,
                                     const std::function<bool(Sql&)>& work) {
  return Guarded([&] {
    if (!connection_) HOOKE_RETURN_IF_ERROR(path_.empty() ? ConnectToMemory() : ConnectToFile());
    if (durability_ != durability) {
      connection_->exec(durability == Durability::kPowerLoss ? "PRAGMA synchronous = FULL"
                                                             : "PRAGMA synchronous = NORMAL");
      durability_ = durability;
    }
    SQLite::Transaction transaction(*connection_);
    Sql sql(*connection_);
    if (!work(sql)) return absl::OkStatus();
    if (!HoldRoomToCommit(room)) throw SQLite::Exception("the disk is full", SQLITE_FULL);
    transaction.commit();
    return absl::OkStatus();
  });
}

// A commit only writes to the journal. If the file could not take its pages in turn, the journal
// could never be emptied, and no delete would find room in it.
bool Database::HoldRoomToCommit(Room room) {
  if (!directory_ || sqlite3_txn_state(connection_->getHandle(), "main") != SQLITE_TXN_WRITE) {
    return true;
  }
  if (room == Room::kBesideReserve && !directory_->FillReserve()) return false;
  return directory_->HoldRoomToGrow(ReadNumber(*connection_, "PRAGMA page_count") *
                                    ReadNumber(*connection_, "PRAGMA page_size"));
}

void Database::TrimFiles() {
  if (!connection_) return;
  connection_->setBusyTimeout(0);  // While a backup reads the journal, it stays as it is.
  const int emptied = sqlite3_wal_checkpoint_v2(connection_->getHandle(), "main",
                                                SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  connection_->setBusyTimeout(kBusyMilliseconds);
  if (emptied == SQLITE_OK) directory_->ReleaseRoomToGrow();
}

absl::Status Database::Transact(Durability durability, Room room,
                                const std::function<bool(Sql&)>& work) {
  const std::lock_guard lock(mutex_);
  absl::Status status = TryToTransact(durability, room, work);
  if (absl::IsResourceExhausted(status) && directory_) {
    was_full_ = true;
    TrimFiles();
    if (room == Room::kReserveToo || !connection_) directory_->ReleaseReserve();
    status = TryToTransact(durability, room, work);
    TrimFiles();
    directory_->FillReserve();
  }
  if (!status.ok()) kStoreErrors.Add();
  return status;
}

absl::Status Database::Delete(const std::function<absl::Status(Sql&)>& remove,
                              const std::function<int(Sql&, int)>& shed) {
  absl::Status status = WriteEvenIfFull(remove);
  if (!absl::IsResourceExhausted(status)) return status;
  for (int rows = kMostRowsShedAtOnce; rows > 0;) {
    const absl::StatusOr<int> shed_rows =
        WriteEvenIfFull([&](Sql& sql) -> absl::StatusOr<int> { return shed(sql, rows); });
    if (shed_rows.ok() && *shed_rows == 0) break;
    if (!shed_rows.ok()) rows /= 4;
  }
  return WriteEvenIfFull(remove);
}

void Database::Shrink() {
  if (path_.empty()) return;
  bool shrinking = false;
  for (bool more = true; more;) {
    const absl::Status status = Transact(Durability::kProcessDeath, Room::kReserveToo, [&](Sql&) {
      const int64_t free = ReadNumber(*connection_, "PRAGMA freelist_count");
      shrinking |= std::exchange(was_full_, false) || free >= kPagesWorthShrinking;
      if (shrinking && free > 0) {
        connection_->exec(absl::StrFormat("PRAGMA incremental_vacuum(%d)", kPagesShrunkAtOnce));
      }
      more = ReadNumber(*connection_, "PRAGMA freelist_count") < free;
      return true;
    });
    if (!status.ok()) {
      LogError("the store cannot give its free room back", status);
      return;
    }
    // The mutex is not fair, so those who wait for it need a moment to take it.
    if (more) std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  const std::lock_guard lock(mutex_);
  if (shrinking) TrimFiles();
}

}  // namespace hooke::server
