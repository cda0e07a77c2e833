#include "server/store/database.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "SQLiteCpp/Transaction.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "server/base/log.h"
#include "server/base/metrics.h"
#include "server/store/migration/migrate.h"

namespace hooke::server {
namespace {

constexpr char kFileName[] = "hooke.db";
constexpr int kApplicationId = 0x484F4F4B;  // "HOOK"
constexpr int kBusyMilliseconds = 5000;     // How long to wait for a backup tool.

absl::Status ToStatus(const SQLite::Exception& exception) {
  const std::string cause = exception.what();
  switch (exception.getErrorCode() & 0xFF) {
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

absl::Status CheckOrCreateTables(SQLite::Database& connection) {
  const auto number = [&](const char* query) { return connection.execAndGet(query).getInt(); };
  const bool empty = number("SELECT count(*) FROM sqlite_schema") == 0;
  if (!empty && number("PRAGMA application_id") != kApplicationId) {
    return absl::UnavailableError(absl::StrCat(kFileName, " is not a store of hooke's"));
  }
  const int version = empty ? 0 : number("PRAGMA user_version");
  if (version > kStoreFormatVersion) {
    return absl::UnavailableError(absl::StrFormat(
        "the store has format %d, and this release reads up to %d; use a newer hooke-server",
        version, kStoreFormatVersion));
  }
  // The size limit gives back the room that one large write took in the journal.
  connection.exec(
      "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216; PRAGMA foreign_keys = ON");
  if (version == kStoreFormatVersion) return absl::OkStatus();
  if (!empty) LogInfo(absl::StrCat("migrating the store from format ", version));
  SQLite::Transaction transaction(connection);
  Migrate(connection, version);
  connection.exec(absl::StrCat("PRAGMA application_id = ", kApplicationId));
  transaction.commit();
  return absl::OkStatus();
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

Database::Database(std::filesystem::path directory) : directory_(std::move(directory)) {}

Database::~Database() {
  connection_.reset();
  if (directory_lock_ >= 0) close(directory_lock_);
}

absl::Status Database::Open() {
  return Read([](Sql&) { return absl::OkStatus(); });
}

absl::Status Database::LockDirectory() {
  const auto failure = [](const std::error_code& error) {
    return absl::UnavailableError(error.message());
  };
  if (directory_lock_ < 0) {
    std::error_code error;
    std::filesystem::create_directories(directory_, error);
    if (error) return failure(error);
    directory_lock_ = open(directory_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  }
  if (directory_lock_ >= 0 && flock(directory_lock_, LOCK_EX | LOCK_NB) == 0) {
    return absl::OkStatus();
  }
  if (errno == EWOULDBLOCK) return absl::UnavailableError("another hooke-server is using it");
  return failure({errno, std::generic_category()});
}

absl::Status Database::Connect() {
  std::string file = ":memory:";
  if (!directory_.empty()) {
    HOOKE_RETURN_IF_ERROR(LockDirectory());
    file = std::filesystem::absolute(directory_ / kFileName);  // Never read as a URI.
  }
  auto connection = std::make_unique<SQLite::Database>(
      file, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, kBusyMilliseconds);
  HOOKE_RETURN_IF_ERROR(CheckOrCreateTables(*connection));
  connection_ = std::move(connection);
  return absl::OkStatus();
}

absl::Status Database::Transact(Durability durability, const std::function<bool(Sql&)>& work) {
  const std::lock_guard lock(mutex_);
  try {
    if (!connection_) HOOKE_RETURN_IF_ERROR(Connect());
    if (durability_ != durability) {
      connection_->exec(durability == Durability::kPowerLoss ? "PRAGMA synchronous = FULL"
                                                             : "PRAGMA synchronous = NORMAL");
      durability_ = durability;
    }
    SQLite::Transaction transaction(*connection_);
    Sql sql(*connection_);
    if (work(sql)) transaction.commit();
    return absl::OkStatus();
  } catch (const SQLite::Exception& exception) {
    Counter("hooke_store_errors_total", "Transactions that the store could not carry out.").Add();
    return ToStatus(exception);
  }
}

}  // namespace hooke::server
