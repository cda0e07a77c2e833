#include "server/store/store_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "server/base/log.h"

namespace hooke::server {
namespace {

namespace fs = std::filesystem;

constexpr char kStoreFile[] = "hooke.db";
constexpr char kJournalFile[] = "hooke.db-wal";
constexpr char kJournalIndexFile[] = "hooke.db-shm";
constexpr char kReserveFile[] = "hooke.db-reserve";
constexpr char kUnfinishedFile[] = "hooke.db-new";

// Enough for the journal of a transaction that frees the largest value that SQLite can hold.
constexpr off_t kReserveBytes = 2 << 20;
constexpr off_t kReservePartBytes = 64 << 10;

absl::Status LastError() { return absl::UnavailableError(std::generic_category().message(errno)); }

bool IsLackOfRoom(int error) { return error == ENOSPC || error == EDQUOT; }

off_t SizeOf(int descriptor) {
  struct stat file {};
  return fstat(descriptor, &file) == 0 ? file.st_size : 0;
}

// Whether a folder is plainly more than a store's, as /tmp or a home folder is.
bool IsShared(const fs::path& folder) {
  std::error_code error;
  if ((fs::status(folder, error).permissions() & fs::perms::sticky_bit) != fs::perms::none) {
    return true;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.is_directory(error) && entry.path().filename() != "lost+found") return true;
  }
  return false;
}

bool IsPrivate(const fs::path& path) {
  struct stat file {};
  return stat(path.c_str(), &file) != 0 || (file.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

absl::Status Emptied(const char* how) {
  return absl::DataLossError(absl::StrCat("the store is damaged: ", kStoreFile, " is ", how,
                                          ". Restore a backup, or delete the files ", kStoreFile,
                                          "* to start without sessions and jobs"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<StoreDirectory>> StoreDirectory::Open(
    const fs::path& path, const Initializer& initialize) {
  std::unique_ptr<StoreDirectory> directory(new StoreDirectory(fs::absolute(path)));
  HOOKE_RETURN_IF_ERROR(directory->Lock());
  directory->MakePrivate();
  HOOKE_RETURN_IF_ERROR(directory->CreateIfMissing(initialize));
  directory->file_ = open(directory->file().c_str(), O_RDWR | O_CLOEXEC);
  if (directory->file_ < 0) return LastError();
  // SQLite would take it for a new store, and delete its journal.
  if (SizeOf(directory->file_) == 0) return Emptied("empty");
  return directory;
}

StoreDirectory::~StoreDirectory() {
  if (file_ >= 0) close(file_);
  if (folder_ >= 0) close(folder_);
}

fs::path StoreDirectory::file() const { return path_ / kStoreFile; }

absl::Status StoreDirectory::Lock() {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) return absl::UnavailableError(error.message());
  folder_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder_ >= 0 && flock(folder_, LOCK_EX | LOCK_NB) == 0) return absl::OkStatus();
  if (errno == EWOULDBLOCK) return absl::UnavailableError("another hooke-server is using it");
  return LastError();
}

// SQLite gives the files that it creates the mode of the store's.
void StoreDirectory::MakePrivate() const {
  // A volume's root may belong to another user. The modes of the files then protect the store.
  if (!IsPrivate(path_) && (IsShared(path_) || fchmod(folder_, S_IRWXU) != 0)) {
    LogInfo("leaving the mode of " + path_.string() + ", which is not the store's alone");
  }
  for (const char* name : {kStoreFile, kJournalFile, kJournalIndexFile, kReserveFile}) {
    const fs::path file = path_ / name;
    if (IsPrivate(file) || chmod(file.c_str(), S_IRUSR | S_IWUSR) == 0) continue;
    const absl::Status cause = LastError();
    LogError("cannot close " + file.string() + " to other users", cause);
  }
}

absl::Status StoreDirectory::CreateIfMissing(const Initializer& initialize) const {
  if (faccessat(folder_, kStoreFile, F_OK, AT_SYMLINK_NOFOLLOW) == 0) return absl::OkStatus();
  if (errno != ENOENT) return LastError();
  if (faccessat(folder_, kJournalFile, F_OK, 0) == 0)
    return Emptied("gone, but its journal is not");
  unlinkat(folder_, kUnfinishedFile, 0);
  const int created =
      openat(folder_, kUnfinishedFile, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (created < 0) return LastError();
  close(created);
  initialize(path_ / kUnfinishedFile);
  if (renameat(folder_, kUnfinishedFile, folder_, kStoreFile) != 0) return LastError();
  fsync(folder_);
  return absl::OkStatus();
}

// Any other error, such as a limit on the size of files, only means that there is no reserve.
bool StoreDirectory::FillReserve() {
  if (reserve_is_full_) return true;
  const int reserve =
      openat(folder_, kReserveFile, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  int error = reserve < 0 ? errno : 0;
  // From its start, since a copy of the folder may have made the file sparse.
  for (off_t size = 0; error == 0 && size < kReserveBytes; size += kReservePartBytes) {
    error = posix_fallocate(reserve, size, kReservePartBytes);
  }
  if (reserve >= 0) close(reserve);
  reserve_is_full_ = !IsLackOfRoom(error);
  return reserve_is_full_;
}

void StoreDirectory::ReleaseReserve() {
  unlinkat(folder_, kReserveFile, 0);
  reserve_is_full_ = false;
}

// The blocks lie past the file's end, where SQLite does not see them.
bool StoreDirectory::HoldRoomToGrow(int64_t bytes) const {
  const off_t size = SizeOf(file_);
  return bytes <= size || fallocate(file_, FALLOC_FL_KEEP_SIZE, size, bytes - size) == 0 ||
         !IsLackOfRoom(errno);
}

void StoreDirectory::ReleaseRoomToGrow() const {
  const off_t size = SizeOf(file_);
  if (size == 0 || ftruncate(file_, size) == 0) return;
  const absl::Status cause = LastError();
  LogError("cannot give back the room past the end of the store", cause);
}

}  // namespace hooke::server
